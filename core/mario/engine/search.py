"""Best-first search over the real game, for a list of actions that finishes a level.

A state tries one action each time that it is the best, so open ground costs one try a step. Every try
makes its tile less attractive, which backs the search out of pits and dead ends. Two states that look
alike at the column's `Resolution` count as one, and that is what lets the search come to an end.
"""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deceiver.core.mario.engine.compiled import kernel, rule
from deceiver.core.mario.engine.terrain import cell_of
from deceiver.core.mario.engine.tick import JUMP, tick
from deceiver.core.mario.levels.tiles import MAX_ROWS, TILE_PX, Tiles
from deceiver.core.mario.state import ACTION_BUTTONS, STATE, Kind, State, States, Status

MAX_OPEN_STATES = 200_000  # 170 MB
HORIZON_PX = 300 * TILE_PX  # no other route is sought further than this behind the furthest footing
LOOKAHEAD_TICKS = 4.0  # a state is as good as the place where its speed takes it in this time
TRY_PENALTY_PX = 1.5
RETRY_PENALTY_PX = 3.0
TOP_SPEED_FROM = 8.0  # above this, small differences of speed decide whether a long jump lands

# The order in which the nine actions are tried, without and with a jump under way.
ORDER = np.array([[6, 7, 8, 2, 3, 4, 5, 0, 1], [7, 6, 8, 3, 2, 5, 4, 1, 0]], np.int64)
STRAIGHT_UP = 8


class Resolution(IntEnum):
    """Flags for one column. With none, states differ by Mario's rough place, speed and size."""

    EXACT = 1  # a choice at every tick, and a finer grid
    TIMING = 2  # states also differ by the time, so he can wait for a plant or a bullet
    TERRAIN = 4  # states also differ by the last brick broken or block revealed


class Outcome(IntEnum):
    FOUND = 0
    EXHAUSTED = 1
    OUT_OF_BUDGET = 2


NODE = np.dtype([("parent", "i4"), ("action", "i1"), ("ticks", "i1")], align=True)
ENTRY = np.dtype([("priority", "f8"), ("slot", "i4"), ("node", "i4"), ("tried", "i8")], align=True)


