"""A run's clips as sets to browse, filter and sort, even while it trains. Imports no torch."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from deceiver.core.atari.config import SIGNS, AtariConfig
from deceiver.core.atari.outputs import Clips, Flags, HeldOut, Integers, Outputs, RealClips, Samples
from deceiver.core.errors import InputError
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.listing import Stamp, stamp

Source = Literal["synthetic", "previews", "real", "fresh"]
Verdict = Literal["all", "kept", "rejected"]
Order = Literal["number", "confidence", "action", "reward"]
SOURCES: tuple[Source, ...] = get_args(Source)

VISIBLE_LEVELS = 16  # two greys that are closer than this count as the same


@dataclass(frozen=True, eq=False)
class Gallery:
    """What is not known of these clips is None. A sign of 0 marks the model that both signs share."""

    clips: Clips
    signs: Integers
    actions: Integers | None = None
    probabilities: NDArray[np.float32] | None = None
    confidence: NDArray[np.float32] | None = None
    nearest: Integers | None = None
    held_out: Flags | None = None

    @classmethod
    def of(cls, samples: Samples) -> "Gallery":
        return cls(**samples._asdict(), actions=samples.actions, confidence=samples.confidence)

    def __len__(self) -> int:
        return len(self.clips)

    @cached_property
    def sort_keys(self) -> dict[Order, NDArray[Any]]:
        """For each order that these clips can be put in. The surest and the positive come first."""
        keys: dict[Order, NDArray[Any] | None] = {
            "number": np.arange(len(self)),
            "confidence": None if self.confidence is None else -self.confidence,
            "action": self.actions,
            "reward": -self.signs,
        }
        return {order: key for order, key in keys.items() if key is not None}

    def kept(self, threshold: float) -> Flags | None:
        return None if self.confidence is None else self.confidence >= threshold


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


def change(before: Clips, after: Clips) -> NDArray[np.int16]:
    """How much brighter each pixel has become, or 0 where the eye would not tell."""
    difference = after.astype(np.int16) - before
    return np.where(np.abs(difference) >= VISIBLE_LEVELS, difference, 0)


def has_clips(run: RunFolder) -> bool:
    """Whether the run has collected clips, or is on its way to."""
    if run.manifest().kind != "atari":
        return False
    return Outputs(run).path("real").exists() or (
        run.state().status == "running" and run.config(AtariConfig).collects
    )


class RunGalleries:
    """Everything that a run has to show so far. `refresh` catches up with it."""

    def __init__(self, run: RunFolder) -> None:
        if (kind := run.manifest().kind) != "atari":
            raise InputError(f"{run.name} is a {kind} run, and only Atari runs have samples.")
        self.run, self.outputs, self.config = run, Outputs(run), run.config(AtariConfig)
        if not self.config.collects:
            raise InputError(
                f"{run.name} uses the method {self.config.method}, which makes no samples.",
                f"Start a run that does: deceiver run {self.config.game}",
            )
        self.galleries: dict[Source, Gallery] = {}
        self.real: RealClips | None = None
        self.held_out: HeldOut | None = None
        self.threshold = 0.0  # the run's own, as a number
        self.state = run.state()
        self._samples: Samples | None = None
        self._versions: dict[str, Stamp] = {}
        self.refresh()

    @property
    def action_names(self) -> list[str]:
        return list(self.state.results.get("action_names", []))

    def action_called(self, name: str) -> int:
        if name.upper() not in self.action_names:
            raise InputError(
                f"{self.run.name} has no action called {name!r}.", f"It has: {', '.join(self.action_names)}."
            )
        return self.action_names.index(name.upper())

    def refresh(self) -> bool:
        """Read the files that have changed, and only those. True if there is anything new to show."""
        before, self.state = self.state, self.run.state()
        names = ["real", "held-out", "labels", *(f"preview {name}" for name in ("shared", *SIGNS.values()))]
        paths = {name: self.outputs.path(name) for name in names} | {"config": self.run.config_path}
        versions = {name: stamp(path) for name, path in paths.items()}
        if changed := {name for name in paths if versions[name] != self._versions.get(name)}:
            self._read(changed)
            self._versions = versions
        return bool(changed) or (before.status, before.current) != (self.state.status, self.state.current)

    def _read(self, changed: set[str]) -> None:
        """A damaged file raises before anything is replaced."""
        self.config, self.real, self.held_out, self._samples, previews = (
            self.run.config(AtariConfig),
            self.outputs.real() if "real" in changed else self.real,
            self.outputs.held_out() if "held-out" in changed else self.held_out,
            self.outputs.samples() if "labels" in changed else self._samples,
            self.outputs.previews(),
        )
        self.galleries = {}
        setting = self.config.synthetic.threshold
        self.threshold = 0.0 if setting == "auto" else setting
        if (samples := self._samples) and len(samples.signs):
            self.galleries["synthetic"] = Gallery.of(samples)
            self.threshold = samples.threshold(setting)
        if previews:
            sign_of = {name: sign for sign, name in SIGNS.items()}
            signs = [np.full(len(clips), sign_of.get(name, 0)) for name, clips in previews.items()]
            self.galleries["previews"] = Gallery(np.concatenate([*previews.values()]), np.concatenate(signs))
        if (real := self.real) and len(real.signs):
            self.galleries["real"] = Gallery(real.clips, real.signs, real.actions, held_out=real.held_out)
