"""Levels to play one after another: those of some files, or generated ones without end."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from deceiver.core.mario.level_files import read_levels
from deceiver.core.mario.levels.level import Level
from deceiver.core.mario.request import Request


class Playlist(NamedTuple):
    level: Callable[[int], Level]
    """The level at a place, counted from 0. It may take seconds."""
    length: int | None


def from_files(*paths: Path) -> Playlist:
    levels = read_levels(*paths)
    return Playlist(lambda place: levels[place % len(levels)], len(levels))


def generated(first_seed: int, request: Request, gan_run: str | None = None) -> Playlist:
    """The levels that `generate` makes from this seed on."""
    from deceiver.core.mario.design.gan import load_gan
    from deceiver.core.mario.generate import generate

    gan = load_gan(gan_run)
    return Playlist(lambda place: generate(first_seed + place, request, gan).level, None)