class Memory(NamedTuple):
    nodes: NDArray[np.void]  # how each state was reached; the first is the start
    seen: NDArray[np.int64]  # a hash set of keys, in which 0 is an empty place
    heap: NDArray[np.void]  # the states that have actions left to try; past them, the free slots
    states: States  # by slot
    tries: NDArray[np.int32]  # by (column, row)

    @classmethod
    def allocate(cls, budget: int, columns: int) -> "Memory":
        slots = min(budget, MAX_OPEN_STATES) + 2
        return cls(
            np.empty(budget + 1, NODE),
            np.zeros(1 << (3 * budget // 2 + 2).bit_length(), np.int64),
            np.empty(slots, ENTRY),
            np.empty(slots, STATE),
            np.zeros((columns, MAX_ROWS), np.int32),
        )


@kernel
def search(
    course: Tiles, start: States, resolutions: NDArray[np.uint8], memory: Memory
) -> tuple[int, int, int]:
    """Returns an `Outcome`, the number of nodes, and the node that finished or else stood furthest."""
    nodes, seen, heap, states, tries = memory
    states[0] = start[0]
    heap[0].priority, heap[0].slot, heap[0].node, heap[0].tried = 0.0, 0, 0, 0
    size = slots = count = 1
    best, best_x = 0, start[0].x
    while size:
        if size == len(heap) or states[heap[0].slot].x < best_x - HORIZON_PX:
            size = _drop_behind(heap, size, states, best_x - HORIZON_PX)
            if not size:
                break
        if count == len(nodes) or size == len(heap):
            return Outcome.OUT_OF_BUDGET.value, count, best
        if size == slots:
            heap[size].slot = slots
            slots += 1
        parent, child = states[heap[0].slot], states[heap[size].slot]
        action = ORDER[1 if parent.jump_ticks else 0, heap[0].tried]
        ticks = 1 if resolutions[_column(course, parent)] & Resolution.EXACT.value else 3
        is_new = False
        # In a free fall the jump button changes nothing.
        if (
            parent.on_ground
            or parent.jump_ticks
            or action == STRAIGHT_UP
            or not ACTION_BUTTONS[action] & JUMP
        ):
            states[heap[size].slot] = parent
            for _ in range(ticks):
                tick(course, child, ACTION_BUTTONS[action])
            nodes[count].parent, nodes[count].action = heap[0].node, action
            nodes[count].ticks = child.tick - parent.tick
            if child.status == Status.FINISHED:
                return Outcome.FOUND.value, count + 1, count
            if child.status == Status.PLAYING:
                is_new = _add(seen, _key(child, resolutions[_column(course, child)]))

        heap[0].tried += 1
        heap[0].priority = _priority(course, parent, tries) + RETRY_PENALTY_PX * heap[0].tried
        is_spent = heap[0].tried == ORDER.shape[1]
        if is_new:
            heap[size].priority, heap[size].node, heap[size].tried = _priority(course, child, tries), count, 0
            if child.on_ground and child.x > best_x:
                best, best_x = count, child.x
            count += 1
        if is_spent:
            if not is_new:
                size -= 1
            _swap(heap, 0, size)
        _sift_down(heap, size)
        if is_new and not is_spent:
            _sift_up(heap, size)
            size += 1
    return Outcome.EXHAUSTED.value, count, best


@rule
def _column(course: Tiles, state: State) -> int:
    return min(cell_of(state.x), len(course) - 1)


@rule
def _priority(course: Tiles, state: State, tries: NDArray[np.int32]) -> float:
    """The lowest goes first. Counts a try on the state's tile."""
    cell = _column(course, state), min(max(cell_of(state.y - 1), 0), MAX_ROWS - 1)
    tries[cell] += 1
    return float(TRY_PENALTY_PX * tries[cell] - state.x - LOOKAHEAD_TICKS * state.vx)


@rule
def _key(state: State, resolution: int) -> int:
    if resolution & Resolution.EXACT.value:
        x, vy = state.x / 4, state.vy / 2
        vx = state.vx / 1.5 + max(state.vx - TOP_SPEED_FROM, 0.0) * 2
    else:
        x, vx, vy = state.x / 8, state.vx / 3, state.vy / 6
    lift = state.jump_ticks > 0
    key = math.floor(x) * 256 + math.floor(state.y / 8) % 256
    key = (key * 64 + math.floor(vx + 32.5)) * 32 + math.floor(vy + 16.5)
    mushroom = 0
    for index in range(state.entity_count):
        mushroom |= state.entities[index].kind == Kind.MUSHROOM
    key = key * 64 + lift + 2 * state.on_ground + 4 * state.may_jump + 8 * state.big + 16 * mushroom + 32
    key = key * 16 + (state.tick // 9 % 11 if resolution & Resolution.TIMING.value else 0)
    return int(key * 65536 + (state.reshaped % 65521 if resolution & Resolution.TERRAIN.value else 0))


@rule
def _add(seen: NDArray[np.int64], key: int) -> bool:
    """Whether the key is new."""
    mixed = (key ^ key >> 29) * 0x5851F42D4C957F2D
    place = (mixed >> 32) & (len(seen) - 1)
    while seen[place] != key:
        if seen[place] == 0:
            seen[place] = key
            return True
        place = (place + 1) & (len(seen) - 1)
    return False


@rule
def _drop_behind(heap: NDArray[np.void], size: int, states: States, x: float) -> int:
    """Free the slots of the states to the left of `x`. Returns the heap's new size."""
    kept = 0
    for index in range(size):
        if states[heap[index].slot].x >= x:
            _swap(heap, kept, index)
            _sift_up(heap, kept)
            kept += 1
    return kept


@rule
def _swap(heap: NDArray[np.void], first: int, second: int) -> None:
    a, b = heap[first], heap[second]
    a.priority, b.priority = b.priority, a.priority
    a.slot, b.slot = b.slot, a.slot
    a.node, b.node = b.node, a.node
    a.tried, b.tried = b.tried, a.tried


@rule
def _sift_down(heap: NDArray[np.void], size: int) -> None:
    index = 0
    while 2 * index + 1 < size:
        child = 2 * index + 1
        if child + 1 < size and heap[child + 1].priority < heap[child].priority:
            child += 1
        if heap[index].priority <= heap[child].priority:
            return
        _swap(heap, index, child)
        index = child


@rule
def _sift_up(heap: NDArray[np.void], index: int) -> None:
    while index and heap[index].priority < heap[(index - 1) // 2].priority:
        _swap(heap, index, (index - 1) // 2)
        index = (index - 1) // 2
