"""The study: does the deep agent do better on unseen real levels for having trained on generated ones?"""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from deceiver.core.errors import InputError
from deceiver.core.mario.agent_run import LEVELS_FILE
from deceiver.core.mario.deep.run import material_of
from deceiver.core.mario.gan import load_gan
from deceiver.core.mario.gan_run import GanConfig, at_height, corpus_of, create_gan_run, read_corpus
from deceiver.core.mario.level import Level, digest_of
from deceiver.core.mario.level_files import BUNDLED_LEVELS, level_paths, read_levels, write_new_file
from deceiver.core.mario.tiles import Tiles
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.store import find_run, runs_root
from deceiver.core.settings import Layer, resolve
from deceiver.core.sweeps.grid import Sweep, load_sweep
from deceiver.core.sweeps.record import status_of
from deceiver.core.sweeps.sources import bundled_sweeps

NAME = "mario-study"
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
    _refuse_seen(tests, [level.tiles for level in training], "is also among the training levels")
    gan_config = resolve(GanConfig, {"corpus": str(folders[0])}, of_gan)
    if gan:
        if of_gan:
            raise InputError(f"{next(iter(of_gan))} is for a new GAN.", "Leave out either it or --gan.")
        run = find_run(gan)
        if run.state().status != "finished":
            raise InputError(f"{run.name} has not finished.", f"Carry it on: deceiver resume {run.name}")
        load_gan(run)
        _refuse_seen(tests, corpus_of(run), f"is among the levels that {run.name} was trained on")
    else:
        read_corpus(source)
        digest = hashlib.sha256(repr((digest_of(training), gan_config.gan)).encode()).hexdigest()[:8]
        run = RunFolder(runs_root() / f"{NAME}-level-gan-{digest}")
    # In a list, a comma in a path makes no axis.
    places = {"levels": [str(folders[0])], "eval.levels": [str(folders[1])], "gan": [gan or run.name]}
    sweep = load_sweep(str(bundled_sweeps()[NAME]), places | changes)
    for member in sweep.members:
        _refuse_other_levels(member.run, training, tests)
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


def _refuse_other_levels(run: RunFolder, training: list[Level], tests: list[Level]) -> None:
    """A sweep finds its runs by their settings, which name folders and not what is in them."""
    if status_of(run) not in ("waiting", "damaged") and (run.path / LEVELS_FILE).exists():
        kept = material_of(run)
        if digest_of([*(kept.real or training), *kept.tests]) != digest_of([*training, *tests]):
            raise InputError(
                f"The levels have changed since {run.name} began.",
                "Give the new ones a folder of another name, or point DECEIVER_RUNS elsewhere.",
            )


def _refuse_seen(tests: Sequence[Level], seen: Sequence[Tiles], how: str) -> None:
    for level in tests:
        for tiles in (tiles for tiles in seen if tiles.shape[1] == level.columns):
            rows = min(level.rows, len(tiles))
            ours, theirs = at_height([level.tiles, tiles], rows)
            if (ours == theirs).all():
                raise InputError(
                    f"The test level {level.name} {how}.",
                    "Test on levels that no agent and no GAN has been trained on.",
                )
