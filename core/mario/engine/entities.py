"""Enemies, shells and mushrooms: where they come from and how they move."""

import numpy as np

from deceiver.core.mario.engine.compiled import rule
from deceiver.core.mario.engine.terrain import cell_of, fall, rise, slide, tile_at
from deceiver.core.mario.levels.tiles import IS_FLOOR, IS_SOLID, TILE_PX, Tile, Tiles
from deceiver.core.mario.state import (
    HALF_WIDTH,
    MAX_ENTITIES,
    SMALL_HEIGHT,
    WAKE_COLUMNS,
    Entity,
    Kind,
    State,
)

FORGET_PX = 24 * TILE_PX  # entities vanish this far behind Mario, or ahead of his furthest place
WALK_SPEED = 1.75
SHELL_SPEED = 11.0
BULLET_SPEED = 4.0
WALKER_GRAVITY, WALKER_DRAG = 2.0, 0.85
WINGED_GRAVITY, WINGED_DRAG, WINGED_HOP = 0.6, 0.95, -10.0
PLANT_RISE_PX = 20
PLANT_WAIT_TICKS, PLANT_MOVE_TICKS, PLANT_UP_TICKS = 40, 10, 20
SHY_PX = 24  # plants stay down, and cannons hold their fire, while Mario is this near
CANNON_PERIOD_TICKS = 100
CANNON_RANGE_COLUMNS = 12
STAGGER = 37  # shares no factor with either period, so plants and cannons keep time by their column
KILL_SCORE = 100

# By `Kind`: how tall it is to Mario's touch. Among tiles, every entity is as tall as a small Mario.
HEIGHT = np.array([12, 24, 24, 12, 12, PLANT_RISE_PX, 12, 12, 12, 0], np.float64)
SPEED = np.array([*[WALK_SPEED] * 4, SHELL_SPEED, 0, BULLET_SPEED, WALK_SPEED, WALK_SPEED, 0])


@rule
def spawn(state: State, kind: int, x: float, y: float, direction: int, winged: bool, timer: int) -> None:
    """With no slot left, the newcomer replaces the entity that is furthest behind Mario, if any is."""
    slot = int(state.entity_count)
    if slot < MAX_ENTITIES:
        state.entity_count += 1
    else:
        leftmost = state.x - 2 * TILE_PX
        for index in range(MAX_ENTITIES):
            if state.entities[index].x < leftmost:
                slot, leftmost = index, state.entities[index].x
        if slot == MAX_ENTITIES:
            return
    entity = state.entities[slot]
    entity.x, entity.y, entity.vy = x, y, 0.0
    entity.kind, entity.direction, entity.winged, entity.timer = kind, direction, winged, timer


@rule
def kill(state: State, entity: Entity) -> None:
    entity.kind = Kind.GONE.value
    state.kills += 1
    state.score += KILL_SCORE


@rule
def wake_enemies(course: Tiles, state: State) -> None:
    stop = min(cell_of(state.furthest_x) + WAKE_COLUMNS + 1, len(course))
    while state.woken_columns < stop:
        column = state.woken_columns
        for row in range(state.rows):
            tile = course[column, row]
            x, y = (column + 0.5) * TILE_PX, (row + 1.0) * TILE_PX
            # An enemy that would start on top of Mario stays away.
            if tile >= Tile.GOOMBA and max(abs(x - state.x), abs(y - state.y)) >= HEIGHT[Kind.GOOMBA.value]:
                spawn(state, (tile - Tile.GOOMBA.value) % 4, x, y, -1, tile >= Tile.WINGED_GOOMBA, 0)
            elif tile == Tile.PLANT_PIPE:
                waited = column * STAGGER % PLANT_WAIT_TICKS
                spawn(state, Kind.PLANT.value, x + TILE_PX / 2, y - TILE_PX + PLANT_RISE_PX, 0, False, waited)
        state.woken_columns += 1


