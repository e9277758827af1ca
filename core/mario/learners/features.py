"""The nine groups of features of Mahajan et al. 2022, section 4.2.2, read off the paper's observation.

A feature of the state alone adds the same to every action's value, and so could never change a move.
Each is therefore also multiplied by each feature of the action.
"""

import numpy as np
from numpy.typing import NDArray

from deceiver.core.mario.engine.observe import VIEW_COLUMNS, VIEW_COLUMNS_BEHIND, VIEW_ROWS, Seen, observe
from deceiver.core.mario.game import Game
from deceiver.core.mario.state import ACTION_BUTTONS, Button

_BUTTONS = {"sprint": Button.SPRINT, "jump": Button.JUMP, "forward": Button.RIGHT, "back": Button.LEFT}
STATE_FEATURES = (
    *("speed", "no movement"),
    *("wall ahead", "wall behind", "ceiling", "floor", "gap ahead"),
    *("enemy in view", "enemy stompable", "enemy ahead", "enemy behind"),
)
FEATURE_NAMES = tuple(
    " × ".join(filter(None, (state, action))) or "bias"
    for action in ("", *_BUTTONS)
    for state in ("", *STATE_FEATURES)
)
_OF_ACTIONS = np.array([[1, *(bool(held & b) for b in _BUTTONS.values())] for held in ACTION_BUTTONS], float)
_NO_FEATURES = np.empty((1, 0), np.float32)
_SOLID, _ENEMY, _MARIO = Seen.SOLID.value, Seen.ENEMY.value, Seen.MARIO.value
_STOMP_ROWS = 3


def paper_view(game: Game) -> bytes:
    """The paper's 13×16 observation, row after row."""
    grids = np.empty((1, VIEW_ROWS, VIEW_COLUMNS), np.uint8)
    observe(game.level.course[None], game.states, grids, _NO_FEATURES)
    return grids.tobytes()


def _nearness(cells: bytes, code: int) -> float:
    """1 / the distance in tiles to the first such cell, or 0 if there is none."""
    return 1 / distance if (distance := cells.find(code) + 1) else 0.0


def state_features(view: bytes, vx: float) -> list[float]:
    """`STATE_FEATURES`, each between -1 and 1."""
    at = view.index(_MARIO)
    row_start, below = at - VIEW_COLUMNS_BEHIND, at + VIEW_COLUMNS
    ahead, behind = view[at + 1 : row_start + VIEW_COLUMNS], view[row_start:at][::-1]
    gap = next((1 / d for d in range(1, len(ahead) + 1) if _SOLID not in view[at + d :: VIEW_COLUMNS]), 0.0)
    in_view = _ENEMY in view
    stompable = in_view and any(
        _ENEMY in view[under - 1 : under + 2]
        for under in range(below, below + _STOMP_ROWS * VIEW_COLUMNS, VIEW_COLUMNS)
    )
    return [
        vx / 10,
        vx == 0,
        _nearness(ahead, _SOLID),
        _nearness(behind, _SOLID),
        _nearness(view[at::-VIEW_COLUMNS][1:], _SOLID),
        _nearness(view[below::VIEW_COLUMNS], _SOLID),
        gap,
        in_view,
        stompable,
        _nearness(ahead, _ENEMY),
        _nearness(behind, _ENEMY),
    ]


def features(view: bytes, vx: float) -> NDArray[np.float64]:
    """`FEATURE_NAMES`, as (action, feature)."""
    state = np.array([1.0, *state_features(view, vx)])
    return np.asarray(_OF_ACTIONS[:, :, None] * state).reshape(len(_OF_ACTIONS), -1)
