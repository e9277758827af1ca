"""Frames of sprites as pictures for people, drawn with the sprites that the first random steps showed."""

import numpy as np
from numpy.typing import NDArray

from deceiver.agents.sprites.layout import (
    AGE,
    AREA,
    BOTTOM,
    COLOUR,
    FINE,
    FULL,
    LEFT,
    RIGHT,
    TOP,
    WIDTH,
    Numbers,
    X,
    Y,
    sprite_parts,
)  # fmt: skip
from deceiver.core.views.sprites.scene import Scene

CLEAR = 255  # in a stamp
_MOST_UNLIKE = 0.6  # as a share of a sprite's width and height. With no stamp as near, it is a plain box.


def boxes(sprites: Numbers) -> NDArray[np.int64]:
    """(..., 4): the first column and row of each sprite, and the last."""
    centres = sprites[..., [X, Y, X, Y]].astype(np.int64)
    edges = centres + sprites[..., [LEFT, TOP, RIGHT, BOTTOM]] * [-1, -1, 1, 1]
    return np.asarray((edges + FINE // 2) // FINE)


def _nearest(places: NDArray[np.int64], length: int, of: int) -> NDArray[np.int64]:
    """The pixels that show at `places`, once `of` pixels are stretched to `length`."""
    return (2 * places + 1) * of // (2 * length)


class Painter:
    """Frames may hold any numbers, since a user's file or a model that has just begun can give them."""

    def __init__(self, scene: Scene) -> None:
        self._scene, corners = scene, boxes(scene.stamped)
        shapes = (corners[:, 2:] - corners[:, :2] + 1)[:, ::-1]
        parts = np.split(scene.stamps, shapes.prod(axis=1).cumsum())
        self._stamps = [part.reshape(shape) for part, shape in zip(parts, shapes, strict=False)]
        self._outlines = self._outline(scene.stamped)

    @staticmethod
    def _outline(sprites: Numbers) -> NDArray[np.float64]:
        return np.concatenate(
            [sprites[..., LEFT : BOTTOM + 1] / FINE, np.sqrt(sprites[..., [AREA]].clip(0))], -1
        )

    def _stamp(self, sprite: Numbers, width: int, height: int) -> NDArray[np.uint8]:
        """At its own size."""
        unlike = np.abs(self._outlines - self._outline(sprite)).sum(axis=1)
        unlike[self._scene.stamped[:, COLOUR] != sprite[COLOUR]] = np.inf
        if unlike.min(initial=np.inf) > _MOST_UNLIKE * (width + height):
            return np.full((1, 1), self._known(sprite[COLOUR]), np.uint8)
        return self._stamps[int(unlike.argmin())]

    def _known(self, colour: int) -> int:
        return min(max(int(colour), 0), len(self._scene.palette) - 1)

    def _screen(self, frame: Numbers) -> NDArray[np.uint8]:
        sprites, _, _, (shares, colours) = sprite_parts(frame)
        screen, height = self._scene.background.copy(), len(self._scene.background)
        for down, across in np.argwhere(shares > FULL // 2).tolist():
            band = slice(down * height // len(shares), (down + 1) * height // len(shares))
            screen[band, 8 * across : 8 * across + 8] = self._known(colours[down, across])
        sprites = sprites[sprites[:, AGE] > 0][::-1]
        for sprite, (left, top, right, bottom) in zip(sprites, boxes(sprites).tolist(), strict=True):
            rows = np.arange(max(top, 0), min(bottom + 1, height))
            columns = np.arange(max(left, 0), min(right + 1, WIDTH))
            if len(rows) and len(columns):
                wide, high = right - left + 1, bottom - top + 1
                stamp = self._stamp(sprite, wide, high)
                stamp = stamp[_nearest(rows - top, high, len(stamp))]
                stamp = stamp[:, _nearest(columns - left, wide, stamp.shape[1])]
                place = screen[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
                np.copyto(place, stamp, where=stamp != CLEAR)
        return screen

    def pictures(self, frames: Numbers) -> NDArray[np.uint8]:
        """(..., height, width, 3), at the game's own size."""
        (height, width), palette = self._scene.size.tolist(), self._scene.palette
        rows = _nearest(np.arange(height), height, len(self._scene.background))
        columns = _nearest(np.arange(width), width, WIDTH)
        drawn = np.empty((*frames.shape[:-2], height, width, 3), np.uint8)
        for place in np.ndindex(frames.shape[:-2]):
            screen = self._screen(frames[place]).take(rows, axis=0).take(columns, axis=1)
            palette.take(screen, axis=0, out=drawn[place], mode="clip")
        return drawn