@rule
def fire_cannons(course: Tiles, state: State) -> None:
    first = cell_of(state.x) - CANNON_RANGE_COLUMNS
    offset = (state.tick * STAGGER - first) % CANNON_PERIOD_TICKS
    x = (first + offset + 0.5) * TILE_PX
    if offset > 2 * CANNON_RANGE_COLUMNS or abs(x - state.x) <= SHY_PX:
        return
    direction = -1 if state.x < x else 1
    for row in range(state.rows):
        if tile_at(course, state, first + offset, row) == Tile.CANNON:
            spawn(
                state,
                Kind.BULLET.value,
                x + direction * TILE_PX / 2,
                (row + 1.0) * TILE_PX,
                direction,
                False,
                0,
            )


@rule
def move_entity(course: Tiles, state: State, entity: Entity) -> None:
    if entity.kind == Kind.PLANT:
        _move_plant(state, entity)
    elif entity.kind == Kind.BULLET:
        entity.x += entity.direction * BULLET_SPEED
    else:
        _walk(course, state, entity)
    if entity.kind == Kind.SHELL:
        _sweep(state, entity)
    is_near = state.x - FORGET_PX < entity.x < state.furthest_x + FORGET_PX
    if not is_near or entity.y > (int(state.rows) + 2) * TILE_PX:
        entity.kind = Kind.GONE.value


@rule
def drop_gone(state: State) -> None:
    count = 0
    for index in range(state.entity_count):
        if state.entities[index].kind != Kind.GONE:
            if count < index:
                state.entities[count] = state.entities[index]
            count += 1
    state.entity_count = count


@rule
def _move_plant(state: State, plant: Entity) -> None:
    out = plant.timer - PLANT_WAIT_TICKS
    if out == 0 and abs(plant.x - state.x) <= SHY_PX:
        return
    if 0 <= out < PLANT_MOVE_TICKS:
        plant.y -= PLANT_RISE_PX / PLANT_MOVE_TICKS
    elif out >= PLANT_MOVE_TICKS + PLANT_UP_TICKS:
        plant.y += PLANT_RISE_PX / PLANT_MOVE_TICKS
    plant.timer = (plant.timer + 1) % (PLANT_WAIT_TICKS + 2 * PLANT_MOVE_TICKS + PLANT_UP_TICKS)


@rule
def _walk(course: Tiles, state: State, walker: Entity) -> None:
    # In double precision, like Mario's, so that the rules for moving are compiled only once.
    x: float = np.float64(walker.x)
    y: float = np.float64(walker.y)
    vy: float = np.float64(walker.vy)
    x, turns = slide(course, state, x, y, float(SMALL_HEIGHT), walker.direction * SPEED[walker.kind])
    if vy < 0:
        head, stopped = rise(course, state, x, y - SMALL_HEIGHT, vy, IS_SOLID)
        y, stands = head + SMALL_HEIGHT, False
        vy = 0.0 if stopped else vy
    else:
        y, stands = fall(course, state, x, y, vy)
    if walker.winged:
        vy = WINGED_HOP if stands else vy * WINGED_DRAG + WINGED_GRAVITY
    else:
        vy = 0.0 if stands else vy * WALKER_DRAG + WALKER_GRAVITY
        if stands and walker.kind == Kind.RED_KOOPA:
            ahead = cell_of(x + walker.direction * HALF_WIDTH)
            turns = turns or not IS_FLOOR[tile_at(course, state, ahead, cell_of(y))]
    walker.x, walker.y, walker.vy = x, y, vy
    if turns:
        walker.direction = -walker.direction


@rule
def _sweep(state: State, shell: Entity) -> None:
    """A sliding shell kills the enemies that it meets."""
    shell.timer = max(shell.timer - 1, 0)
    if shell.direction == 0:
        return
    for index in range(state.entity_count):
        other = state.entities[index]
        meets = abs(other.x - shell.x) < TILE_PX and -SMALL_HEIGHT < other.y - shell.y < HEIGHT[other.kind]
        if meets and other.kind <= Kind.SPINY:
            kill(state, other)
