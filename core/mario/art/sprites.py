"""The pixel art in `assets/sprites`, as arrays of palette indices in which 0 is transparent.

A sheet is text: a line `: name`, then one letter of `palette.toml` for each pixel. Characters face left,
except the fox who stands in for Mario, and get their outline here.
"""

import tomllib
from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import ImageColor

from deceiver.assets import ASSETS
from deceiver.core.mario.art.scenery import SCENERY_COLOURS

Indices = NDArray[np.uint8]
"""Indices into `PALETTE`, as (y, x)."""

_FOLDER = ASSETS / "sprites"
_LETTERS: dict[str, str] = tomllib.loads((_FOLDER / "palette.toml").read_text(encoding="utf-8"))
_INDEX = {".": 0} | {letter: len(SCENERY_COLOURS) + place for place, letter in enumerate(_LETTERS)}
PALETTE = np.array([*SCENERY_COLOURS, *map(ImageColor.getrgb, _LETTERS.values())], np.uint8)
OUTLINE = _INDEX["k"]


@cache
def sheet(name: str) -> dict[str, Indices]:
    blocks = (_FOLDER / f"{name}.txt").read_text(encoding="utf-8").split(": ")[1:]
    return {
        title: np.array([[_INDEX[letter] for letter in row] for row in rows], np.uint8)
        for title, *rows in (block.strip().splitlines() for block in blocks)
    }


@cache
def character(*parts: str, recolour: tuple[str, str] = ("", "")) -> Indices:
    """The parts, one above the other, outlined. `recolour` replaces some letters by others."""
    colours = np.arange(len(PALETTE), dtype=np.uint8)
    for old, new in zip(*recolour, strict=True):
        colours[_INDEX[old]] = _INDEX[new]
    sprite = np.pad(colours[np.vstack([sheet("characters")[part] for part in parts])], 1)
    near = np.pad(sprite > 0, 1)
    touches = near[:-2, 1:-1] | near[2:, 1:-1] | near[1:-1, :-2] | near[1:-1, 2:]
    sprite[touches & (sprite == 0)] = OUTLINE
    return sprite


def stamp(canvas: Indices, sprite: Indices, left: int, top: int) -> None:
    """Draw the part of the sprite that falls on the canvas."""
    right, bottom = min(left + sprite.shape[1], canvas.shape[1]), min(top + len(sprite), len(canvas))
    x, y = max(left, 0), max(top, 0)
    if x < right and y < bottom:
        part = sprite[y - top : bottom - top, x - left : right - left]
        np.copyto(canvas[y:bottom, x:right], part, where=part > 0)


def rgba(sprite: Indices) -> NDArray[np.uint8]:
    return np.dstack([PALETTE[sprite], (sprite > 0) * np.uint8(255)])
