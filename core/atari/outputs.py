"""What an Atari run's stages leave in its folder. Reading any of it imports no torch."""

import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from deceiver.core.atari.config import SIGNS
from deceiver.core.errors import JobError
from deceiver.core.runs.files import load_tree
from deceiver.core.runs.folder import RunFolder

Clips = NDArray[np.uint8]  # (clip, frame, height, width)
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]


class RealClips(NamedTuple):
    """The distinct rewarded clips that collection found."""

    clips: Clips
    signs: Integers  # of the reward: 1 or -1
    actions: Integers
    terminal: Flags
    held_out: Flags  # never shown to a generator
    background: NDArray[np.uint8]
    steps: int  # played to find them

    def training(self, sign: int) -> Integers:
        return np.flatnonzero((self.signs == sign) & ~self.held_out)


class Tradeoff(NamedTuple):
    """What a threshold does to held-out play. The last two are of what it keeps, if anything."""

    threshold: float
    kept: float
    accuracy: float | None
    confirmed: float | None


class HeldOut(NamedTuple):
    """The predictor on play that it never saw, a row a step."""

    probabilities: NDArray[np.float32]  # (step, action)
    actions: Integers  # the true ones
    confirmed: Flags  # the emulator gave the same frame and reward for the label as for the true action

    def at(self, threshold: float) -> Tradeoff:
        kept = self.probabilities.max(axis=1) >= threshold
        if not kept.any():
            return Tradeoff(threshold, 0.0, None, None)
        right = self.probabilities.argmax(axis=1) == self.actions
        return Tradeoff(
            threshold, float(kept.mean()), float(right[kept].mean()), float(self.confirmed[kept].mean())
        )

    def curve(self) -> list[Tradeoff]:
        """The paper's Figure 6."""
        return [self.at(percent / 100) for percent in range(0, 100, 5)]

    def confusion(self) -> Integers:
        """Counts by (true action, label)."""
        counts = np.zeros((self.probabilities.shape[1],) * 2, np.int64)
        np.add.at(counts, (self.actions, self.probabilities.argmax(axis=1)), 1)
        return counts


class Samples(NamedTuple):
    """Generated clips, kept or not. A clip takes its likeliest action."""

    clips: Clips
    signs: Integers
    probabilities: NDArray[np.float32]  # (clip, action)
    nearest: Integers  # the index in `RealClips` of the closest training clip of the same sign

    @property
    def actions(self) -> Integers:
        return np.asarray(self.probabilities.argmax(axis=1))

    @property
    def confidence(self) -> NDArray[np.float32]:
        return np.asarray(self.probabilities.max(axis=1))

    def threshold(self, setting: float | Literal["auto"]) -> float:
        """`auto` is the highest threshold that keeps at least half of each sign."""
        if setting != "auto":
            return setting
        by_sign = (self.confidence[self.signs == sign] for sign in np.unique(self.signs))
        return float(min(np.quantile(confidence, 0.5, method="lower") for confidence in by_sign))

    def kept(self, threshold: float) -> Flags:
        return self.confidence >= threshold


class Figures(Struct, frozen=True):
    density: float
    coverage: float
    memorised: float


class GeneratorQuality(Struct, frozen=True):
    training_clips: int
    held_out_clips: int
    generated: Figures
    held_out: Figures | None


class GeneratorReport(Struct, frozen=True):
    """Written last, so it marks the generators' work as whole."""

    key: str  # of the settings that the work depends on
    seconds: float
    samples_crc32: int
    quality: dict[str, GeneratorQuality]  # by sign's name


REPORT = "generators/report.json"


@dataclass(frozen=True)
class Outputs:
    """Each reader returns None until its stage has written something."""

    run: RunFolder

    @property
    def directory(self) -> Path:
        return self.run.path / "generators"

    @property
    def agent_path(self) -> Path:
        return self.run.path / "agent.safetensors"

    @property
    def clips_path(self) -> Path:
        return self.directory / "samples.npy"

    @property
    def report_path(self) -> Path:
        return self.run.path / REPORT

    def path(self, name: str) -> Path:
        return self.directory / f"{name.replace(' ', '-')}.safetensors"

    def read(self, name: str) -> dict[str, Any] | None:
        return load_tree(self.path(name)) if self.path(name).exists() else None

    def real(self) -> RealClips | None:
        tree = self.read("real")
        return RealClips(**tree) if tree else None

    def held_out(self) -> HeldOut | None:
        tree = self.read("held-out")
        return HeldOut(**tree) if tree else None

    def samples(self) -> Samples | None:
        """The clips stay on disk until they are looked at."""
        if not (labels := self.read("labels")):
            return None
        try:
            clips = np.load(self.clips_path, mmap_mode="r")
        except (OSError, ValueError, EOFError) as error:
            raise JobError(f"{self.clips_path} is damaged: {error}.", "Restore it from a copy.") from None
        return Samples(clips[: len(labels["signs"])], **labels)

    def verified_samples(self) -> Samples:
        """All the samples, read through once to check them."""
        samples, report = self.samples(), self.report()
        if not samples or not report or zlib.crc32(samples.clips.data) != report.samples_crc32:
            raise JobError(
                f"{self.clips_path} is damaged: its checksum does not match.", "Restore it from a copy."
            )
        return samples

    def previews(self) -> dict[str, Clips]:
        """The latest few samples of each model under training: `shared`, `positive` and `negative`."""
        trees = {name: self.read(f"preview {name}") for name in ("shared", *SIGNS.values())}
        return {name: tree["clips"] for name, tree in trees.items() if tree}

    def report(self) -> GeneratorReport | None:
        return self.run.read_json(REPORT, GeneratorReport) if self.report_path.exists() else None
