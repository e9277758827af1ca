"""A state of sprites as the numbers that a network reads. Motion comes from a slot's earlier frames."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deceiver.agents.compiled import compiled
from deceiver.agents.sprites.layout import (
    ACTION_AT,
    AGE,
    AREA,
    COLOUR,
    COLUMNS,
    FAR_AT,
    FINE,
    FULL,
    HEIGHT,
    LEFT,
    NEAR_AT,
    OLDEST,
    RIGHT,
    SLOTS,
    SPRITE_SHAPE,
    STILL,
    WIDTH,
    Numbers,
    X,
    Y,
)  # fmt: skip

Floats = NDArray[np.float32]
Indices = NDArray[np.int64]

_ALONE, _PLACE = 21, 12
SPRITE_FEATURES, PLAYER_FEATURES, LAST_ACTIONS = _ALONE + 31, _ALONE + _PLACE, 3
NEAR_FEATURES = FAR_AT - NEAR_AT
FAR_FEATURES = (SPRITE_SHAPE[0] * COLUMNS - FAR_AT) // 2
MAP_FEATURES = NEAR_FEATURES + FAR_FEATURES

_TURN = 768  # quarters of a pixel in the longest wave
_WAVE = np.sin(np.arange(_TURN) * 2 * np.pi / _TURN).astype(np.float32)
# Small shares count for more, since a pellet or a ladder is small.
_SHARES = np.array(
    [
        np.sign(share) * np.sqrt(min(1, abs(share) / FULL))
        for share in np.arange(256).astype(np.int8).tolist()
    ],
    np.float32,
)
# Any two colours of the far map are likely to get numbers well apart.
_CODES = (np.where(np.arange(256) % 3, 1, -1) * (0.4 + 0.6 * (np.arange(256) * 0.618 % 1))).astype(np.float32)
# At the near map's strength, the far one lets a network memorise its games.
_STRENGTHS = np.array([0.5, 0.12], np.float32).repeat([NEAR_FEATURES, FAR_FEATURES])


class Features(NamedTuple):
    sprites: Floats  # (sprite, feature), of all the states in turn, but for their players
    colours: Indices
    starts: Indices  # (state + 1,): where each one's sprites are
    player: Floats  # (state, feature), and then the last actions
    maps: Floats  # (state, near and far)


@compiled
def _squash(value: float) -> float:
    single = np.float32(value)
    return single / np.sqrt(np.float32(1) + single * single)  # type: ignore[no-any-return]


@compiled
def _waves(quarters: int, cycles: int, out: Floats, at: int) -> None:
    out[at] = _WAVE[quarters * cycles % _TURN]
    out[at + 1] = _WAVE[(quarters * cycles + _TURN // 4) % _TURN]


@compiled
def _change(state: Numbers, slot: int, column: int, back: int) -> int:
    """In the step that ended `back` frames ago, if the slot held this sprite then."""
    if state[3, slot, AGE] <= back + 1:
        return 0
    return state[3 - back, slot, column] - state[2 - back, slot, column]  # type: ignore[no-any-return]


@compiled
def _alone(state: Numbers, slot: int, out: Floats) -> None:
    """What a sprite is and does, whoever is near."""
    for axis in range(2):
        speed = _change(state, slot, X + axis, 0) / FINE
        out[axis], out[2 + axis] = _squash(speed / 2), _squash(speed / 8)
        out[4 + axis] = _squash(_change(state, slot, X + axis, 1) / (5 * FINE))
    for edge in range(4):
        out[6 + edge] = _squash(state[3, slot, LEFT + edge] / (10 * FINE))
        out[10 + edge] = _squash(_change(state, slot, LEFT + edge, 0) / (4 * FINE))
    now = state[3, slot]
    out[14], out[15] = _squash(np.sqrt(max(0, now[AREA])) / 12), _squash(_change(state, slot, AREA, 0) / 32)
    out[16], out[17] = 2 * now[X] / (FINE * WIDTH) - 1, 2 * now[Y] / (FINE * HEIGHT) - 1
    out[18], out[19], out[20] = now[AGE] <= 1, now[AGE] / OLDEST / 2, _squash(now[STILL] / 16)


@compiled
def _beside_player(state: Numbers, slot: int, out: Floats) -> None:
    now, player = state[3, slot], state[3, 0]
    for axis in range(2):
        at, quarters = _ALONE + 15 * axis, now[X + axis] - player[X + axis]
        apart, beside = quarters / FINE, (now[Y - axis] - player[Y - axis]) / FINE
        out[at], out[at + 1], out[at + 2] = _squash(apart / 4), _squash(apart / 16), _squash(apart / 64)
        _waves(quarters, 8, out, at + 3)
        _waves(quarters, 3, out, at + 5)
        edges = (
            now[LEFT + 2 * axis] + player[RIGHT + 2 * axis],
            now[RIGHT + 2 * axis] + player[LEFT + 2 * axis],
        )
        gap = max(quarters - edges[0], -quarters - edges[1]) / FINE
        out[at + 7], out[at + 8] = _squash(abs(apart) / 16), _squash(gap / 6)
        # If it goes straight on: how soon it will be level with the player, and by how much it will miss.
        closing, drift = _change(state, slot, X + axis, 0) / FINE, _change(state, slot, Y - axis, 0) / FINE
        steps = -apart / closing if apart * closing < 0 else 1e6
        near, miss = 1 / (1 + steps / 16), beside + drift * min(steps, 32)
        out[at + 9], out[at + 10] = 1 / (1 + steps / 4), near * _squash(abs(miss) / 12)
        out[at + 11], out[at + 12] = near * _squash(miss / 6), near * _squash(miss / 24)
        # And if the player goes on for a moment too, since it cannot stop at once.
        ahead = apart + 1.5 * (closing - _change(state, 0, X + axis, 0) / FINE)
        miss -= min(steps, 1.5) * _change(state, 0, Y - axis, 0) / FINE
        out[at + 13], out[at + 14] = _squash(ahead / 8), near * _squash(miss / 10)
    out[_ALONE + 30] = 1


@compiled
def _features(
    states: Numbers, switches: Floats, usual: Floats
) -> tuple[Floats, Indices, Indices, Floats, Floats]:
    starts = np.zeros(len(states) + 1, np.int64)
    for row in range(len(states)):
        starts[row + 1] = starts[row]
        for slot in range(1, SLOTS):
            starts[row + 1] += states[row, 3, slot, AGE] > 0
    sprites, colours = np.empty((starts[-1], SPRITE_FEATURES), np.float32), np.empty(starts[-1], np.int64)
    player = np.zeros((len(states), PLAYER_FEATURES + LAST_ACTIONS * switches.shape[1]), np.float32)
    maps = np.empty((len(states), MAP_FEATURES), np.float32)
    flat = states.reshape(len(states), 4, SPRITE_SHAPE[0] * COLUMNS)
    for row in range(len(states)):
        state, sprite, own = states[row], starts[row], player[row]
        for slot in range(1, SLOTS):
            if state[3, slot, AGE] > 0:
                _alone(state, slot, sprites[sprite])
                _beside_player(state, slot, sprites[sprite])
                colours[sprite] = state[3, slot, COLOUR] & 127
                sprite += 1
        _alone(state, 0, own)
        for wave in range(6):
            _waves(state[3, 0, X + wave % 2], (8, 3, 1)[wave // 2], own, _ALONE + 2 * wave)
        for place in range(_ALONE, PLAYER_FEATURES):
            own[place] /= 2
        for back in range(LAST_ACTIONS):
            closed = switches[flat[row, 3 - back, ACTION_AT] % len(switches)]
            for switch in range(len(closed)):
                own[PLAYER_FEATURES + back * len(closed) + switch] = closed[switch] / (1 + back)
        near, far, out = flat[row, 3, NEAR_AT:FAR_AT], flat[row, 3, FAR_AT:], maps[row]
        for cell in range(NEAR_FEATURES):
            out[cell] = _SHARES[np.uint8(near[cell])]
        for cell in range(FAR_FEATURES):
            share, colour = np.uint8(far[cell]), np.uint8(far[FAR_FEATURES + cell])
            out[NEAR_FEATURES + cell] = _SHARES[share] * _CODES[colour]
        for cell in range(MAP_FEATURES):
            out[cell] = out[cell] * _STRENGTHS[cell] - usual[cell]
    return sprites, colours, starts, player, maps


def features_of(states: Numbers, switches: Floats, usual: Floats) -> Features:
    return Features(*_features(np.ascontiguousarray(states), switches, usual))
