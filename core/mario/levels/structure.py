"""What a stretch of tiles holds, and which of its pipes and cannons are broken."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deceiver.core.mario.levels.level import find_gaps
from deceiver.core.mario.levels.tiles import IS_FLOOR, IS_PIPE, IS_SOLID, IS_WALKER, Tile, Tiles, table_of

HAZARD_PER_COLUMN = 0.4  # at difficulty 1


class Counts(NamedTuple):
    gaps: int
    enemies: int  # plants included
    coins: int  # loose ones, not those inside blocks
    pipes: int
    hazard: float  # 1 for a gap or an enemy, 2 for a cannon, and 0.5 for a column with no floor at all


def count(tiles: Tiles) -> Counts:
    number = np.bincount(tiles.ravel(), minlength=len(Tile))
    gaps = len(find_gaps(tiles))
    enemies = int(number[IS_WALKER].sum() + number[Tile.PLANT_PIPE])
    bottomless = np.count_nonzero(~IS_FLOOR[tiles].any(axis=0))
    hazard = float(gaps + enemies + 2 * number[Tile.CANNON] + bottomless / 2)
    pipes = int(number[Tile.PIPE_TOP_LEFT] + number[Tile.PLANT_PIPE])
    return Counts(gaps, enemies, int(number[Tile.COIN]), pipes, hazard)


def _rule(*demands: tuple[list[Tile], NDArray[np.bool_]]) -> NDArray[np.bool_]:
    """A table of (tile, neighbour): whether the tile is content with that neighbour."""
    content = np.ones((len(Tile), len(Tile)), np.bool_)
    for tiles, neighbours in demands:
        content[tiles] = neighbours
    return content


_TOP_LEFT = [Tile.PIPE_TOP_LEFT, Tile.PLANT_PIPE]
_LEFT_HALF, _RIGHT_HALF = [*_TOP_LEFT, Tile.PIPE_LEFT], [Tile.PIPE_TOP_RIGHT, Tile.PIPE_RIGHT]
_CANNON = [Tile.CANNON, Tile.CANNON_BASE]
_IS_PART = IS_PIPE | table_of(_CANNON)
_FOUNDATION = IS_SOLID & ~IS_PIPE
_TO_THE_RIGHT = _rule(
    (_TOP_LEFT, table_of([Tile.PIPE_TOP_RIGHT])), ([Tile.PIPE_LEFT], table_of([Tile.PIPE_RIGHT]))
)
_TO_THE_LEFT = _rule(
    ([Tile.PIPE_TOP_RIGHT], table_of(_TOP_LEFT)), ([Tile.PIPE_RIGHT], table_of([Tile.PIPE_LEFT]))
)
_ABOVE = _rule(
    ([Tile.PIPE_LEFT], table_of(_LEFT_HALF)),
    ([Tile.PIPE_RIGHT], table_of(_RIGHT_HALF)),
    ([Tile.CANNON_BASE], table_of(_CANNON)),
)
_BELOW = _rule(
    (_LEFT_HALF, _FOUNDATION | table_of([Tile.PIPE_LEFT])),
    (_RIGHT_HALF, _FOUNDATION | table_of([Tile.PIPE_RIGHT])),
    (_CANNON, IS_SOLID),
)


def broken(tiles: Tiles) -> NDArray[np.bool_]:
    """The parts of pipes and cannons that lack their other half, their top, or something to stand on."""
    around = np.zeros((tiles.shape[0] + 2, tiles.shape[1] + 2), np.uint8)
    around[1:-1, 1:-1], around[-1] = tiles, Tile.GROUND
    rows, columns = np.nonzero(_IS_PART.take(tiles))
    parts, faults = tiles[rows, columns], np.zeros(tiles.shape, np.bool_)
    faults[rows, columns] = ~(
        _TO_THE_RIGHT[parts, around[rows + 1, columns + 2]]
        & _TO_THE_LEFT[parts, around[rows + 1, columns]]
        & _ABOVE[parts, around[rows, columns + 1]]
        & _BELOW[parts, around[rows + 2, columns + 1]]
    )
    return faults


def repair(tiles: Tiles) -> Tiles:
    """Take broken pipes and cannons away. Nothing is built, but that the bottom row keeps its floor."""
    tiles = tiles.copy()
    while (faults := broken(tiles)).any():
        tiles[faults] = Tile.EMPTY
        tiles[-1, faults[-1]] = Tile.GROUND
    return tiles
