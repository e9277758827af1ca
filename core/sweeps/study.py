"""The study: does the deep agent do better on unseen real levels for having trained on generated ones?"""

import hashlib
from pathlib import Path
from typing import NamedTuple

from deceiver.core.errors import InputError
from deceiver.core.mario.deep.held_out import STUDY, refuse_in_corpus, refuse_trained_on
from deceiver.core.mario.design.run import GanConfig, create_gan_run, read_corpus
from deceiver.core.mario.level_files import BUNDLED_LEVELS, level_paths, read_levels, write_new_file
from deceiver.core.mario.levels.level import Level, digest_of
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.store import find_run, runs_root
from deceiver.core.settings import Layer, resolve
from deceiver.core.sweeps.grid import Sweep, expand
from deceiver.core.sweeps.naming import bundled_sweeps
from deceiver.core.sweeps.record import status_of
from deceiver.core.sweeps.sources import read_grid

HELD_OUT_EVERY = 4
_OPTIONS = {"levels": "--levels", "eval.levels": "--test", "gan": "--gan"}


class Study(NamedTuple):
    sweep: Sweep
    training: list[Level]
    tests: list[Level]
    gan: RunFolder  # it may not exist yet
    gan_config: GanConfig
    copies: dict[Path, Path]  # the two sides of a split, with the file that each comes from

    def prepare(self) -> RunFolder:
        """Write what the runs need. Returns the GAN's run, which has to finish before they start."""
        for copy, original in self.copies.items():
            write_new_file(copy, original.read_bytes())
        return self.gan if self.gan.path.exists() else create_gan_run(self.gan_config, self.gan.name)


def plan_study(
    levels: Path | None = None, test: Path | None = None, gan: str | None = None, changes: Layer | None = None
) -> Study:
    """Writes nothing. Without `test`, every fourth of `levels` is held out.

    Without `gan`, one is trained on the training levels. `changes` are as for a sweep, but that those
    under `gan.` go to that GAN.
    """
    changes = dict(changes or {})
    for key, option in _OPTIONS.items():
        if key in changes:
            raise InputError(f"The study checks {key} itself.", f"Give it with {option}.")
    of_gan = {key: changes.pop(key) for key in list(changes) if key.startswith("gan.")}
    source, copies = (levels or BUNDLED_LEVELS).absolute(), dict[Path, Path]()
    training = read_levels(source)
    if test:
        tests, folders = read_levels(test), [source, test.absolute()]
    else:
        training, tests, folders, copies = _split(source, training)
    refuse_trained_on(tests, training)
    gan_config = resolve(GanConfig, {"corpus": str(folders[0])}, of_gan)
    if gan:
        if of_gan:
            raise InputError(f"{next(iter(of_gan))} is for a new GAN.", "Leave out either it or --gan.")
        run = find_run(gan)
        if run.state().status != "finished":
            raise InputError(f"{run.name} has not finished.", f"Carry it on: deceiver resume {run.name}")
        refuse_in_corpus(tests, run)
    else:
        read_corpus(source)
        digest = hashlib.sha256(repr((digest_of(training), gan_config.gan)).encode()).hexdigest()[:8]
        run = RunFolder(runs_root() / f"{STUDY}-level-gan-{digest}")
        if status_of(run) == "finished":
            refuse_in_corpus(tests, run)
    # In a list, a comma in a path makes no axis.
    places = {"levels": [str(folders[0])], "eval.levels": [str(folders[1])], "gan": [gan or run.name]}
    sweep = expand(read_grid(bundled_sweeps()[STUDY], places | changes))
    return Study(sweep, training, tests, run, gan_config, copies)


def _split(
    source: Path, levels: list[Level]
) -> tuple[list[Level], list[Level], list[Path], dict[Path, Path]]:
    """The training levels, the held-out ones, a folder for each, and the files that go in them."""
    if len(levels) < HELD_OUT_EVERY:
        raise InputError(
            f"{source} has too few levels to hold out one in {HELD_OUT_EVERY}.",
            "Give the levels to evaluate on with --test.",
        )
    folders = [runs_root() / ".levels" / digest_of(levels) / side for side in ("training", "test")]
    sides, copies = (list[Level](), list[Level]()), {}
    for number, (path, level) in enumerate(zip(level_paths([source]), levels, strict=True), 1):
        side = number % HELD_OUT_EVERY == 0
        sides[side].append(level)
        copies[folders[side] / path.relative_to(source)] = path
    return *sides, folders, copies
