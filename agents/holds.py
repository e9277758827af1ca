"""Random actions that are held for some steps: εz-greedy, of Dabney, Ostrovski and Barreto (2021)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


class Holds:
    """One lasts n steps with a chance that falls as 1 / n², so a few go a long way."""

    def __init__(self, actions: int, longest: int) -> None:
        self._actions, self._longest = actions, longest
        self._held: dict[int, list[int]] = {}  # by game: an action, and the steps that it has left

    def over(self, greedy: NDArray[np.int64], epsilon: float, rng: np.random.Generator) -> NDArray[np.int64]:
        """Each game's action. One that holds none starts to with the chance `epsilon`."""
        for game in np.flatnonzero(rng.random(len(greedy)) < epsilon).tolist():
            if game not in self._held:
                self._held[game] = [int(rng.integers(self._actions)), min(int(rng.zipf(2)), self._longest)]
        for game in self._held.keys() & range(len(greedy)):
            greedy[game], left = self._held.pop(game)
            if left > 1:
                self._held[game] = [int(greedy[game]), left - 1]
        return greedy

    def state_dict(self) -> dict[int, Any]:
        return dict(self._held)

    def load_state_dict(self, state: dict[int, Any]) -> None:
        self._held = dict(state)
