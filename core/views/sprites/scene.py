"""What the sprites view has learnt of a game from its first random steps."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deceiver.agents.sprites.layout import COLUMNS


class Scene(NamedTuple):
    palette: NDArray[np.uint8]  # (colour, 3)
    background: NDArray[np.uint8]  # (height, width) colours
    kin: NDArray[np.bool_]  # (colour, colour): touching pieces of these are one sprite
    habits: NDArray[np.int8]  # (kind, band of rows): what such sprites usually do there
    pushes: NDArray[np.float32]  # (action, 2): which way it moves the player, across and down
    looks: NDArray[np.float32]  # the player's usual tracks, likeliest first. None if it was not found.
    worn: NDArray[np.bool_]  # (colour): the player often has it
    visits: NDArray[np.bool_]  # (band of rows): the player has been there
    evidence: float  # that the likeliest answers to the actions
    size: NDArray[np.int64]  # the height and width of the game's own screens
    stamped: NDArray[np.int16] = np.zeros((0, COLUMNS), np.int16)  # sprites, as rows of a frame
    stamps: NDArray[np.uint8] = np.zeros(0, np.uint8)  # the colours in their boxes, one after another
