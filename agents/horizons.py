"""For each sample, the number of steps whose return promises the most.

A long return carries a reward back quickly, but blames a sample for any blunder that follows it. So a
return ends before a blunder and goes on through a success, by the values that its states were last given.
Those only choose: the learner values the chosen state afresh.

That also hides bad luck, and where rewards are rare there is little else to learn from. So the rarer they
are, the more steps every return must have.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from deceiver.agents.compiled import compiled
from deceiver.agents.replay import Ids, Replay
from deceiver.agents.settings import AgentSettings

Floats = NDArray[np.float32]
_FEWEST_STEPS, _LEAST_SHARE = 2, 1 / 6  # the latter of the mean steps between rewards


@compiled
def _choose(
    ids: Ids,
    after: Ids,
    rewards: Floats,
    terminal: Any,
    values: Floats,
    least: int,
    most: int,
    gamma: float,
    scale: float,
) -> tuple[Ids, Ids]:
    steps, ends = np.empty_like(ids), np.empty_like(ids)
    for sample in range(len(ids)):
        slot, total, discount, best = ids[sample] % len(after), 0.0, 1.0, -np.inf
        for step in range(1, most + 1):
            slot = after[slot] % len(after)
            total, discount = total + discount * rewards[slot] / scale, discount * gamma
            promise = total if terminal[slot] else total + discount * values[slot]
            if step <= least or promise > best:
                steps[sample], ends[sample], best = step, slot, promise
            if after[slot] % len(after) == slot:
                break
    return steps, ends


class Horizons:
    def __init__(self, replay: Replay, settings: AgentSettings) -> None:
        self._replay, self._settings = replay, settings
        self.values = np.zeros(replay.capacity, np.float32)  # by slot, of the state that ends there

    def choose(self, ids: Ids, steps_a_reward: float, largest_reward: float) -> Ids:
        """The steps for the states that end at the frames `ids`."""
        replay, settings = self._replay, self._settings
        columns = replay.after, replay.rewards, replay.terminal, self.values
        least = max(_FEWEST_STEPS, round(steps_a_reward * _LEAST_SHARE))
        steps, ends = _choose(ids, *columns, least, settings.n_step, settings.gamma, largest_reward)
        self._slots = np.stack([ids % replay.capacity, ends])
        return steps

    def remember(self, values: Floats) -> None:
        """(2, sample): those of the states last chosen for, and of their next states. More may follow."""
        self.values[self._slots] = values[:, : self._slots.shape[1]]
