"""Exact Q-learning, and the bounded index of states that its table and the visit counts share."""

from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

UNKNOWN = 0  # the row of every state that is not in the index; tables keep it at zero
_KEY_BYTES = 16


class StateIndex:
    """Numbers states from 1 as they come, up to `capacity`. A state is kept as its 128-bit digest."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._rows: dict[bytes, int] = {}

    def __len__(self) -> int:
        return len(self._rows)

    def row(self, state: bytes, *, add: bool) -> int:
        key = blake2b(state, digest_size=_KEY_BYTES).digest()
        if add and len(self._rows) < self.capacity:
            return self._rows.setdefault(key, len(self._rows) + 1)
        return self._rows.get(key, UNKNOWN)

    def digests(self) -> NDArray[np.uint8]:
        """(state, byte), in the order of their rows."""
        return np.frombuffer(b"".join(self._rows), np.uint8).reshape(-1, _KEY_BYTES)

    def restore(self, digests: NDArray[np.uint8]) -> None:
        self._rows = {key.tobytes(): row for row, key in enumerate(digests, 1)}


class ExactQ:
    """A state is a row of a `StateIndex`. Rows that are not yet in use take no memory."""

    def __init__(self, capacity: int, actions: int, *, learning_rate: float, discount: float) -> None:
        self.weights = np.zeros((capacity + 1, actions))
        self.learning_rate, self.discount = learning_rate, discount

    def values(self, state: int) -> list[float]:
        values: list[float] = self.weights[state].tolist()
        return values

    def begin(self) -> None:
        """Nothing carries over from one episode to the next."""

    def learn(self, state: int, action: int, reward: float, following: tuple[int, int] | None) -> None:
        """Q(s, a) += α (r + γ max Q(s', ·) − Q(s, a)). `following` is (s', a'), or None at the end."""
        if state != UNKNOWN:
            target = reward + (self.discount * max(self.values(following[0])) if following else 0.0)
            self.weights[state, action] += self.learning_rate * (target - self.weights[state, action])
