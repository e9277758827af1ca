"""The heuristic agent's rules. It sees tiles and enemies and judges its own arc, but never runs the game."""

from deceiver.core.mario.engine.compiled import kernel, rule
from deceiver.core.mario.engine.entities import HEIGHT, PLANT_WAIT_TICKS, SPEED
from deceiver.core.mario.engine.terrain import cell_of, fall, rise, slide, tile_at
from deceiver.core.mario.engine.tick import (
    DRAG,
    FRICTION,
    GRAVITY,
    JUMP_SPEED,
    JUMP_TICKS,
    SPRINT_ACCELERATION,
)
from deceiver.core.mario.levels.tiles import IS_SOLID, TILE_PX, Tiles
from deceiver.core.mario.state import Kind, State, States

SPRINT_BACK, SPRINT_FORWARD = 2, 6  # the action after a sprint is that sprint with a jump
ARC_TICKS = 40
WARY_TICKS = 4  # he jumps when a wall or an enemy is this near
WARY_PX = 14


@kernel
def choose_action(course: Tiles, states: States) -> int:
    return reflex(course, states[0])


@rule
def reflex(course: Tiles, state: State) -> int:
    """Sprint; jump at a wall, an enemy or a ledge; and in the air, brake as late as a safe landing allows."""
    if state.on_ground:
        if _plant_ahead(state):
            return SPRINT_BACK if state.vx > -1 else SPRINT_FORWARD
        if not _must_jump(course, state):
            return SPRINT_FORWARD
        if not state.may_jump:
            return SPRINT_BACK if state.vx > -1 else SPRINT_FORWARD
    holds = 1 if state.on_ground or state.jump_ticks else 0
    for margin in (1.0, 0.0):
        for lift in range(holds, state.on_ground - 1, -1):
            for forward_ticks in (ARC_TICKS, 12, 10, 8, 6, 5, 4, 3, 2, 1, 0):
                if _lands(course, state, lift > 0, forward_ticks, margin):
                    return (SPRINT_FORWARD if forward_ticks else SPRINT_BACK) + lift
    return SPRINT_BACK if state.on_ground else SPRINT_FORWARD + holds


@rule
def _must_jump(course: Tiles, state: State) -> bool:
    reach = WARY_PX + WARY_TICKS * max(state.vx, 0.0)
    for column in range(cell_of(state.x), cell_of(state.x + reach) + 1):
        for row in range(cell_of(state.y - state.height), cell_of(state.y)):
            if IS_SOLID[tile_at(course, state, column, row)]:
                return True
    for ticks in range(1, WARY_TICKS):
        if _meets_enemy(state, state.x + ticks * (state.vx + 2), state.y, ticks, False):
            return True
    has_floor = fall(course, state, state.x + state.vx + SPRINT_ACCELERATION, state.y, 0.0)[1]
    return not has_floor


@rule
def _plant_ahead(state: State) -> bool:
    for index in range(state.entity_count):
        plant = state.entities[index]
        is_out = plant.kind == Kind.PLANT and plant.timer > PLANT_WAIT_TICKS
        if is_out and 0 < plant.x - state.x < 2 * TILE_PX and abs(plant.y - state.y) < TILE_PX:
            return True
    return False


@rule
def _lands(course: Tiles, state: State, holds_jump: bool, forward_ticks: int, margin: float) -> bool:
    """Whether sprinting on for `forward_ticks`, and then braking, ends on a floor and clear of enemies.

    `margin` is the ticks for which he can then slide on. He needs one before he can jump again.
    """
    x, y, vx, vy, height = state.x, state.y, state.vx, state.vy, float(state.height)
    lift = (JUMP_TICKS + 1 if state.on_ground else state.jump_ticks) if holds_jump else 0
    for ticks in range(ARC_TICKS):
        if lift:
            vy, lift = JUMP_SPEED * min(lift, JUMP_TICKS), lift - 1
        vx += SPRINT_ACCELERATION if ticks < forward_ticks else -SPRINT_ACCELERATION
        x, stopped = slide(course, state, x, y, height, vx)
        vx = 0.0 if stopped else vx * FRICTION
        landed = False
        if vy < 0:
            head, stopped = rise(course, state, x, y - height, vy, IS_SOLID)
            y = head + height
            if stopped:
                vy, lift = 0.0, 0
        else:
            y, landed = fall(course, state, x, y, vy)
        if _meets_enemy(state, x, y, ticks + 1, vy > 0 and margin == 0):
            return False
        if landed:
            x += margin * vx
            has_floor = fall(course, state, x, y, 0.0)[1]
            return has_floor and not _meets_enemy(state, x + margin * (vx + 4), y, ticks + 3, margin == 0)
        vy = vy * DRAG + GRAVITY
    return False


@rule
def _meets_enemy(state: State, x: float, y: float, ticks: int, stomps: bool) -> bool:
    """Supposes that enemies go straight on, and that a plant which is due to come out is out."""
    for index in range(state.entity_count):
        enemy = state.entities[index]
        top = enemy.y - HEIGHT[enemy.kind]
        if enemy.kind == Kind.PLANT:
            if enemy.timer + ticks > PLANT_WAIT_TICKS and abs(enemy.x - state.x) > 1.5 * TILE_PX:
                top = (cell_of(top - 1) + 1) * TILE_PX - HEIGHT[enemy.kind]
        elif enemy.kind >= Kind.MUSHROOM or (stomps and enemy.kind != Kind.SPINY):
            continue
        near = abs(enemy.x + ticks * enemy.direction * SPEED[enemy.kind] - x) < WARY_PX
        drop = 0 if enemy.kind >= Kind.PLANT else min(3 * ticks, TILE_PX)  # it may walk off a ledge
        if near and top < y < enemy.y + drop + state.height:
            return True
    return False
