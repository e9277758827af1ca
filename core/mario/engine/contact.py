"""What happens when Mario touches a coin, a block or an entity."""

from deceiver.core.mario.engine.compiled import rule
from deceiver.core.mario.engine.entities import HEIGHT, KILL_SCORE, kill, spawn
from deceiver.core.mario.engine.terrain import EDGE, cell_of, fall, spend, tile_at
from deceiver.core.mario.levels.tiles import (
    IS_CEILING,
    IS_HIDDEN,
    IS_PRIZE,
    IS_SOLID,
    MAX_ROWS,
    TILE_PX,
    Tile,
    Tiles,
)
from deceiver.core.mario.state import HALF_WIDTH, Entity, Kind, State, Status

TOUCH_PX = 12
STOMP_SPEED = -15.2
STOMP_JUMP_TICKS = 8
INVULNERABLE_TICKS = 32
SHELL_HARMLESS_TICKS = 6
COIN_SCORE, BRICK_SCORE, MUSHROOM_SCORE = 200, 50, 1000


@rule
def collect_coins(course: Tiles, state: State) -> None:
    for column in range(cell_of(state.x - HALF_WIDTH), cell_of(state.x + HALF_WIDTH - EDGE) + 1):
        for row in range(cell_of(state.y - state.height), cell_of(state.y - EDGE) + 1):
            if tile_at(course, state, column, row) == Tile.COIN:
                _take_coin(state, column, row)


@rule
def strike_block(course: Tiles, state: State) -> None:
    """His head has met the ceiling: he strikes the block over his middle, or else the one at his side."""
    column, row = cell_of(state.x), cell_of(state.y - state.height - 1)
    if not IS_CEILING[tile_at(course, state, column, row)]:
        column += 1 if state.x - column * TILE_PX > TILE_PX / 2 else -1
    tile = tile_at(course, state, column, row)
    if not (IS_PRIZE[tile] or tile == Tile.BRICK):
        return
    x, top = (column + 0.5) * TILE_PX, float(row * TILE_PX)
    for index in range(state.entity_count):
        entity = state.entities[index]
        if entity.kind <= Kind.SPINY and entity.y == top and abs(entity.x - x) < TOUCH_PX:
            kill(state, entity)
    above = tile_at(course, state, column, row - 1)
    if above == Tile.COIN:
        _take_coin(state, column, row - 1)
    if IS_HIDDEN[tile] or (tile == Tile.BRICK and state.big):
        state.reshaped = column * MAX_ROWS + row + 1
    if tile == Tile.BRICK:
        if state.big:
            spend(state, column, row)
            state.score += BRICK_SCORE
    elif tile == Tile.COIN_BLOCK or tile == Tile.COIN_BRICK or tile == Tile.HIDDEN_COIN:
        _take_coin(state, column, row)
    else:
        spend(state, column, row)
        is_life = tile == Tile.LIFE_BRICK or tile == Tile.HIDDEN_LIFE
        if IS_SOLID[above]:
            _eat(state, is_life)  # it has no room to come out
        else:
            spawn(state, Kind.LIFE.value if is_life else Kind.MUSHROOM.value, x, top, 1, False, 0)


@rule
def touch(course: Tiles, state: State, entity: Entity, from_above: bool) -> None:
    """`from_above` says that Mario came down during this tick."""
    dx, dy = entity.x - state.x, state.y - entity.y
    if entity.kind == Kind.GONE or abs(dx) >= TOUCH_PX or not -HEIGHT[entity.kind] < dy < state.height:
        return
    if entity.kind >= Kind.MUSHROOM:
        _eat(state, entity.kind == Kind.LIFE)
        entity.kind = Kind.GONE.value
    elif entity.kind == Kind.SHELL and entity.timer > 0:
        pass
    elif entity.kind == Kind.SHELL and entity.direction == 0:
        entity.direction = 1 if dx >= 0 else -1
        entity.timer = SHELL_HARMLESS_TICKS
    elif from_above and dy <= 0 and entity.kind != Kind.SPINY and entity.kind != Kind.PLANT:
        _stomp(course, state, entity)
    elif state.invulnerable_ticks == 0:
        if state.big:
            state.big, state.invulnerable_ticks = False, INVULNERABLE_TICKS
        else:
            state.status = Status.KILLED.value


@rule
def _stomp(course: Tiles, state: State, entity: Entity) -> None:
    """He sinks to the enemy's middle, so that the height of the bounce does not hang on when he touched."""
    state.y = fall(course, state, state.x, state.y, max(entity.y - HEIGHT[entity.kind] / 2 - state.y, 0.0))[0]
    state.vy, state.jump_ticks = STOMP_SPEED, STOMP_JUMP_TICKS
    state.on_ground = state.may_jump = False
    # He is still inside what he stomped, and it takes him two ticks to bounce clear of it.
    state.invulnerable_ticks = max(state.invulnerable_ticks, 3)
    if entity.winged:
        entity.winged, entity.vy = False, 0.0
        state.score += KILL_SCORE
    elif entity.kind == Kind.GOOMBA or entity.kind == Kind.BULLET:
        kill(state, entity)
    else:
        if entity.kind != Kind.SHELL:
            kill(state, entity)
        entity.kind, entity.direction, entity.timer = Kind.SHELL.value, 0, SHELL_HARMLESS_TICKS


@rule
def _take_coin(state: State, column: int, row: int) -> None:
    spend(state, column, row)
    state.coins += 1
    state.score += COIN_SCORE


@rule
def _eat(state: State, is_life: bool) -> None:
    state.score += MUSHROOM_SCORE
    if is_life:
        state.extra_lives += 1
    else:
        state.big = True
