"""What an agent sees and earns: the Gymnasium environments' work, for a batch of games."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from deceiver.core.mario.engine.compiled import kernel, rule
from deceiver.core.mario.engine.entities import HEIGHT, SHELL_SPEED, SPEED
from deceiver.core.mario.engine.terrain import cell_of, tile_at
from deceiver.core.mario.engine.tick import JUMP_TICKS, tick
from deceiver.core.mario.levels.tiles import IS_HIDDEN, IS_PRIZE, IS_SOLID, TILE_PX, Tile, Tiles
from deceiver.core.mario.state import (
    ACTION_BUTTONS,
    HALF_WIDTH,
    REMEMBERED_COLUMNS,
    Entity,
    Kind,
    State,
    States,
    Status,
)

VIEW_ROWS, VIEW_COLUMNS = 13, 16
VIEW_COLUMNS_BEHIND = 3  # which leaves the far side of the widest gap in sight
DEATH_REWARD, GAP_REWARD, SCORE_FACTOR = -100.0, 500.0, 0.05
NEAREST_ENEMIES = 3
MARIO_FEATURES = (
    *("vx", "vy", "x in tile", "y in tile", "height in level"),
    *("on ground", "may jump", "jump left", "big", "invulnerable"),
)
ENEMY_FEATURES = ("present", "dx", "dy", "vx", "stompable")
FEATURES = MARIO_FEATURES + tuple(
    f"enemy {n} {name}" for n in range(NEAREST_ENEMIES) for name in ENEMY_FEATURES
)
_FIRST_ENEMY, _ENEMY_SIZE = len(MARIO_FEATURES), len(ENEMY_FEATURES)


class Seen(IntEnum):
    """The cells of the rich observation. The paper's has the first four, and `_PAPER` gives them."""

    EMPTY = 0
    SOLID = 1
    ENEMY = 2
    MARIO = 3
    PLATFORM = 4
    COIN = 5
    PRIZE_BLOCK = 6
    SPIKY_ENEMY = 7
    MUSHROOM = 8


_PAPER = np.array([0, 1, 2, 3, 1, 1, 1, 2, 1], np.uint8)
_SEEN_TILE = IS_SOLID.astype(np.uint8)
_SEEN_TILE[IS_PRIZE & ~IS_HIDDEN] = Seen.PRIZE_BLOCK
_SEEN_TILE[[Tile.COIN_BRICK, Tile.MUSHROOM_BRICK, Tile.LIFE_BRICK]] = Seen.SOLID
_SEEN_TILE[[Tile.PLATFORM, Tile.COIN]] = Seen.PLATFORM, Seen.COIN
_SEEN_KIND = np.full(len(Kind), Seen.ENEMY, np.uint8)
_SEEN_KIND[[Kind.SPINY, Kind.PLANT]] = Seen.SPIKY_ENEMY
_SEEN_KIND[[Kind.MUSHROOM, Kind.LIFE]] = Seen.MUSHROOM
# Row 0 serves the paper's observation and row 1 the rich one.
_TILE_CODES = np.stack([_PAPER[_SEEN_TILE], _SEEN_TILE])
_KIND_CODES = np.stack([_PAPER[_SEEN_KIND], _SEEN_KIND])


@kernel
def advance(
    courses: Tiles,
    states: States,
    bonus_x: NDArray[np.float64],
    actions: NDArray[np.int64],
    hold_ticks: int,
    rewards: NDArray[np.float64],
) -> int:
    """Hold each game's action, and sum the paper's reward over the ticks. Returns how many games are over.

    `bonus_x` is the far side of each level's widest gap, and becomes infinite once it has paid.
    If any action is not one of the nine, nothing moves and the result is -1.
    """
    for action in actions:
        if not 0 <= action < len(ACTION_BUTTONS):
            return -1
    over = 0
    for game in range(len(states)):
        state, reward = states[game], 0.0
        for _ in range(hold_ticks):
            if state.status != Status.PLAYING:
                break
            x, score = state.x, state.score
            tick(courses[game], state, ACTION_BUTTONS[actions[game]])
            reward += state.x - x - (state.x <= x) + SCORE_FACTOR * (state.score - score)
            if state.status == Status.KILLED or state.status == Status.FELL:
                reward += DEATH_REWARD
            elif (state.on_ground or state.status == Status.FINISHED) and state.x + HALF_WIDTH > bonus_x[
                game
            ]:
                reward += GAP_REWARD
                bonus_x[game] = np.inf
        rewards[game] = reward
        over += state.status != Status.PLAYING
    return over


