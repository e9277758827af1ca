"""The pixels of the sprites that the first random steps show, kept so that any frame can be painted."""

import numpy as np

from deceiver.agents.sprites.layout import (
    AGE,
    AREA,
    BOTTOM,
    COLOUR,
    COLUMNS,
    LEFT,
    RIGHT,
    TOP,
    Numbers,
    sprite_parts,
)
from deceiver.core.views.sprites import cutting, tracking
from deceiver.core.views.sprites.cutting import Screen
from deceiver.core.views.sprites.drawing import CLEAR, boxes
from deceiver.core.views.sprites.eye import Eye
from deceiver.core.views.sprites.scene import Scene

_MOST_STAMPS = 3000
_LOOK = [COLOUR, LEFT, RIGHT, TOP, BOTTOM, AREA]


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
                stamp = np.full((bottom - top + 1, right - left + 1), CLEAR, np.uint8)
                for row, first, last, colour, _ in runs[owners == slot].tolist():
                    stamp[row - top, first - left : last - left + 1] = colour
                if (stamp != CLEAR).sum() == frame[slot, AREA]:  # or some of it is in an earlier screen
                    self._found[key] = frame[slot].copy(), stamp

    def into(self, scene: Scene) -> Scene:
        rows = np.array([row for row, _ in self._found.values()], np.int16).reshape(-1, COLUMNS)
        pixels = [stamp.ravel() for _, stamp in self._found.values()]
        return scene._replace(stamped=rows, stamps=np.concatenate([np.zeros(0, np.uint8), *pixels]))
