"""One go at a level for somebody to watch, in which an agent and a player can take turns."""

from collections import deque
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deceiver.core.mario.engine.observe import FEATURES, VIEW_COLUMNS, VIEW_ROWS, observe, view_corner
from deceiver.core.mario.game import Agent, Game
from deceiver.core.mario.levels.level import Cell
from deceiver.core.mario.stall import Stall
from deceiver.core.mario.state import ACTION_BUTTONS, Status

AHEAD_TICKS = 40


class Move(NamedTuple):
    """An action, and where it leaves Mario."""

    action: int
    x: float
    y: float
    values: tuple[float, ...]  # of every action, if the agent has any


class Attempt:
    """The agent plays a copy of the game a little ahead, so `moves` holds what it is about to do."""

    def __init__(self, game: Game, agent: Agent | None = None) -> None:
        self.game = game
        self.buttons = 0  # of the last tick
        self.moves: deque[Move] = deque()
        self.hand_to(agent)

    def hand_to(self, agent: Agent | None) -> None:
        """None is the player."""
        self.agent, self._ahead, self._stall = agent, self.game.copy(), Stall(self.game)
        self.moves.clear()
        self._look_ahead()

    @property
    def stuck(self) -> bool:
        """The agent has gone no further for ten seconds."""
        return self.agent is not None and not self.game.over and self._stall.stuck

    @property
    def over(self) -> bool:
        return self.game.over or self.stuck

    def step(self, buttons: int = 0) -> None:
        """One tick. `buttons` are the player's, and count for nothing while an agent plays."""
        if self.over:
            return
        self.buttons = int(ACTION_BUTTONS[self.moves.popleft().action]) if self.agent else buttons
        self.game.step(self.buttons)
        self._stall.ticks()
        self._look_ahead()

    @property
    def restart_cell(self) -> Cell | None:
        """The checkpoint, if Mario has passed it and has not finished."""
        game = self.game
        return game.level.checkpoint if game.passed_checkpoint and game.status != Status.FINISHED else None

    def _look_ahead(self) -> None:
        while self.agent and len(self.moves) < AHEAD_TICKS and not self._ahead.over:
            action = self.agent(self._ahead)
            self._ahead.act(action)
            values = tuple(getattr(self.agent, "values", ()))
            self.moves.append(Move(action, self._ahead.state.x, self._ahead.state.y, values))


def sight(game: Game) -> tuple[Cell, NDArray[np.uint8]]:
    """The grid of the rich observation, as `Seen` codes, and the level's cell at its top left."""
    grids = np.empty((1, VIEW_ROWS, VIEW_COLUMNS), np.uint8)
    observe(game.level.course[None], game.states, grids, np.empty((1, len(FEATURES)), np.float32))
    return Cell(*view_corner(game.state)), grids[0]