@kernel
def observe(courses: Tiles, states: States, grids: NDArray[np.uint8], features: NDArray[np.float32]) -> None:
    """With room for no features, fills in the paper's observation; otherwise the rich one."""
    rich = 1 if features.shape[1] else 0
    for game in range(len(states)):
        _fill_grid(courses[game], states[game], grids[game], rich)
        if rich:
            fill_features(states[game], features[game])


@rule
def view_corner(state: State) -> tuple[int, int]:
    """The level's row and column at the top left of the grid, which rests on the bottom row if it can."""
    row = min(int(state.rows) - VIEW_ROWS, max(cell_of(state.y - state.height) - 1, 0))
    return row, cell_of(state.x) - VIEW_COLUMNS_BEHIND


@rule
def _fill_grid(course: Tiles, state: State, grid: NDArray[np.uint8], rich: int) -> None:
    top, left = view_corner(state)
    for across in range(VIEW_COLUMNS):
        column = left + across
        if top >= 0 and 0 <= column < len(course) and not state.spent[column % REMEMBERED_COLUMNS]:
            for down in range(VIEW_ROWS):
                grid[down, across] = _TILE_CODES[rich, course[column, top + down]]
        else:
            for down in range(VIEW_ROWS):
                grid[down, across] = _TILE_CODES[rich, tile_at(course, state, column, top + down)]
    for index in range(state.entity_count):
        entity = state.entities[index]
        y = entity.y - (HEIGHT[entity.kind] if entity.kind == Kind.PLANT else HALF_WIDTH)
        down, across = cell_of(y) - top, cell_of(entity.x) - left
        if 0 <= down < VIEW_ROWS and 0 <= across < VIEW_COLUMNS and _shows(course, state, entity):
            grid[down, across] = _KIND_CODES[rich, entity.kind]
    grid[min(max(cell_of(state.y - HALF_WIDTH) - top, 0), VIEW_ROWS - 1), VIEW_COLUMNS_BEHIND] = (
        Seen.MARIO.value
    )


@rule
def _shows(course: Tiles, state: State, entity: Entity) -> bool:
    """A plant that is down in its pipe cannot be seen."""
    head = cell_of(entity.y - HEIGHT[entity.kind])
    return entity.kind != Kind.PLANT or not IS_SOLID[tile_at(course, state, cell_of(entity.x), head)]


@rule
def fill_features(state: State, features: NDArray[np.float32]) -> None:
    """`FEATURES`, each scaled to lie between -1 and 1."""
    features[0], features[1] = state.vx / 10, state.vy / 20
    features[2], features[3] = state.x / TILE_PX % 1, state.y / TILE_PX % 1
    features[4] = min(max(1 - state.y / TILE_PX / state.rows, -1.0), 1.0)
    features[5], features[6], features[7] = (
        state.on_ground,
        state.may_jump,
        state.jump_ticks / (JUMP_TICKS + 1),
    )
    features[8], features[9] = state.big, state.invulnerable_ticks > 0
    for index in range(_FIRST_ENEMY, len(features)):
        features[index] = 0
    taken = 0
    for first in range(_FIRST_ENEMY, len(features), _ENEMY_SIZE):
        nearest, reach = -1, 12.0 * TILE_PX
        for index in range(state.entity_count):
            entity = state.entities[index]
            distance = abs(entity.x - state.x) + abs(entity.y - state.y)
            if distance < reach and entity.kind < Kind.MUSHROOM and not taken >> index & 1:
                nearest, reach = index, distance
        if nearest < 0:
            return
        taken |= 1 << nearest
        entity = state.entities[nearest]
        features[first] = 1
        features[first + 1] = (entity.x - state.x) / (12 * TILE_PX)
        features[first + 2] = (entity.y - state.y) / (12 * TILE_PX)
        features[first + 3] = entity.direction * SPEED[entity.kind] / SHELL_SPEED
        features[first + 4] = _SEEN_KIND[entity.kind] == Seen.ENEMY
