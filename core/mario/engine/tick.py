"""One tick of the game. Play, search and training all go through `tick`."""

import numpy as np
from numpy.typing import NDArray

from deceiver.core.mario.engine.compiled import kernel, rule
from deceiver.core.mario.engine.contact import collect_coins, strike_block, touch
from deceiver.core.mario.engine.entities import drop_gone, fire_cannons, move_entity, wake_enemies
from deceiver.core.mario.engine.terrain import (
    advance_furthest,
    cell_of,
    fall,
    rise,
    row_blocks,
    slide,
    tile_at,
)
from deceiver.core.mario.levels.tiles import IS_CEILING, IS_SOLID, TILE_PX, Tiles
from deceiver.core.mario.state import (
    BACKTRACK_COLUMNS,
    BIG_HEIGHT,
    HALF_WIDTH,
    SMALL_HEIGHT,
    Button,
    State,
    States,
    Status,
)

WALK_ACCELERATION, SPRINT_ACCELERATION, FRICTION = 0.6, 1.2, 0.89
REST_SPEED = 0.5
GRAVITY, DRAG = 3.0, 0.85
JUMP_TICKS, JUMP_SPEED = 7, -1.9
LEFT, RIGHT, JUMP, SPRINT, DOWN = (button.value for button in Button)


@rule
def tick(course: Tiles, state: State, buttons: int) -> None:
    """Does nothing once the game is over."""
    if state.status != Status.PLAYING:
        return
    state.tick += 1
    state.ticks_left -= 1
    state.invulnerable_ticks = max(state.invulnerable_ticks - 1, 0)
    _steer(course, state, buttons)
    from_above = state.vy > 0
    _move(course, state)
    collect_coins(course, state)
    wake_enemies(course, state)
    fire_cannons(course, state)
    for index in range(state.entity_count):
        entity = state.entities[index]
        move_entity(course, state, entity)
        touch(course, state, entity, from_above)
    drop_gone(state)
    if state.status == Status.PLAYING:
        if state.y - state.height >= int(state.rows) * TILE_PX:
            state.status = Status.FELL.value
        elif state.x >= state.finish_x:
            state.status = Status.FINISHED.value
        elif state.ticks_left <= 0:
            state.status = Status.OUT_OF_TIME.value


@rule
def _steer(course: Tiles, state: State, buttons: int) -> None:
    ducks = state.big and buttons & DOWN != 0
    if ducks or not state.big:
        state.height = SMALL_HEIGHT
    elif not row_blocks(course, state, state.x, cell_of(state.y - BIG_HEIGHT), IS_SOLID):
        state.height = BIG_HEIGHT

    if not buttons & JUMP:
        state.jump_ticks = 0
    elif state.may_jump:
        state.vy, state.jump_ticks = JUMP_SPEED * JUMP_TICKS, JUMP_TICKS
        state.jumps += 1
    elif state.jump_ticks > 0:
        state.vy = JUMP_SPEED * state.jump_ticks
        state.jump_ticks -= 1
    state.may_jump = state.on_ground and not buttons & JUMP

    direction = (1 if buttons & RIGHT else 0) - (1 if buttons & LEFT else 0)
    if direction and not (ducks and state.on_ground):
        state.facing = direction
        state.vx += direction * (SPRINT_ACCELERATION if buttons & SPRINT else WALK_ACCELERATION)
    if abs(state.vx) < REST_SPEED:
        state.vx = 0.0


@rule
def _move(course: Tiles, state: State) -> None:
    x, stopped = slide(course, state, state.x, state.y, float(state.height), state.vx)
    left_edge = max(cell_of(state.furthest_x) - BACKTRACK_COLUMNS, 0) * TILE_PX + HALF_WIDTH
    state.x = max(x, left_edge)
    state.vx = 0.0 if stopped or x < left_edge else state.vx * FRICTION
    advance_furthest(state)

    if state.vy < 0:
        head, stopped = rise(course, state, state.x, state.y - state.height, state.vy, IS_CEILING)
        state.y, state.on_ground = head + state.height, False
        if stopped:
            state.vy, state.jump_ticks = 0.0, 0
            strike_block(course, state)
    else:
        state.y, state.on_ground = fall(course, state, state.x, state.y, state.vy)
    state.vy = 0.0 if state.on_ground else state.vy * DRAG + GRAVITY
    state.may_jump = state.may_jump and state.on_ground


@kernel
def press(course: Tiles, states: States, buttons: NDArray[np.int64]) -> None:
    """Play one tick for each item of `buttons`."""
    for index in range(len(buttons)):
        tick(course, states[0], buttons[index])


@kernel
def read_tiles(course: Tiles, states: States, first_column: int, tiles: Tiles) -> None:
    for row in range(tiles.shape[0]):
        for column in range(tiles.shape[1]):
            tiles[row, column] = tile_at(course, states[0], first_column + column, row)
