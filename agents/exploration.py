"""Weighted random moves, and greedy moves with a bonus for what has seldom been tried."""

from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate
from random import Random

import numpy as np

from deceiver.agents.tabular import UNKNOWN


class Explorer:
    """A state is a row of a `StateIndex`. `prior` holds each action's weight among random moves."""

    def __init__(self, capacity: int, prior: Sequence[float], bonus: float) -> None:
        self.prior, self.bonus = prior, bonus
        self._cumulative = list(accumulate(prior))
        self.visits = np.zeros((capacity + 1, len(prior)), np.uint32)

    def count(self, state: int, action: int) -> None:
        if state != UNKNOWN:
            self.visits[state, action] += 1

    def with_bonus(self, state: int, values: Sequence[float]) -> list[float]:
        visits = self.visits[state].tolist()
        return [value + self.bonus / (count + 1) for value, count in zip(values, visits, strict=True)]

    def choose(self, values: Sequence[float], epsilon: float, rng: Random, state: int | None = None) -> int:
        """With `state`, a greedy move adds its bonus.

        The prior also breaks ties, so a state never seen gets a random move and not the first one.
        """
        if rng.random() < epsilon:
            return self._random_move(rng)
        if state is not None:
            values = self.with_bonus(state, values)
        best = max(values)
        if (ties := values.count(best)) == 1:
            return values.index(best)
        if ties == len(values):
            return self._random_move(rng)
        tied = [action for action, value in enumerate(values) if value == best]
        return rng.choices(tied, [self.prior[action] for action in tied])[0]

    def _random_move(self, rng: Random) -> int:
        return bisect(self._cumulative, rng.random() * self._cumulative[-1])
