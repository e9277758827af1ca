"""The rewarded clips that the generators learn from."""

import hashlib
import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deceiver.agents.replay import STACK, Frames
from deceiver.core.atari.config import FRAME_SHAPE, CollectSettings
from deceiver.core.atari.outputs import RealClips

_WAGE_SHARE, _FEWEST_STEPS, _SIZES_AN_OCTAVE = 0.4, 25, 16


class RewardSizes:
    """Tells the rewards of one sign that mark an event from a wage, which many games pay at most steps."""

    def __init__(self) -> None:
        self.steps, self.largest = 0, 0.0
        self.counts: Counter[int] = Counter()  # by size, on a logarithmic scale

    def see(self, size: float, terminal: bool) -> None:
        """Every step, with 0 where it has no reward of this sign. An episode's end pays no wage."""
        self.steps, self.largest = self.steps + 1, max(self.largest, size)
        if size and not terminal:
            self.counts[math.floor(math.log2(size) * _SIZES_AN_OCTAVE)] += 1

    def wage(self) -> float:
        """The median reward, if this sign is paid that often, and else 0."""
        paid = self.counts.total()
        if paid <= _WAGE_SHARE * max(self.steps, _FEWEST_STEPS):
            return 0.0
        sizes = sorted(self.counts)
        middle = bisect_left(list(accumulate(self.counts[size] for size in sizes)), paid / 2)
        return float(2 ** (sizes[middle] / _SIZES_AN_OCTAVE))

    def least_event(self) -> float:
        """Five wages, or as few as two in a game whose largest reward is not much more."""
        wage = self.wage()
        return max(2 * wage, min(5 * wage, self.largest / 2))


class Harvest:
    """The newest distinct clips that end in an event of one sign, in a ring."""

    _COLUMNS = ("actions", "rewards", "terminal")

    def __init__(self, wanted: int, steps: int) -> None:
        self.clips = np.zeros((wanted, STACK + steps, *FRAME_SHAPE), np.uint8)
        self.actions = np.zeros(wanted, np.int64)
        self.rewards = np.zeros((wanted, steps), np.float32)
        self.terminal = np.zeros(wanted, np.bool_)
        self.written, self.sizes = 0, RewardSizes()
        self._digests: dict[bytes, None] = {}  # oldest first

    def add(self, clip: Frames, action: int, rewards: NDArray[np.float32], terminal: bool) -> None:
        digest = _digest(clip)
        if digest not in self._digests:
            slot = self.written % len(self.clips)
            self.clips[slot], self.actions[slot] = clip, action
            self.rewards[slot], self.terminal[slot] = rewards, terminal
            self._digests[digest] = None
            if len(self._digests) > len(self.clips):
                del self._digests[next(iter(self._digests))]
            self.written += 1

    def _held(self) -> NDArray[np.int64]:
        return np.arange(max(0, self.written - len(self.clips)), self.written)

    def numbers(self) -> NDArray[np.int64]:
        """Of the clips whose reward still counts as an event, counted from the first clip ever added."""
        held = self._held()
        return held.compress(np.abs(self.rewards[held % len(self.clips), -1]) >= self.sizes.least_event())

    def state(self) -> dict[str, Any]:
        """Everything but `clips`, which are large enough for the caller to store piecemeal."""
        return vars(self.sizes) | {name: getattr(self, name) for name in ("written", *self._COLUMNS)}

    def restore(self, state: dict[str, Any]) -> None:
        self.written, self.sizes.largest = state["written"], state["largest"]
        # Format 1 did not count rewards.
        self.sizes.steps, self.sizes.counts = state.get("steps", 0), Counter(state.get("counts", {}))
        for name in self._COLUMNS:
            getattr(self, name)[:] = state[name]
        self._digests = dict.fromkeys(_digest(self.clips[slot]) for slot in self._held() % len(self.clips))


def _digest(clip: Frames) -> bytes:
    return hashlib.sha256(clip.data).digest()


def median_frame(frames: Frames) -> Frames:
    return np.asarray(np.median(frames, axis=0), np.uint8)


def real_clips(
    harvests: Mapping[int, Harvest], collect: CollectSettings, background: Frames, steps: int
) -> RealClips:
    """A clip's number decides whether it is held out, so that stays the same from round to round."""
    chosen = {sign: harvest.numbers() for sign, harvest in harvests.items()}
    numbers = np.concatenate(list(chosen.values()))
    clips, actions, rewards, terminal = (
        np.concatenate([getattr(harvests[sign], name)[own % collect.wanted] for sign, own in chosen.items()])
        for name in ("clips", "actions", "rewards", "terminal")
    )
    signs = np.repeat(list(chosen), [len(own) for own in chosen.values()])
    held_out = (
        numbers + 1
    ) * collect.held_out // collect.wanted > numbers * collect.held_out // collect.wanted
    return RealClips(clips, signs, actions, rewards, terminal, held_out, background, steps)
