"""The rewarded clips that the generators learn from."""

import hashlib
import math
from bisect import bisect_left
from collections import Counter
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deceiver.agents.replay import STACK, Frames
from deceiver.core.methods.clips.outputs import RealClips
from deceiver.core.methods.clips.settings import SIGNS, CollectSettings
from deceiver.core.views.frames import FRAME_SHAPE, blank_frames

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

    def __init__(self, wanted: int, steps: int, shape: tuple[int, ...] = FRAME_SHAPE) -> None:
        self.clips = blank_frames((wanted, STACK + steps), shape)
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

    def held(self) -> NDArray[np.int64]:
        """Their numbers, counted from the first clip ever added."""
        return np.arange(max(0, self.written - len(self.clips)), self.written)

    def state(self) -> dict[str, Any]:
        """Everything but `clips`, which are large enough for the caller to store piecemeal."""
        return vars(self.sizes) | {name: getattr(self, name) for name in ("written", *self._COLUMNS)}

    def restore(self, state: dict[str, Any]) -> None:
        self.written, self.sizes.largest = state["written"], state["largest"]
        self.sizes.steps, self.sizes.counts = state["steps"], Counter(state["counts"])
        for name in self._COLUMNS:
            getattr(self, name)[:] = state[name]
        self._digests = dict.fromkeys(_digest(self.clips[slot]) for slot in self.held() % len(self.clips))


def _digest(clip: Frames) -> bytes:
    return hashlib.sha256(clip.data).digest()


class Harvests(dict[int, Harvest]):
    """By sign. In a game whose only reward is a wage, the event is an episode's end, which stops it."""

    def __init__(self, collect: CollectSettings, shape: tuple[int, ...], wanted: int | None = None) -> None:
        super().__init__(
            {sign: Harvest(wanted or collect.wanted, collect.clip_steps, shape) for sign in SIGNS}
        )
        self._collect = collect

    def see(self, reward: float, terminal: bool) -> None:
        for sign, harvest in self.items():
            harvest.sizes.see(max(0.0, sign * reward), terminal)

    def is_event(self, sign: int, rewards: Any, terminal: Any) -> Any:
        """Of steps, as numbers or as arrays."""
        sizes = (harvest.sizes for harvest in self.values())
        stops_a_wage = self[-sign].sizes.wage() and not self[sign].sizes.wage()
        if stops_a_wage and not any(0 < each.largest >= each.least_event() for each in sizes):
            return terminal
        return (sign * rewards > 0) & (sign * rewards >= self[sign].sizes.least_event())

    def signs_of(self, reward: float, terminal: bool) -> list[int]:
        return [sign for sign in self if self.is_event(sign, reward, terminal)] if reward or terminal else []

    def marks_event(self, reward: float, terminal: bool) -> bool:
        return bool(self.signs_of(reward, terminal))

    def numbers(self, sign: int) -> NDArray[np.int64]:
        """Of the clips that still count, by what is known of the rewards now."""
        harvest = self[sign]
        slots = (held := harvest.held()) % len(harvest.clips)
        return held.compress(self.is_event(sign, harvest.rewards[slots, -1], harvest.terminal[slots]))

    def real_clips(self, background: Frames, steps: int) -> RealClips:
        """A clip's number decides whether it is held out, so that stays the same from round to round."""
        chosen, wanted, kept_back = (
            {sign: self.numbers(sign) for sign in self},
            self._collect.wanted,
            self._collect.held_out,
        )
        numbers = np.concatenate(list(chosen.values()))
        clips, actions, rewards, terminal = (
            np.concatenate([getattr(self[sign], name)[own % wanted] for sign, own in chosen.items()])
            for name in ("clips", "actions", "rewards", "terminal")
        )
        signs = np.repeat(list(chosen), [len(own) for own in chosen.values()])
        held_out = (numbers + 1) * kept_back // wanted > numbers * kept_back // wanted
        return RealClips(clips, signs, actions, rewards, terminal, held_out, background, steps)
