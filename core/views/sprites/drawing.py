"""Frames of sprites as pictures for people, drawn with the sprites that the first random steps showed."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from deceiver.agents.sprites.layout import (
    AGE,
    AREA,
    BOTTOM,
    COLOUR,
    COLUMNS,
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
from deceiver.core.views.sprites import cutting, tracking
from deceiver.core.views.sprites.cutting import Screen
from deceiver.core.views.sprites.eye import Eye
from deceiver.core.views.sprites.scene import Scene

_CLEAR, _MOST_STAMPS = 255, 3000
_LOOK = [COLOUR, LEFT, RIGHT, TOP, BOTTOM, AREA]
_MOST_UNLIKE = 0.6  # as a share of a sprite's width and height. With no stamp as near, it is a plain box.


def boxes(sprites: Numbers) -> NDArray[np.int64]:
    """(..., 4): the first column and row of each sprite, and the last."""
    centres = sprites[..., [X, Y, X, Y]].astype(np.int64)
    edges = centres + sprites[..., [LEFT, TOP, RIGHT, BOTTOM]] * [-1, -1, 1, 1]
    return np.asarray((edges + FINE // 2) // FINE)


class StampCollection:
    """The pixels of each new look that a sprite in a slot has."""

    def __init__(self) -> None:
        self._found: dict[bytes, tuple[Numbers, Screen]] = {}

    def add(self, eye: Eye, frame: Numbers) -> None:
        """From the step in which `eye` has just seen `frame`."""
        runs, looks = eye.runs[eye.runs[:, cutting.PIECE] >= 0], frame[:, _LOOK]
        owners = eye.tracks[eye.pieces[runs[:, cutting.PIECE], cutting.WHOLE], tracking.SLOT]
        for slot in np.flatnonzero(sprite_parts(frame).sprites[:, AGE]):
            if (key := looks[slot].tobytes()) not in self._found and len(self._found) < _MOST_STAMPS:
                left, top, right, bottom = boxes(frame[slot])
                stamp = np.full((bottom - top + 1, right - left + 1), _CLEAR, np.uint8)
                for row, first, last, colour, _ in runs[owners == slot].tolist():
                    stamp[row - top, first - left : last - left + 1] = colour
                if (stamp != _CLEAR).sum() == frame[slot, AREA]:  # or some of it is in an earlier screen
                    self._found[key] = frame[slot].copy(), stamp

    def into(self, scene: Scene) -> Scene:
        rows = np.array([row for row, _ in self._found.values()], np.int16).reshape(-1, COLUMNS)
        pixels = [stamp.ravel() for _, stamp in self._found.values()]
        return scene._replace(stamped=rows, stamps=np.concatenate([np.zeros(0, np.uint8), *pixels]))


class Painter:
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

    def _stamp(self, sprite: Numbers, width: int, height: int) -> Screen:
        unlike = np.abs(self._outlines - self._outline(sprite)).sum(axis=1)
        unlike[self._scene.stamped[:, COLOUR] != sprite[COLOUR]] = np.inf
        if unlike.min(initial=np.inf) > _MOST_UNLIKE * (width + height):
            return np.full((height, width), sprite[COLOUR], np.uint8)
        return np.asarray(
            cv2.resize(self._stamps[unlike.argmin()], (width, height), None, 0, 0, cv2.INTER_NEAREST),
            np.uint8,
        )

    def _screen(self, frame: Numbers) -> Screen:
        sprites, _, _, (shares, colours) = sprite_parts(frame)
        screen, height = self._scene.background.copy(), len(self._scene.background)
        for down, across in np.argwhere(shares > FULL // 2):
            rows = slice(down * height // len(shares), (down + 1) * height // len(shares))
            screen[rows, 8 * across : 8 * across + 8] = colours[down, across]
        sprites = sprites[sprites[:, AGE] > 0][::-1]
        for sprite, (left, top, right, bottom) in zip(sprites, boxes(sprites).tolist(), strict=True):
            if right >= max(left, 0) and bottom >= max(top, 0) and left < WIDTH and top < height:
                stamp = self._stamp(sprite, right - left + 1, bottom - top + 1)
                stamp = stamp[max(0, -top) : height - top, max(0, -left) : WIDTH - left]
                np.copyto(
                    screen[max(0, top) : bottom + 1, max(0, left) : right + 1], stamp, where=stamp != _CLEAR
                )
        return screen

    def pictures(self, frames: Numbers) -> NDArray[np.uint8]:
        """(..., height, width, 3), at the game's own size."""
        height, width = self._scene.size.tolist()
        drawn: Any = np.empty((*frames.shape[:-2], height, width, 3), np.uint8)
        for place in np.ndindex(frames.shape[:-2]):
            screen = cv2.resize(
                self._screen(frames[place]), (width, height), None, 0, 0, cv2.INTER_NEAREST_EXACT
            )
            drawn[place] = self._scene.palette.take(screen.astype(np.uint8), axis=0, mode="clip")
        return np.asarray(drawn)
