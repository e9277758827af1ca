"""What one cell of a level can hold, and tables of how each tile behaves."""

from collections.abc import Iterable
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

TILE_PX = 16
MAX_ROWS = 24
MAX_COLUMNS = 20_000

Tiles = NDArray[np.uint8]
"""`Tile` codes as (row, column), top row first."""


class Tile(IntEnum):
    EMPTY = 0
    GROUND = 1
    PYRAMID = 2
    USED_BLOCK = 3
    PLATFORM = 4  # holds from above, and can be jumped through from below
    BACKDROP = 5  # scenery under a platform
    BRICK = 6
    COIN_BRICK = 7
    MUSHROOM_BRICK = 8
    LIFE_BRICK = 9
    COIN_BLOCK = 10
    MUSHROOM_BLOCK = 11
    HIDDEN_COIN = 12  # invisible, and solid only to a head that rises into it
    HIDDEN_LIFE = 13
    PIPE_TOP_LEFT = 14
    PLANT_PIPE = 15  # the top left of a pipe in which a plant lives
    PIPE_TOP_RIGHT = 16
    PIPE_LEFT = 17
    PIPE_RIGHT = 18
    CANNON = 19
    CANNON_BASE = 20
    COIN = 21
    # From here on, a tile is an empty cell in which an enemy starts.
    GOOMBA = 22
    GREEN_KOOPA = 23
    RED_KOOPA = 24
    SPINY = 25
    WINGED_GOOMBA = 26
    WINGED_GREEN_KOOPA = 27
    WINGED_RED_KOOPA = 28
    WINGED_SPINY = 29


def table_of(members: Iterable[int]) -> NDArray[np.bool_]:
    """A table that `table[tiles]` turns into a mask of the members."""
    return np.isin(np.arange(len(Tile)), list(members))


IS_WALKER = table_of(range(Tile.GOOMBA, len(Tile)))
IS_PIPE = table_of(range(Tile.PIPE_TOP_LEFT, Tile.PIPE_RIGHT + 1))
IS_HIDDEN = table_of([Tile.HIDDEN_COIN, Tile.HIDDEN_LIFE])
IS_PRIZE = table_of(range(Tile.COIN_BRICK, Tile.HIDDEN_LIFE + 1))
IS_SOLID = ~(IS_WALKER | IS_HIDDEN | table_of([Tile.EMPTY, Tile.PLATFORM, Tile.BACKDROP, Tile.COIN]))
IS_FLOOR = IS_SOLID | table_of([Tile.PLATFORM])
IS_CEILING = IS_SOLID | IS_HIDDEN

SPENT = np.where(IS_PRIZE, Tile.USED_BLOCK, Tile.EMPTY).astype(np.uint8)
"""What a tile becomes once it is collected, struck or broken."""
