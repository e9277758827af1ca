"""The checks that the study's test levels are new to its agents and its GAN."""

from collections.abc import Iterable, Sequence

from deceiver.core.errors import InputError
from deceiver.core.mario.deep.run import DeepConfig
from deceiver.core.mario.design.gan import load_gan
from deceiver.core.mario.design.run import at_height, corpus_of, read_corpus
from deceiver.core.mario.level_files import BUNDLED_LEVELS, read_levels
from deceiver.core.mario.levels.level import Level
from deceiver.core.mario.levels.tiles import Tiles
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.store import find_run

STUDY = "mario-study"


def check_held_out(configs: Iterable[DeepConfig]) -> None:
    """For the study's runs, when they are started as a plain sweep. They hold these very inputs."""
    for levels, gan, test in dict.fromkeys(
        (c.levels if c.uses("levels") else None, c.gan if c.uses("gan") else None, c.eval.levels)
        for c in configs
    ):
        if not test:
            raise InputError(
                f"{STUDY} needs held-out levels, and a GAN that has not seen them.",
                "This command sees to both: deceiver mario study",
            )
        tests, training = read_levels(test), [] if levels is None else read_levels(levels or BUNDLED_LEVELS)
        refuse_trained_on(tests, training)
        if gan is not None:
            refuse_in_corpus(tests, find_run(gan) if gan else None)


def refuse_trained_on(tests: Sequence[Level], training: Sequence[Level]) -> None:
    _refuse_seen(tests, [level.tiles for level in training], "is also among the training levels")


def refuse_in_corpus(tests: Sequence[Level], gan: RunFolder | None) -> None:
    """None stands for the bundled GAN."""
    name, corpus = (load_gan(gan).name, corpus_of(gan)) if gan else ("the bundled GAN", read_corpus(None))
    _refuse_seen(tests, corpus, f"is among the levels that {name} was trained on")


def seen_among(tests: Sequence[Level], seen: Sequence[Tiles]) -> list[Level]:
    """Rows of sky at the top make no difference."""

    def same(level: Level, tiles: Tiles) -> bool:
        ours, theirs = at_height([level.tiles, tiles], min(level.rows, len(tiles)))
        return bool((ours == theirs).all())

    return [level for level in tests if any(t.shape[1] == level.columns and same(level, t) for t in seen)]


def _refuse_seen(tests: Sequence[Level], seen: Sequence[Tiles], how: str) -> None:
    if found := seen_among(tests, seen):
        raise InputError(
            f"The test level {found[0].name} {how}.",
            "Test on levels that no agent and no GAN has been trained on.",
        )
