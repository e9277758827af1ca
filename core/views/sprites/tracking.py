"""Follow sprites from step to step, find the player among them, and give the ones that matter a slot."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from deceiver.agents.compiled import compiled
from deceiver.agents.sprites import layout
from deceiver.agents.sprites.layout import FINE, OLDEST, SLOTS, Numbers
from deceiver.core.views.sprites import cutting
from deceiver.core.views.sprites.cutting import BAND, Table

Tracks = NDArray[np.float32]

COLOUR, AREA, X, Y, LEFT, RIGHT, TOP, BOTTOM, OWN = range(9)  # as they were cut, but X and Y are means
DX, DY = 9, 10
SLID = 11  # it moved in this step, and did not only change its shape
MOVER = 12  # it has moved, or sprites like it usually do
STILL, AGE, SLOT = 13, 14, 15  # SLOT is -1 without one
OBEYS = 16  # how well its recent moves agree with the actions
BORN = 17  # the first of four: its edges when it appeared
HABIT = BORN + 4  # of its kind in its rows
FLICKERS = HABIT + 1  # the step's last frame did not show it
COLUMNS = FLICKERS + 1
MOVES, RARE, RESTS, READOUT = 1, 0, -1, -2  # the last is for rows in which nothing moves, as the score's

_FURTHEST = 32.0  # the greatest cost of a match
_STILL_REACH, _MOST_STILL, _MOST_ALIKE = 48, 6, 8
SIZES, _SPECK, _LARGE = 3, 12, 280  # the areas that part the sizes


@compiled
def kind_of(colour: Any, area: Any) -> Any:
    """Sprites are classed by their colour and one of three sizes."""
    return SIZES * colour + (area > _SPECK) + (area > _LARGE)


@compiled
def _slid(first: float, second: float, least: float) -> bool:
    """Both of two opposite edges went the same way."""
    return min(first, second) >= least or max(first, second) <= -least


@compiled
def _cost(now: Tracks, before: Tracks, kin: NDArray[np.bool_]) -> float:
    across, down = now[X] - before[X], now[Y] - before[Y]
    resting, onward = abs(across) + abs(down), abs(across - before[DX]) + abs(down - before[DY])
    cost = min(resting + 1, onward)
    if cost >= _FURTHEST:
        return _FURTHEST
    if now[COLOUR] != before[COLOUR]:
        cost = cost + 6 if kin[int(now[COLOUR]), int(before[COLOUR])] else 2 * cost + 16
    return float(cost + 2 * abs(np.sqrt(now[AREA]) - np.sqrt(before[AREA])))


@compiled
def _inherit(now: Tracks, before: Tracks, push: NDArray[np.float32]) -> None:
    now[DX], now[DY] = now[X] - before[X], now[Y] - before[Y]
    across = _slid(now[LEFT] - before[LEFT], now[RIGHT] - before[RIGHT], 1)
    down = _slid(now[TOP] - before[TOP], now[BOTTOM] - before[BOTTOM], 1)
    for column in range(AGE, HABIT):
        now[column] = before[column]
    strayed = _slid(now[LEFT] - now[BORN], now[RIGHT] - now[BORN + 1], 3) or _slid(
        now[TOP] - now[BORN + 2], now[BOTTOM] - now[BORN + 3], 3
    )
    now[SLID] = across or down
    if now[HABIT] < RARE:  # such as a digit, which may seem to move once
        now[MOVER] = now[SLID] and before[SLID]
    elif before[MOVER] or strayed or (now[SLID] and now[AREA] == before[AREA]):
        now[MOVER] = 1
    now[STILL] = 0 if now[SLID] else min(before[STILL] + 1, OLDEST)
    agreement = across * np.sign(now[DX]) * push[0] + down * np.sign(now[DY]) * push[1]
    now[OBEYS] = 0.95 * before[OBEYS] + agreement


@compiled
def follow(
    sprites: Table,
    before: Tracks,
    kin: NDArray[np.bool_],
    habits: NDArray[np.int8],
    push: NDArray[np.float32],
) -> Tracks:
    """A sprite goes on from a track if each is the other's nearest. `push` is the action's way."""
    now = np.zeros((len(sprites), COLUMNS), np.float32)
    costs = np.empty((len(now), len(before)), np.float32)
    for one in range(len(now)):
        track = now[one]
        for column in range(OWN + 1):
            track[column] = sprites[one, column]
        track[X] = sprites[one, cutting.SUM_X] / track[AREA]
        track[Y] = sprites[one, cutting.SUM_Y] / track[AREA]
        track[FLICKERS] = sprites[one, cutting.BACK] > 0
        track[HABIT] = habits[kind_of(int(track[COLOUR]), track[AREA]), int(track[Y]) // BAND]
        track[SLOT], track[MOVER] = -1, track[HABIT] == MOVES
        for edge in range(4):
            track[BORN + edge] = track[LEFT + edge]
        for other in range(len(before)):
            apart = abs(track[Y] - before[other, Y]) + abs(track[X] - before[other, X]) > 2 * _FURTHEST
            costs[one, other] = _FURTHEST if apart else _cost(track, before[other], kin)
    for _ in range(3):
        for one in range(len(now)):
            best, least = -1, _FURTHEST
            for other in range(len(before)):
                if costs[one, other] < least:
                    best, least = other, costs[one, other]
            for rival in range(len(now) if best >= 0 else 0):
                best = -1 if best < 0 or costs[rival, best] < least else best
            if best >= 0:
                _inherit(now[one], before[best], push)
                costs[one, :] = _FURTHEST
                costs[:, best] = _FURTHEST
    return now


@compiled
def find_player(tracks: Tracks, last: Numbers, looks: Tracks, visits: NDArray[np.bool_]) -> int:
    """The track that is most like one of the player's `looks`, or -1. `last` is its slot of before."""
    best, least = -1, 1000.0
    for pair in range(len(tracks) * len(looks)):
        one, usual = pair // len(looks), looks[pair % len(looks)]
        track = tracks[one]
        distance = abs(track[X] - last[layout.X] / FINE) + abs(track[Y] - last[layout.Y] / FINE)
        goes_on, size = track[SLOT] == 0, np.sqrt(track[AREA] / usual[AREA])
        own, at_home = np.sqrt(track[OWN] / max(usual[OWN], 1)), visits[int(track[Y]) // BAND]
        if 0.45 <= own <= 2 and (
            goes_on or distance < 16 or (track[MOVER] and (at_home or track[OBEYS] > 3))
        ):
            cost = min(distance, 30) + 40 * abs(np.log(size)) + 60 * (not at_home) - 10 * goes_on
            cost += 15 * abs(np.log(own)) + 45 * track[FLICKERS]
        elif 0.6 <= size <= 1.7 and (goes_on or (track[OBEYS] > 8 and at_home)):
            cost = 300.0  # some players change their colour
        else:
            continue
        cost += track[STILL] / 3 - 5 * track[OBEYS]
        if cost < least:
            best, least = one, cost
    return best


@compiled
def _describe(track: Tracks, row: Numbers) -> None:
    x, y = int(FINE * track[X] + 0.5), int(FINE * track[Y] + 0.5)
    row[layout.AGE], row[layout.COLOUR], row[layout.X], row[layout.Y] = track[AGE], track[COLOUR], x, y
    row[layout.LEFT], row[layout.RIGHT] = x - FINE * track[LEFT], FINE * track[RIGHT] - x
    row[layout.TOP], row[layout.BOTTOM] = y - FINE * track[TOP], FINE * track[BOTTOM] - y
    row[layout.AREA], row[layout.STILL] = min(track[AREA], 2**14), track[STILL]


@compiled
def fill_slots(tracks: Tracks, player: int, visits: NDArray[np.bool_], slots: Numbers) -> None:
    """With the player, moving sprites and a few still ones, nearest first. It holds the last player."""
    ranks, chosen = np.full(len(tracks), np.inf), np.zeros(len(tracks), np.bool_)
    x, y = slots[0, layout.X] / FINE, slots[0, layout.Y] / FINE
    if player >= 0:
        goes_on = tracks[player, SLOT] == 0 or abs(tracks[player, X] - x) + abs(tracks[player, Y] - y) < 16
        x, y, chosen[player] = tracks[player, X], tracks[player, Y], True
        tracks[player, SLOT], tracks[player, AGE] = 0, slots[0, layout.AGE] * goes_on
    for one in range(len(tracks)):
        distance = np.sqrt((tracks[one, X] - x) ** 2 + (tracks[one, Y] - y) ** 2)
        on_the_way = visits[int(tracks[one, Y]) // BAND] and tracks[one, AREA] > _SPECK
        near = distance < _STILL_REACH and tracks[one, HABIT] != READOUT
        if one != player and (tracks[one, MOVER] or near or on_the_way):
            ranks[one] = distance + 80 * (not tracks[one, MOVER]) - 8 * (tracks[one, SLOT] > 0)
    # So that stars or road markings leave room, each colour has a limit, as do specks and still sprites.
    counts, taken, room = np.zeros(layout.COLOURS + 2, np.int64), np.zeros(SLOTS, np.bool_), SLOTS - 1
    for _ in range(len(ranks)):
        one = int(ranks.argmin())
        if not room or ranks[one] == np.inf:
            break
        group = (
            -1 if not tracks[one, MOVER] else -2 if tracks[one, AREA] <= _SPECK else int(tracks[one, COLOUR])
        )
        counts[group] += 1
        chosen[one], ranks[one] = counts[group] <= (_MOST_STILL if group == -1 else _MOST_ALIKE), np.inf
        room -= chosen[one]
    for one in range(len(tracks)):
        if not chosen[one] or (tracks[one, SLOT] == 0 and one != player):
            tracks[one, SLOT], tracks[one, AGE] = -1, 0
        elif tracks[one, SLOT] >= 0:
            taken[int(tracks[one, SLOT])] = True
    slots[0, layout.AGE], free = 0, 1
    for one in range(len(tracks)):
        if chosen[one]:
            if tracks[one, SLOT] < 0:
                while taken[free]:
                    free += 1
                tracks[one, SLOT], taken[free] = free, True
            tracks[one, AGE] = min(tracks[one, AGE] + 1, OLDEST)
            _describe(tracks[one], slots[int(tracks[one, SLOT])])
