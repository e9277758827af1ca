"""Q(λ) and SARSA(λ) with action values that are linear in features."""

import numpy as np
from numpy.typing import NDArray

Features = NDArray[np.float64]
"""One state, as (action, feature)."""

_LARGEST_ERROR = 1e9


class Diverged(ArithmeticError):
    """The weights grow without bound."""


class LinearLearner:
    """Traces accumulate. Off policy they are cut before a move that is not greedy, as in Watkins's Q(λ)."""

    def __init__(
        self, features: int, *, learning_rate: float, discount: float, trace_decay: float, on_policy: bool
    ) -> None:
        self.weights, self._trace = np.zeros(features), np.zeros(features)
        self.learning_rate, self.discount = learning_rate, discount
        self.trace_decay, self.on_policy = trace_decay, on_policy

    def values(self, state: Features) -> list[float]:
        values: list[float] = state.dot(self.weights).tolist()
        return values

    def begin(self) -> None:
        self._trace[:] = 0

    def learn(
        self, state: Features, action: int, reward: float, following: tuple[Features, int] | None
    ) -> None:
        """e = γλe + f(s, a), then w += αδe. `following` is (s', a'), or None at the end."""
        active = state[action]
        error = reward - float(active.dot(self.weights))
        carries_on = False
        if following:
            values = self.values(following[0])
            target = values[following[1]] if self.on_policy else max(values)
            error += self.discount * target
            carries_on = values[following[1]] == target
        if not abs(error) < _LARGEST_ERROR:
            raise Diverged(f"the TD error reached {error:.3g}")
        self._trace += active
        self.weights += self.learning_rate * error * self._trace
        self._trace *= self.discount * self.trace_decay * carries_on
