"""Weighted random moves, and greedy moves with a bonus for what has seldom been tried."""

from collections.abc import Sequence
from random import Random

import numpy as np

from deceiver.agents.tabular import UNKNOWN


class Explorer:
    """A state is a row of a `StateIndex`. `prior` holds each action's weight among random moves."""

    def __init__(self, capacity: int, prior: Sequence[float], bonus: float) -> None:
        self.prior, self.bonus = prior, bonus
        self.visits = np.zeros((capacity + 1, len(prior)), np.uint32)

    def count(self, state: int, action: int) -> None:
        if state != UNKNOWN:
            self.visits[state, action] += 1

    def with_bonus(self, state: int, values: Sequence[float]) -> list[float]:
        visits = self.visits[state].tolist()
        return [value + self.bonus / (count + 1) for value, count in zip(values, visits, strict=True)]

    def choose(self, values: Sequence[float], epsilon: float, rng: Random) -> int:
        """The prior also breaks ties, so a state never seen gets a random move and not the first one."""
        if rng.random() < epsilon:
            return rng.choices(range(len(values)), self.prior)[0]
        best = max(values)
        if values.count(best) == 1:
            return values.index(best)
        tied = [action for action, value in enumerate(values) if value == best]
        return rng.choices(tied, [self.prior[action] for action in tied])[0]
