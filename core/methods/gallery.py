"""A run's clips as sets to browse, filter and sort, even while it trains. Imports no torch."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from deceiver.agents.replay import STACK
from deceiver.core.errors import InputError
from deceiver.core.methods.clips.outputs import Clips, Flags, Integers, Outputs, RealClips, Samples
from deceiver.core.methods.config import RunConfig
from deceiver.core.methods.inspection import MODELS, Inspection, read_preview
from deceiver.core.methods.registry import collects
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.kinds import TRAINING_KIND

Source = Literal["synthetic", "previews", "real", "fresh"]
Verdict = Literal["all", "kept", "rejected"]
Order = Literal["number", "confidence", "action", "reward"]
SOURCES: tuple[Source, ...] = get_args(Source)

STATE_FRAMES = STACK  # a clip's first ones; then comes its action, and the next state is as many last ones
VISIBLE_LEVELS = 16  # two greys that are closer than this count as the same
_BRIGHTNESS = np.array([3, 6, 1], np.int16)  # of red, green and blue, roughly


@dataclass(frozen=True, eq=False)
class Gallery:
    """What is not known of these clips is None. A sign of 0 marks the model that both signs share."""

    clips: Clips  # as the agent has them. The run's artist draws those that are on show.
    signs: Integers
    actions: Integers | None = None
    # (clip, action). Actions with the same effect pool theirs, so a row can add up to more than 1.
    probabilities: NDArray[np.float32] | None = None
    confidence: NDArray[np.float32] | None = None
    nearest: Integers | None = None
    held_out: Flags | None = None
    rewards: NDArray[np.float32] | None = None  # that end the clips
    damaged: Flags | None = None
    dropped: Flags | None = None  # for their damage, whatever the threshold

    @classmethod
    def of(
        cls, samples: Samples, rewards: NDArray[np.float32] | None = None, *, drop_damaged: bool = False
    ) -> "Gallery":
        return cls(
            samples.clips,
            samples.signs,
            samples.actions,
            samples.probabilities,
            samples.confidence,
            samples.nearest if (samples.nearest >= 0).all() else None,
            rewards=rewards,
            damaged=samples.damaged,
            dropped=samples.dropped(drop_damaged),
        )

    def __len__(self) -> int:
        return len(self.clips)

    @cached_property
    def sort_keys(self) -> dict[Order, NDArray[Any]]:
        """For each order that these clips can be put in. The surest and the best rewarded come first."""
        keys: dict[Order, NDArray[Any] | None] = {
            "number": np.arange(len(self)),
            "confidence": None if self.confidence is None else -self.confidence,
            "action": self.actions,
            "reward": -(self.signs if self.rewards is None else self.rewards),
        }
        return {order: key for order, key in keys.items() if key is not None}

    def reward_text(self, index: int) -> str:
        """Only the sign is known of a clip that has no nearest real one yet."""
        if self.rewards is None:
            return {1: "> 0", -1: "< 0", 0: "either"}[int(self.signs[index])]
        return f"{self.rewards[index]:+.6g}"

    @property
    def action_kind(self) -> str:
        return "predicted" if self.confidence is not None else "given" if self.held_out is None else "true"

    def kept(self, threshold: float) -> Flags | None:
        if self.confidence is None or self.dropped is None:
            return None
        return (self.confidence >= threshold) & ~self.dropped

    def is_damaged(self, index: int) -> bool:
        return self.damaged is not None and bool(self.damaged[index])

    def is_dropped(self, index: int) -> bool:
        return self.dropped is not None and bool(self.dropped[index])


@dataclass(frozen=True)
class Selection:
    """A filter or an order is ignored by a gallery that lacks what it needs."""

    sign: int | None = None
    action: int | None = None
    verdict: Verdict = "all"
    order: Order = "number"
    reverse: bool = False

    def indices(self, gallery: Gallery, threshold: float) -> Integers:
        chosen = np.ones(len(gallery), np.bool_)
        if self.sign is not None:
            chosen &= gallery.signs == self.sign
        if self.action is not None and gallery.actions is not None:
            chosen &= gallery.actions == self.action
        if self.verdict != "all" and (kept := gallery.kept(threshold)) is not None:
            chosen &= kept == (self.verdict == "kept")
        indices = np.flatnonzero(chosen)
        if (keys := gallery.sort_keys.get(self.order)) is not None:
            indices = indices[np.argsort(keys[indices], kind="stable")]
        return indices[::-1] if self.reverse else indices


def change(before: Clips, after: Clips, *, in_colour: bool = False) -> NDArray[np.int16]:
    """How much brighter each pixel has become, or 0 where the eye would not tell.

    A colour changes by as much as any of its channels, so that one of the same brightness shows too.
    """
    difference = after.astype(np.int16) - before
    if in_colour:
        red, green, blue = np.moveaxis(np.abs(difference), -1, 0)
        largest = np.maximum(np.maximum(red, green), blue)
        difference = np.where(difference @ _BRIGHTNESS < 0, -largest, largest)
    return np.where(np.abs(difference) >= VISIBLE_LEVELS, difference, 0)


def has_clips(run: RunFolder) -> bool:
    """Whether the run has collected clips, or is on its way to."""
    if run.manifest().kind != TRAINING_KIND:
        return False
    return Outputs(run).path("real").exists() or (
        run.state().status == "running" and collects(run.config(RunConfig).method)
    )


class RunGalleries(Inspection):
    """An inspection that reads the previews and the real clips too, and has each source as a gallery."""

    def __init__(self, run: RunFolder) -> None:
        if (kind := run.manifest().kind) != TRAINING_KIND:
            raise InputError(f"{run.name} is a {kind} run, and only Atari runs have samples.")
        self.config = run.config(RunConfig)
        if not collects(self.config.method):
            raise InputError(
                f"{run.name} uses the method {self.config.method}, which makes no samples.",
                f"Start a run that does: deceiver run {self.config.game}",
            )
        self.galleries: dict[Source, Gallery] = {}
        self.real: RealClips | None = None
        super().__init__(run)

    def _read(self, changed: set[str]) -> None:
        real = self.outputs.real() if "real" in changed else self.real
        previews = [
            (clips, np.full(len(clips), sign))
            for model, sign in MODELS.items()
            if (clips := read_preview(self.run, model)) is not None
        ]
        some = [real.clips] if real else [clips for clips, _ in previews]
        artist = self.outputs.artist(some[0]) if some else None
        super()._read(changed)
        self.real, self.artist, self.galleries = real, artist or self.artist, {}
        if self.samples:
            gallery = Gallery.of(self.samples, self.rewards, drop_damaged=self.drop_damaged)
            given = self.samples.rewards is not None
            self.galleries["synthetic"] = (
                replace(gallery, probabilities=None, confidence=None) if given else gallery
            )
        if previews:
            self.galleries["previews"] = Gallery(*map(np.concatenate, zip(*previews, strict=True)))
        if real and len(real.signs):
            self.galleries["real"] = Gallery(
                real.clips, real.signs, real.actions, held_out=real.held_out, rewards=real.rewards[:, -1]
            )
