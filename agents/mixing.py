"""The synthetic buffer, and batches that mix it with the replay (the paper's Algorithm 2)."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from deceiver.agents.replay import STACK, Batch, Frames


class ClipBuffer(NamedTuple):
    """Clips of 4 + n frames, of which those at `kept` are drawn. Filtering thus copies no frames."""

    clips: NDArray[Any]  # frames, or numbers that stand for them
    actions: NDArray[np.int64]
    returns: NDArray[np.float32]
    discounts: NDArray[np.float32]
    kept: NDArray[np.int64]

    @classmethod
    def of(
        cls,
        clips: Frames,
        actions: NDArray[np.int64],
        rewards: NDArray[np.float32],
        terminal: NDArray[np.bool_],
        *,
        kept: NDArray[np.int64],
        gamma: float,
    ) -> "ClipBuffer":
        """`rewards` is (clip, step)."""
        steps = rewards.shape[1]
        returns, discounts = rewards @ gamma ** np.arange(steps), np.where(terminal, 0, gamma**steps)
        return cls(clips, actions, returns.astype(np.float32), discounts.astype(np.float32), kept)

    def draw(self, count: int, rng: np.random.Generator) -> Batch:
        return self.batch(self.kept[rng.integers(len(self.kept), size=count)])

    def batch(self, chosen: NDArray[np.int64]) -> Batch:
        return Batch(
            self.clips[chosen, :STACK],
            self.actions[chosen],
            self.returns[chosen],
            self.discounts[chosen],
            self.clips[chosen, -STACK:],
        )


def synthetic_count(update: int, batch_size: int, weight: float) -> int:
    """How many samples of update number `update` are synthetic.

    A tenth of 32 is not whole, so the fractions carry over: 3, 3, 3, 3, 4 and so on.
    """
    share = batch_size * weight
    return min(batch_size, math.floor((update + 1) * share) - math.floor(update * share))


def mixed(real: Batch, synthetic: Batch) -> Batch:
    """Real samples first. No network here depends on the order, so the paper's shuffle is left out."""
    return Batch(*(np.concatenate([getattr(real, name), getattr(synthetic, name)]) for name in Batch._fields))
