"""Prove that a level can be finished, or say where it is blocked."""

import time
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from deceiver.core.errors import InputError, JobError
from deceiver.core.mario.engine.search import Memory, Outcome, Resolution, search
from deceiver.core.mario.engine.terrain import cell_of
from deceiver.core.mario.game import Game
from deceiver.core.mario.levels.level import MIN_COLUMNS, MIN_ROWS, Cell, Level
from deceiver.core.mario.levels.tiles import IS_SOLID
from deceiver.core.mario.state import ACTION_NAMES, Status

DEFAULT_BUDGET = 6_000_000
MAX_BUDGET = 50_000_000
FIRST_STATES_PER_COLUMN = 200
ZONE_BEFORE, ZONE_AFTER = 16, 14  # the columns around a blocked place that are searched more finely

Actions = NDArray[np.int8]


@dataclass(frozen=True)
class Solution:
    solved: bool | None
    """True once `actions` have finished a fresh game; False if no way was found; None if out of budget."""
    actions: Actions
    """One of the nine actions for each tick: to the finish, or to the furthest footing that was found."""
    end: Game
    """The game after `actions`."""
    states: int
    seconds: float

    @property
    def action_digits(self) -> str:
        """`actions` as files and reports hold them: one digit for each tick."""
        return "".join(map(str, self.actions.tolist()))

    @property
    def reached(self) -> Cell:
        return standing_cell(self.end)

    @property
    def obstacle(self) -> str:
        """What lies beyond the furthest footing, with columns counted from 1 as in an editor."""
        level, (row, column) = self.end.level, self.reached
        if self.solved:
            return ""
        if row >= 0 and column + 1 < level.columns and IS_SOLID[level.tiles[row, column + 1]]:
            return f"a wall at column {column + 2}"
        columns_on, rows = np.nonzero(level.footing[:, column + 1 :].T)
        if not rows.size:
            return f"no footing after column {column + 1}"
        width, rise = int(columns_on[0]), row - int(rows[columns_on == columns_on[0]][-1])
        if not width:
            return f"no way on from column {column + 1}"
        climb = f", and the far side is {rise} higher" if rise > 0 else ""
        return f"a gap of {width} from column {column + 2}{climb}"


def solve(level: Level | Game, *, budget: int = DEFAULT_BUDGET, thorough: bool = True) -> Solution:
    """Search from the level's start, or on from a game under way, through at most `budget` states.

    The search is rough at first. Where that finds no way, it is repeated with each finer `Resolution`
    around the blocked place, unless `thorough` is off.
    """
    if not 1 <= budget <= MAX_BUDGET:
        raise InputError(f"A budget of {budget:,} states is not possible.", f"Give 1 to {MAX_BUDGET:,}.")
    _load_engine()
    began = time.perf_counter()
    game = level if isinstance(level, Game) else Game(level)
    resolutions = np.zeros(game.level.columns, np.uint8)
    outcome, states, actions, end = _search(game, resolutions, budget)
    untried = list(Resolution) if thorough else []
    while outcome == Outcome.EXHAUSTED and untried:
        blocked = standing_cell(end).column
        finer = resolutions.copy()
        finer[max(blocked - ZONE_BEFORE, 0) : blocked + ZONE_AFTER] |= untried.pop(0).value
        outcome, used, new_actions, new_end = _search(game, finer, budget - states)
        states += used
        if outcome == Outcome.FOUND or standing_cell(new_end).column > blocked:
            resolutions, actions, end, untried = finer, new_actions, new_end, list(Resolution)
    if (outcome == Outcome.FOUND) != (end.status == Status.FINISHED):
        raise JobError(f"The search and its replay disagree about {game.level.name}.", "Please report this.")
    solved = None if outcome == Outcome.OUT_OF_BUDGET else outcome == Outcome.FOUND
    return Solution(solved, actions, end, states, time.perf_counter() - began)


def standing_cell(game: Game) -> Cell:
    """The cell of Mario's feet, or the one beside it if that is the ledge that holds him."""
    row, column = cell_of(game.state.y - 1), min(cell_of(game.state.x), game.level.columns - 1)
    footing = game.level.footing
    if 0 <= row < len(footing) and column and footing[row, column - 1] and not footing[row, column]:
        column -= 1
    return Cell(row, column)


@cache
def _load_engine() -> None:
    """Loading or compiling the engine is no part of the first level's `seconds`."""
    _search(Game(Level(np.zeros((MIN_ROWS, MIN_COLUMNS), np.uint8))), np.zeros(MIN_COLUMNS, np.uint8), 1)


def _search(game: Game, resolutions: NDArray[np.uint8], budget: int) -> tuple[Outcome, int, Actions, Game]:
    """One search, and the replay of its best actions on a copy of the game."""
    # Most levels yield at once, and clearing the memory for the whole budget takes longer than they do.
    room = FIRST_STATES_PER_COLUMN * game.level.columns
    while True:
        memory = Memory.allocate(min(room, budget), game.level.columns)
        outcome, count, node = search(game.level.course, game.states, resolutions, memory)
        if outcome != Outcome.OUT_OF_BUDGET or room >= budget or count <= room:
            break
        room *= 8
    parents, path = memory.nodes["parent"], []
    while node:
        path.append(node)
        node = parents[node]
    steps = memory.nodes[path[::-1]]
    actions = np.repeat(steps["action"], steps["ticks"])
    end = game.copy()
    end.act(actions)
    return Outcome(outcome), count - 1, actions, end


class SolverAgent:
    """Follows a solution, and searches again whenever the game is not where its plan left it."""

    def __init__(self, budget: int = 200_000) -> None:
        self._budget = budget
        self._plan: list[int] = []
        self._expected: Game | None = None

    def __call__(self, game: Game, /) -> int:
        expected = self._expected
        if (
            expected is None
            or expected.level is not game.level
            or expected.states.tobytes() != game.states.tobytes()
        ):
            self._plan = solve(game, budget=self._budget).actions[::-1].tolist()
            expected = self._expected = game.copy()
        action = self._plan.pop() if self._plan else ACTION_NAMES.index("jump")
        expected.act(action)
        return action
