"""One game of Mario, for Python code that plays or draws it.

game = Game(read_level("level.txt"))
while not game.over:
    game.step(Button.RIGHT | Button.SPRINT)
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from deceiver.core.mario.engine.tick import press, read_tiles
from deceiver.core.mario.levels.level import Cell, Level
from deceiver.core.mario.levels.tiles import IS_WALKER, TILE_PX, Tile, Tiles
from deceiver.core.mario.state import ACTION_BUTTONS, STATE, State, States, Status, as_bytes, initial_state

_HELD = list(ACTION_BUTTONS[:, None])  # each action as a list of one tick


class Game:
    def __init__(self, level: Level, *, start: Cell | None = None, states: States | None = None) -> None:
        """Begin at the level's start, at the cell `start`, or in `states`, an array of one state."""
        self.level = level
        self.states = initial_state(level, start) if states is None else states

    @cached_property
    def state(self) -> State:
        """The live record that `core.mario.state` describes: `game.state.x`, `game.state.score`."""
        return self.states.view(np.recarray)[0]

    def step(self, buttons: int) -> None:
        """Play one tick with these `Button`s held. Does nothing once the game is over."""
        press(self.level.course, self.states, np.array([buttons], np.int64))

    def act(self, actions: int | Sequence[int] | NDArray[np.integer[Any]]) -> None:
        """Play one of the nine actions for a tick, or a list of them for a tick each."""
        held = _HELD[actions] if isinstance(actions, int) else ACTION_BUTTONS[np.array(actions, int, ndmin=1)]
        press(self.level.course, self.states, held)

    def copy(self) -> "Game":
        return Game(self.level, states=as_bytes(self.states)[0].copy().view(STATE))

    @property
    def status(self) -> Status:
        return Status(self.states["status"].item())

    @property
    def over(self) -> bool:
        return bool(self.states["status"].item())

    @property
    def progress(self) -> float:
        """How much of the way from start to finish Mario has covered at his furthest, from 0 to 1."""
        if self.status == Status.FINISHED:
            return 1.0
        start_x = (self.level.start.column + 0.5) * TILE_PX
        covered, way = (self.states[field].item() - start_x for field in ("furthest_x", "finish_x"))
        return float(min(covered / way, 1.0))

    @property
    def passed_checkpoint(self) -> bool:
        checkpoint = self.level.checkpoint
        return checkpoint is not None and self.states["furthest_x"].item() >= checkpoint.column * TILE_PX

    @property
    def entities(self) -> np.recarray[Any, Any]:
        """The living `ENTITY` records."""
        return self.states["entities"][0, : self.state.entity_count].view(np.recarray)

    def tiles(self, first_column: int = 0, columns: int | None = None) -> Tiles:
        """The tiles as they now stand, as (row, column), without the cells in which enemies start."""
        tiles = np.empty((self.level.rows, self.level.columns if columns is None else columns), np.uint8)
        read_tiles(self.level.course, self.states, first_column, tiles)
        tiles[IS_WALKER[tiles]] = Tile.EMPTY
        return tiles


class Agent(Protocol):
    def __call__(self, game: Game, /) -> int:
        """One of the nine actions, for the next tick. The agent leaves `game` as it is."""


def play(game: Game, agent: Agent) -> Game:
    """Let the agent play until the game is over, which the timer ensures."""
    while not game.over:
        game.act(agent(game))
    return game
