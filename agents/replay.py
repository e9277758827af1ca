"""A replay that stores each frame once and rebuilds stacks and n-step returns when it is read."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

STACK = 4

Frames = NDArray[Any]  # uint8 pictures, or float32 vectors
Ids = NDArray[np.int64]


class Batch(NamedTuple):
    """The target of a sample is `returns + discounts * max Q(next_states)`."""

    states: Frames  # (sample, STACK, *frame)
    actions: NDArray[np.int64]
    returns: NDArray[np.float32]
    discounts: NDArray[np.float32]  # 0 where the episode ends
    next_states: Frames


class Replay:
    """A ring of frames, each linked to the one before and after it in its own episode.

    A frame's id counts up for ever and its slot is `id % capacity`. The action, reward and terminal
    flag in a slot are those of the step that produced its frame. A frame links to itself at either
    end of its episode, so following links can never cross into another episode.
    """

    _COLUMNS = ("actions", "rewards", "terminal", "before", "after")

    def __init__(self, capacity: int, frame_shape: tuple[int, ...], dtype: DTypeLike = np.uint8) -> None:
        self.capacity = capacity
        self.written = 0
        self.frames: Frames = np.zeros((capacity, *frame_shape), dtype)
        self.actions = np.zeros(capacity, np.int64)
        self.rewards = np.zeros(capacity, np.float32)
        self.terminal = np.zeros(capacity, np.bool_)
        self.before = np.zeros(capacity, np.int64)
        self.after = np.zeros(capacity, np.int64)

    @property
    def oldest(self) -> int:
        return max(0, self.written - self.capacity)

    def begin(self, frame: Frames) -> int:
        """Store an episode's first frame and return its id."""
        return self.add(self.written, 0, 0.0, frame, terminal=False)

    def add(self, before: int, action: int, reward: float, frame: Frames, *, terminal: bool) -> int:
        """Store the frame that `action` led to from frame `before`, and return its id."""
        new = self.written
        slot = new % self.capacity
        self.frames[slot] = frame
        self.actions[slot], self.rewards[slot], self.terminal[slot] = action, reward, terminal
        self.before[slot] = before
        self.after[before % self.capacity] = self.after[slot] = new
        self.written += 1
        return new

    def history(self, ids: Ids, length: int = STACK) -> Ids:
        """(sample, length) ids that end at `ids`. An episode's first frame repeats to fill the start."""
        chain = np.empty((len(ids), length), np.int64)
        chain[:, -1] = ids
        for back in range(length - 2, -1, -1):
            chain[:, back] = self.before[chain[:, back + 1] % self.capacity]
        return chain

    def intact(self, chain: Ids) -> NDArray[np.bool_]:
        """Which rows of a `history` hold no overwritten frame."""
        return np.asarray(chain.min(axis=1) >= self.oldest)

    def gather(self, ids: Ids) -> Frames:
        return self.frames.take(ids % self.capacity, axis=0)

    def draw(self, count: int, rng: np.random.Generator) -> Ids:
        """The stacks of `count` uniformly drawn states from which a step was taken."""
        stacks = np.empty((0, STACK), np.int64)
        while len(stacks) < count:
            ids = rng.integers(self.oldest, self.written, count + 8)
            chain = self.history(ids)
            usable = self.intact(chain) & (self.after[ids % self.capacity] != ids)
            stacks = np.concatenate([stacks, chain[usable]])
        return stacks[:count]

    def extend(self, stacks: Ids, steps: int) -> Ids:
        """`stacks` with the next `steps` frames. The last frame repeats where there are fewer."""
        chain = np.empty((len(stacks), STACK + steps), np.int64)
        chain[:, :STACK] = stacks
        for ahead in range(STACK, STACK + steps):
            chain[:, ahead] = self.after[chain[:, ahead - 1] % self.capacity]
        return chain

    def batch(
        self, stacks: Ids, *, n_step: int | Ids, gamma: float, gather: Callable[[Ids], Any] | None = None
    ) -> Batch:
        """Transitions from `stacks`, shorter than `n_step` where the episode or the replay ends first.

        `n_step` may differ by sample. `gather` gives what stands for the frames, if not themselves.
        """
        gather = gather or self.gather
        ahead = np.arange(np.max(n_step, initial=1))
        chain = self.extend(stacks, len(ahead))
        moved = (chain[:, STACK:] != chain[:, STACK - 1 : -1]) & (ahead < np.reshape(n_step, (-1, 1)))
        steps = moved.sum(axis=1)
        slots = chain[:, STACK:] % self.capacity
        returns = (self.rewards[slots] * moved) @ gamma**ahead
        next_stacks = chain[np.arange(len(chain))[:, None], steps[:, None] + np.arange(STACK)]
        discounts = np.where(self.terminal[next_stacks[:, -1] % self.capacity], 0.0, gamma**steps)
        return Batch(
            gather(stacks),
            self.actions[slots[:, 0]],
            returns.astype(np.float32),
            discounts.astype(np.float32),
            gather(next_stacks),
        )

    def state(self) -> dict[str, Any]:
        """Everything but `frames`, which are large enough for the caller to store piecemeal."""
        return {"written": self.written} | {name: getattr(self, name) for name in self._COLUMNS}

    def restore(self, state: dict[str, Any]) -> None:
        self.written = state["written"]
        for name in self._COLUMNS:
            getattr(self, name)[:] = state[name]
