"""The centred observation: Mario's surroundings on grids that move with him, to the pixel.

A cell holds the share of it that is covered, so a ledge one pixel nearer is a slightly different
input and not, one time in sixteen, a wholly different one. A dense network needs no more than that
to time a jump.
"""

import numpy as np
from numpy.typing import NDArray

from deceiver.core.mario.engine.compiled import kernel, rule
from deceiver.core.mario.engine.observe import FEATURES, fill_features
from deceiver.core.mario.engine.terrain import cell_of, tile_at
from deceiver.core.mario.levels.tiles import IS_FLOOR, TILE_PX, Tiles
from deceiver.core.mario.state import HALF_WIDTH, Kind, State, States

FULL = 127  # stands for 1
BEHIND, COLUMNS, ABOVE, ROWS = 3, 16, 6, 12  # of terrain, in tiles from his feet
ENEMY_BEHIND, ENEMY_COLUMNS, ENEMY_ABOVE, ENEMY_ROWS = 2, 10, 3, 8
TERRAIN_SIZE = COLUMNS * (ROWS + 1)  # each column ends with whether any floor lies further down
ENEMY_SIZE = ENEMY_COLUMNS * ENEMY_ROWS  # once for those that can be stomped, and once for the others
FIRST_FEATURE = TERRAIN_SIZE + 2 * ENEMY_SIZE
SIZE = FIRST_FEATURE + len(FEATURES) + 1
RETREAT_PX = 8 * TILE_PX

Views = NDArray[np.int8]
Floats = NDArray[np.float32]


def centred_views(courses: Tiles, states: States) -> Views:
    """(game, `SIZE`): terrain and both kinds of enemy, each column by column, then `FEATURES`.

    Last is how far he is behind his furthest place, as a share of `RETREAT_PX`.
    """
    views = np.zeros((len(states), SIZE), np.int8)
    scratch = np.empty((COLUMNS + 1, ROWS + 1), np.float32), np.empty(len(FEATURES), np.float32)
    _observe(courses, states, views, *scratch)
    return views


@kernel
def _observe(courses: Tiles, states: States, views: Views, strips: Floats, features: Floats) -> None:
    for game in range(len(states)):
        state, view = states[game], views[game]
        _fill_terrain(courses[game], state, view, strips)
        _fill_enemies(state, view)
        fill_features(state, features)
        for index in range(len(features)):
            view[FIRST_FEATURE + index] = round(FULL * min(max(features[index], -1), 1))
        view[SIZE - 1] = round(FULL * min((state.furthest_x - state.x) / RETREAT_PX, 1))


@rule
def _fill_terrain(course: Tiles, state: State, view: Views, strips: Floats) -> None:
    """The bottom row goes on downwards and the finish goes on to the right. The level's start is a wall."""
    left, top = cell_of(state.x) - BEHIND, cell_of(state.y) - ABOVE
    right_share, lower_share = np.float32(state.x / TILE_PX % 1), np.float32(state.y / TILE_PX % 1)
    bottom, finish = int(state.rows) - 1, cell_of(state.finish_x + HALF_WIDTH)
    for across in range(COLUMNS + 1):
        column = min(left + across, finish)
        upper = _is_floor(course, state, column, min(top, bottom))
        for down in range(ROWS):
            lower = _is_floor(course, state, column, min(top + down + 1, bottom))
            strips[across, down] = upper + (lower - upper) * lower_share
            upper = lower
        for row in range(top + ROWS + 1, bottom + 1):
            upper = max(upper, _is_floor(course, state, column, row))
        strips[across, ROWS] = upper
    for across in range(COLUMNS):
        for down in range(ROWS + 1):
            near, far = strips[across, down], strips[across + 1, down]
            view[across * (ROWS + 1) + down] = int(FULL * (near + (far - near) * right_share) + 0.5)


@rule
def _is_floor(course: Tiles, state: State, column: int, row: int) -> np.float32:
    return np.float32(column < 0 or IS_FLOOR[tile_at(course, state, column, row)])


@rule
def _fill_enemies(state: State, view: Views) -> None:
    """Each is shared among the four cells around it."""
    for index in range(state.entity_count):
        entity = state.entities[index]
        if entity.kind >= Kind.MUSHROOM:
            continue
        first = TERRAIN_SIZE + ENEMY_SIZE * (entity.kind == Kind.SPINY or entity.kind == Kind.PLANT)
        x = entity.x - state.x + ENEMY_BEHIND * TILE_PX
        y = entity.y - state.y + ENEMY_ABOVE * TILE_PX
        for across in range(max(cell_of(x), 0), min(cell_of(x) + 2, ENEMY_COLUMNS)):
            for down in range(max(cell_of(y), 0), min(cell_of(y) + 2, ENEMY_ROWS)):
                share = (1 - abs(x / TILE_PX - across)) * (1 - abs(y / TILE_PX - down))
                place = first + across * ENEMY_ROWS + down
                view[place] = min(view[place] + round(FULL * share), FULL)
