"""A frame of sprites: a table of them, whose first row is the player, and two maps of everything else."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

COLOURS, SLOTS = 128, 20
WIDTH, HEIGHT = 160, 210  # of a screen. A few Atari games are taller.

# A sprite's columns. It keeps its slot from frame to frame, and an empty slot is all zeros.
AGE = 0  # frames in this slot, from 1. A player that is out of sight has 0, and keeps its last place.
COLOUR = 1  # of its largest piece
X, Y = 2, 3  # the mean of its pixels
LEFT, RIGHT, TOP, BOTTOM = 4, 5, 6, 7  # from there to its outermost pixels
AREA = 8  # in pixels
STILL = 9  # frames since it moved
COLUMNS = 10
FINE = 4  # places and lengths are in quarters of a pixel
OLDEST = 63  # where AGE and STILL stop counting

# The near map's cells lie around the player, and grow with their distance from it. These are their edges.
NEAR_COLUMNS = np.array([-62, -38, -23, -13, -7, -2, 3, 8, 14, 24, 39, 63])
NEAR_ROWS = np.array([-80, -51, -32, -19, -10, -3, 4, 11, 20, 33, 52, 81])
NEAR_SHAPE, FAR_SHAPE = (2, 11, 11), (2, 14, 20)
FULL = 127  # a map's share of a whole cell

ACTION_AT = SLOTS * COLUMNS
NEAR_AT = ACTION_AT + 8
FAR_AT = NEAR_AT + 2 * 11 * 11
SPRITE_SHAPE = ((FAR_AT + 2 * 14 * 20) // COLUMNS, COLUMNS)

Numbers = NDArray[np.int16]


class SpriteParts(NamedTuple):
    sprites: Numbers  # (..., slot, column)
    action: Numbers  # (...), which led to the frame
    near: Numbers  # (..., 2, 11, 11): the share that is not the player's ground, and how much brighter it is
    far: Numbers  # (..., 2, 14, 20), of the whole screen: the share that is not as usual, and its colour


def is_sprites(frames: NDArray[Any]) -> bool:
    return bool(frames.dtype == np.int16)


def sprite_parts(frames: Numbers) -> SpriteParts:
    """Views of (..., 101, 10) frames, through which they can also be changed."""
    count = frames.shape[:-2]
    flat = frames.reshape(*count, SPRITE_SHAPE[0] * COLUMNS)
    return SpriteParts(
        frames[..., :SLOTS, :],
        flat[..., ACTION_AT],
        flat[..., NEAR_AT:FAR_AT].reshape(*count, *NEAR_SHAPE),
        flat[..., FAR_AT:].reshape(*count, *FAR_SHAPE),
    )
