"""The whole state of a game: one record of fixed size, whatever the level's width.

Lengths are pixels, with y growing downwards. A body's `x` is its middle and its `y` the line under
its feet, so Mario standing on row 13 has y = 13 × 16. Speeds are pixels per tick.
"""

from enum import IntEnum, IntFlag
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deceiver.core.mario.levels.level import Cell, Level
from deceiver.core.mario.levels.tiles import TILE_PX

TICKS_PER_SECOND = 30
MAX_ENTITIES = 32
REMEMBERED_COLUMNS = 64
BACKTRACK_COLUMNS = 40  # how far Mario can go back from the furthest place that he has reached
WAKE_COLUMNS = 18  # enemies start once he is this near
HALF_WIDTH = 4
SMALL_HEIGHT = 12
BIG_HEIGHT = 24


class Button(IntFlag):
    LEFT = 1
    RIGHT = 2
    JUMP = 4
    SPRINT = 8
    DOWN = 16


ACTIONS = {
    "back": Button.LEFT,
    "jump back": Button.LEFT | Button.JUMP,
    "sprint back": Button.LEFT | Button.SPRINT,
    "sprint and jump back": Button.LEFT | Button.SPRINT | Button.JUMP,
    "forward": Button.RIGHT,
    "jump forward": Button.RIGHT | Button.JUMP,
    "sprint forward": Button.RIGHT | Button.SPRINT,
    "sprint and jump forward": Button.RIGHT | Button.SPRINT | Button.JUMP,
    "jump": Button.JUMP,
}
ACTION_NAMES = tuple(ACTIONS)
ACTION_BUTTONS = np.array(list(ACTIONS.values()), np.int64)
"""The buttons of the paper's nine actions. An action is an index into this."""


class Status(IntEnum):
    PLAYING = 0
    FINISHED = 1
    KILLED = 2
    FELL = 3
    OUT_OF_TIME = 4


class Kind(IntEnum):
    GOOMBA = 0
    GREEN_KOOPA = 1
    RED_KOOPA = 2
    SPINY = 3
    SHELL = 4
    PLANT = 5
    BULLET = 6
    MUSHROOM = 7
    LIFE = 8
    GONE = 9  # only within a tick


ENTITY = np.dtype(
    [
        ("x", "f4"),
        ("y", "f4"),
        ("vy", "f4"),
        ("kind", "i1"),  # a `Kind`
        ("direction", "i1"),  # -1 left, 1 right, 0 for a plant or a resting shell
        ("winged", "?"),
        ("timer", "i1"),  # a plant's place in its cycle; the ticks for which a shell is harmless
    ],
    align=True,
)

STATE = np.dtype(
    [
        ("x", "f8"),
        ("y", "f8"),
        ("vx", "f8"),
        ("vy", "f8"),
        ("furthest_x", "f8"),
        ("finish_x", "f8"),
        ("tick", "i4"),
        ("ticks_left", "i4"),
        ("score", "i4"),
        ("coins", "i4"),
        ("extra_lives", "i4"),
        ("kills", "i4"),
        ("jumps", "i4"),
        ("reshaped", "i4"),  # tells apart the last brick broken or hidden block revealed; 0 before any
        ("woken_columns", "i4"),  # the enemies of the columns before this one have started
        ("rows", "i1"),  # of the level
        ("status", "i1"),  # a `Status`
        ("big", "?"),
        ("height", "i1"),  # a big Mario is small while he ducks, or has no room to stand
        ("facing", "i1"),  # -1 left, 1 right
        ("on_ground", "?"),
        ("may_jump", "?"),  # on the ground, with the button released since the last jump
        ("jump_ticks", "i1"),  # the ticks for which holding the button still lifts him
        ("invulnerable_ticks", "i1"),
        ("entity_count", "i1"),
        ("spent", "u4", REMEMBERED_COLUMNS),  # bit `row` of item `column % 64`: that tile is `SPENT`
        ("entities", ENTITY, MAX_ENTITIES),  # the first `entity_count` are alive
    ],
    align=True,
)

State = Any
"""One `STATE` record, whose fields are attributes."""
Entity = Any
"""One `ENTITY` record."""
States = NDArray[np.void]


def as_bytes(states: States) -> NDArray[np.uint8]:
    """A view as (state, byte). NumPy copies and compares records a field at a time, which is far slower."""
    return states[:, None].view(np.uint8)


def time_limit_ticks(level: Level) -> int:
    """A minute, and half a second for each column."""
    return TICKS_PER_SECOND * (60 + level.columns // 2)


def initial_state(level: Level, cell: Cell | None = None) -> States:
    """An array of one state: a small Mario at rest in `cell`, or at the level's start."""
    cell = cell or level.start
    states = np.zeros(1, STATE)
    state = states[0]
    state["x"] = state["furthest_x"] = (cell.column + 0.5) * TILE_PX
    state["y"] = (cell.row + 1) * TILE_PX
    state["finish_x"] = level.finish_column * TILE_PX - HALF_WIDTH
    state["ticks_left"] = time_limit_ticks(level)
    state["woken_columns"] = max(cell.column - WAKE_COLUMNS, 0)
    state["rows"] = level.rows
    state["height"] = SMALL_HEIGHT
    state["facing"] = 1
    state["on_ground"] = state["may_jump"] = level.footing[cell]
    return states
