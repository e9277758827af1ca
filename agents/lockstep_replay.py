"""A replay for many games that step together."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from deceiver.agents.replay import Batch

Flags = NDArray[np.bool_]


class LockstepReplay:
    """A ring of rows, each one step of every game.

    A step is `terminal` when nothing follows it, and `cut` when its episode had a future that was not
    played. The state after a cut is not stored, so returns stop one step before it.
    """

    _COLUMNS = ("states", "actions", "rewards", "terminal", "cut")

    def __init__(self, rows: int, games: int, size: int) -> None:
        self.written = 0
        self.states = np.zeros((rows, games, size), np.int8)
        self.actions = np.zeros((rows, games), np.int64)
        self.rewards = np.zeros((rows, games), np.float32)
        self.terminal = np.zeros((rows, games), np.bool_)
        self.cut = np.zeros((rows, games), np.bool_)

    def add(self, states: Any, actions: Any, rewards: Any, terminal: Flags, cut: Flags) -> None:
        """`states` are those in which `actions` were taken."""
        for name, row in zip(self._COLUMNS, (states, actions, rewards, terminal, cut), strict=True):
            getattr(self, name)[self.written % len(self.states)] = row
        self.written += 1

    def sample(self, count: int, rng: np.random.Generator, *, n_step: int, gamma: float) -> Batch:
        """Uniform draws, less those that are cut. It takes more than `n_step` rows."""
        rows, games = self.actions.shape
        first = rng.integers(max(self.written - rows, 0), self.written - n_step, count)
        return self.batch(first, rng.integers(games, size=count), n_step=n_step, gamma=gamma)

    def batch(
        self, first: NDArray[np.int64], games: NDArray[np.int64], *, n_step: int, gamma: float
    ) -> Batch:
        """The transitions of `games` from the rows `first`, which count up for ever."""
        size, width = self.actions.size, self.actions.shape[1]
        places = (first * width + games) % size
        places = places[~self.cut.take(places)]
        chain = (places[:, None] + width * np.arange(n_step)) % size
        terminal = self.terminal.take(chain)
        counted = self.cut.take(chain).cumsum(axis=1) + terminal.cumsum(axis=1) - terminal == 0
        steps = counted.sum(axis=1)
        returns = (self.rewards.take(chain) * counted) @ gamma ** np.arange(n_step)
        discounts = np.where((terminal & counted).any(axis=1), 0.0, gamma**steps)
        states: Any = self.states.reshape(size, -1)
        return Batch(
            states.take(places, axis=0),
            self.actions.take(places),
            returns.astype(np.float32),
            discounts.astype(np.float32),
            states.take((places + width * steps) % size, axis=0),
        )

    def state(self) -> dict[str, Any]:
        return {"written": self.written} | {n: getattr(self, n)[: self.written] for n in self._COLUMNS}

    def restore(self, state: dict[str, Any]) -> None:
        self.written = state["written"]
        for name in self._COLUMNS:
            getattr(self, name)[: self.written] = state[name]
