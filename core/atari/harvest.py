"""The rewarded clips that the generators learn from."""

import hashlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deceiver.agents.replay import STACK, Frames
from deceiver.core.atari.config import FRAME_SHAPE, CollectSettings
from deceiver.core.atari.outputs import RealClips

# A reward counts if it is at least this share of the largest of its sign. That passes over the small
# payment or penalty that many environments give at every step.
NOTABLE_SHARE = 0.5


class Harvest:
    """The newest distinct clips that end in a notable reward of one sign, in a ring."""

    _COLUMNS = ("actions", "rewards", "terminal")

    def __init__(self, wanted: int, steps: int) -> None:
        self.clips = np.zeros((wanted, STACK + steps, *FRAME_SHAPE), np.uint8)
        self.actions = np.zeros(wanted, np.int64)
        self.rewards = np.zeros((wanted, steps), np.float32)
        self.terminal = np.zeros(wanted, np.bool_)
        self.written, self.largest = 0, 0.0
        self._digests: dict[bytes, None] = {}  # oldest first

    def notable(self, reward: float) -> bool:
        self.largest = max(self.largest, abs(reward))
        return abs(reward) >= NOTABLE_SHARE * self.largest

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
        """Of the clips whose reward is still notable, counted from the first clip ever added."""
        held = self._held()
        return held.compress(np.abs(self.rewards[held % len(self.clips), -1]) >= NOTABLE_SHARE * self.largest)

    def state(self) -> dict[str, Any]:
        """Everything but `clips`, which are large enough for the caller to store piecemeal."""
        return {name: getattr(self, name) for name in ("written", "largest", *self._COLUMNS)}

    def restore(self, state: dict[str, Any]) -> None:
        self.written, self.largest = state["written"], state["largest"]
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
