"""Tiles as they stand in a game, and how a body moves among them."""

import math

import numpy as np
from numpy.typing import NDArray

from deceiver.core.mario.engine.compiled import rule
from deceiver.core.mario.levels.tiles import IS_FLOOR, IS_SOLID, SPENT, TILE_PX, Tiles
from deceiver.core.mario.state import HALF_WIDTH, REMEMBERED_COLUMNS, State

# A body ends just short of its right and lower edges, so that it can touch a wall without entering it.
EDGE = 1 / 1024


@rule
def cell_of(pixels: float) -> int:
    return math.floor(pixels / TILE_PX)


@rule
def tile_at(course: Tiles, state: State, column: int, row: int) -> int:
    """Outside the level, everything is empty."""
    if not (0 <= column < len(course) and 0 <= row < state.rows):
        return 0
    tile: int = course[column, row]
    if tile and state.spent[column % REMEMBERED_COLUMNS] >> row & 1:
        newest = cell_of(state.furthest_x) + 1
        if newest - REMEMBERED_COLUMNS < column <= newest:
            tile = SPENT[tile]
    return tile


@rule
def spend(state: State, column: int, row: int) -> None:
    state.spent[column % REMEMBERED_COLUMNS] |= 1 << row


@rule
def advance_furthest(state: State) -> None:
    """The column that comes within Mario's reach takes the slot of one that is far behind it."""
    if state.x > state.furthest_x:
        if cell_of(state.x) > cell_of(state.furthest_x):
            state.spent[(cell_of(state.x) + 1) % REMEMBERED_COLUMNS] = 0
        state.furthest_x = state.x


@rule
def row_blocks(course: Tiles, state: State, x: float, row: int, blocks: NDArray[np.bool_]) -> bool:
    """Whether a body at `x` overlaps a tile of this row that the table `blocks` marks."""
    left, right = cell_of(x - HALF_WIDTH), cell_of(x + HALF_WIDTH - EDGE)
    return bool(blocks[tile_at(course, state, left, row)] or blocks[tile_at(course, state, right, row)])


@rule
def slide(course: Tiles, state: State, x: float, y: float, height: float, dx: float) -> tuple[float, bool]:
    """Move sideways by less than a tile. Returns the new x, and whether a wall stopped the body."""
    column = cell_of(x + dx + (HALF_WIDTH - EDGE if dx > 0 else -HALF_WIDTH))
    for row in range(cell_of(y - height), cell_of(y - EDGE) + 1):
        if IS_SOLID[tile_at(course, state, column, row)]:
            return float(column * TILE_PX + (-HALF_WIDTH if dx > 0 else TILE_PX + HALF_WIDTH)), True
    return x + dx, False


@rule
def fall(course: Tiles, state: State, x: float, y: float, dy: float) -> tuple[float, bool]:
    """Move down by `dy`, which may be 0. Returns the new y, and whether the body stands on a floor."""
    for row in range(cell_of(y - EDGE) + 1, cell_of(y + dy) + 1):
        if row_blocks(course, state, x, row, IS_FLOOR):
            return float(row * TILE_PX), True
    return y + dy, False


@rule
def rise(
    course: Tiles, state: State, x: float, head: float, dy: float, blocks: NDArray[np.bool_]
) -> tuple[float, bool]:
    """Move up by less than a tile. Returns the new y of the head, and whether a ceiling stopped it."""
    row = cell_of(head + dy)
    if row < cell_of(head) and row_blocks(course, state, x, row, blocks):
        return float((row + 1) * TILE_PX), True
    return head + dy, False
