"""The checks that the study's test levels are new to its agents and its GAN."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from deceiver.core.errors import InputError
from deceiver.core.mario.agent_run import LEVELS_FILE
from deceiver.core.mario.deep.run import DeepConfig, material_of
from deceiver.core.mario.gan import load_gan
from deceiver.core.mario.gan_run import at_height, corpus_of, read_corpus
from deceiver.core.mario.level import Level, digest_of
from deceiver.core.mario.level_files import BUNDLED_LEVELS, read_levels
from deceiver.core.mario.tiles import Tiles
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.store import find_run
from deceiver.core.sweeps.record import status_of

STUDY = "mario-study"


def check_held_out(runs: Mapping[RunFolder, DeepConfig]) -> None:
    """For the study's runs, when they are started as a plain sweep."""
    alike = defaultdict[tuple[str | None, str | None, str], list[RunFolder]](list)
    for run, config in runs.items():
        levels, gan = (getattr(config, key) if config.uses(key) else None for key in ("levels", "gan"))
        alike[levels, gan, config.eval.levels].append(run)
    for (levels, gan, test), folders in alike.items():
        if not test:
            raise InputError(
                f"{STUDY} needs held-out levels, and a GAN that has not seen them.",
                "This command sees to both: deceiver mario study",
            )
        tests, training = read_levels(test), [] if levels is None else read_levels(levels or BUNDLED_LEVELS)
        refuse_trained_on(tests, training)
        if gan is not None:
            refuse_in_corpus(tests, find_run(gan) if gan else None)
        for run in folders:
            refuse_other_levels(run, training, tests)


def refuse_trained_on(tests: Sequence[Level], training: Sequence[Level]) -> None:
    _refuse_seen(tests, [level.tiles for level in training], "is also among the training levels")


def refuse_in_corpus(tests: Sequence[Level], gan: RunFolder | None) -> None:
    """None stands for the bundled GAN."""
    name, corpus = (load_gan(gan).name, corpus_of(gan)) if gan else ("the bundled GAN", read_corpus(None))
    _refuse_seen(tests, corpus, f"is among the levels that {name} was trained on")


def refuse_other_levels(run: RunFolder, training: list[Level], tests: list[Level]) -> None:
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
