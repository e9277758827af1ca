"""What an Atari run's stages leave in its folder. Reading any of it imports no torch."""

import zlib
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from deceiver.agents.sprites.layout import is_sprites
from deceiver.core.errors import damaged
from deceiver.core.methods.clips.settings import SIGNS
from deceiver.core.runs.files import load_tree
from deceiver.core.runs.folder import RunFolder
from deceiver.core.views.artist import Artist, sprite_artist
from deceiver.core.views.frames import is_vector, pictured

Clips = NDArray[Any]  # uint8 (clip, frame, height, width), or float32 (clip, frame, number)
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]


class RealClips(NamedTuple):
    """The distinct rewarded clips that collection found."""

    clips: Clips
    signs: Integers  # of the reward: 1 or -1
    actions: Integers  # taken between frames 3 and 4
    rewards: NDArray[np.float32]  # (clip, step), as the learner gets them
    terminal: Flags
    held_out: Flags  # never shown to a generator
    background: NDArray[Any]
    steps: int  # played to find them

    def training(self, sign: int) -> Integers:
        return np.flatnonzero((self.signs == sign) & ~self.held_out)

    def usable(self, fewest: int) -> dict[int, Integers]:
        """The training clips of each sign that has at least `fewest`."""
        return {sign: clips for sign in SIGNS if len(clips := self.training(sign)) >= fewest}


class Tradeoff(NamedTuple):
    """What a threshold does to held-out play. The last two are of what it keeps, if anything."""

    threshold: float
    kept: float
    accuracy: float | None
    confirmed: float | None


class RewardedLabels(NamedTuple):
    """The labels of the surer half of the held-out clips that end in a reward."""

    clips: int  # of which `kept` is half or more
    kept: int
    confirmed: float
    constant: float  # confirmed, had they all got the one action that does best on them


class HeldOut(NamedTuple):
    """The predictor on play that it never saw, a row a step."""

    probabilities: NDArray[np.float32]  # (step, action)
    actions: Integers  # the true ones
    confirmed: Flags  # the game gave the same frames and rewards for the label as for the true action
    rewarded: Flags  # the clip ends in a reward
    equivalent: Flags  # (step, action): would have been confirmed. Filled for rewarded clips only.
    played: Integers  # the steps spent on each row, so that their sum is counted

    def on_rewarded(self) -> RewardedLabels | None:
        if not self.rewarded.any():
            return None
        confidence = self.probabilities.max(axis=1)
        kept = self.rewarded & (confidence >= np.quantile(confidence[self.rewarded], 0.5, method="lower"))
        confirmed, constant = self.confirmed[kept].mean(), self.equivalent[kept].mean(axis=0).max()
        return RewardedLabels(int(self.rewarded.sum()), int(kept.sum()), float(confirmed), float(constant))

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
    # Samples from a file have their own.
    rewards: NDArray[np.float32] | None = None
    terminal: Flags | None = None
    damaged: Flags | None = None  # format 1 did not measure it

    @property
    def actions(self) -> Integers:
        return np.asarray(self.probabilities.argmax(axis=1))

    @property
    def confidence(self) -> NDArray[np.float32]:
        return np.asarray(self.probabilities.max(axis=1))

    def dropped(self, drop_damaged: bool) -> Flags:
        """Those that no threshold keeps. A file's samples are all used."""
        if drop_damaged and self.damaged is not None and self.rewards is None:
            return self.damaged
        return np.zeros(len(self.signs), np.bool_)

    def threshold(self, setting: float | Literal["auto"], *, drop_damaged: bool = False) -> float:
        """`auto` is the highest threshold that keeps at least half of what is not dropped of each sign."""
        if setting != "auto":
            return setting
        left = ~self.dropped(drop_damaged)
        by_sign = (self.confidence[left & (self.signs == sign)] for sign in np.unique(self.signs[left]))
        return float(min((np.quantile(part, 0.5, method="lower") for part in by_sign), default=0))

    def kept(self, setting: float | Literal["auto"], *, drop_damaged: bool = False) -> Flags:
        sure = self.confidence >= self.threshold(setting, drop_damaged=drop_damaged)
        return sure & ~self.dropped(drop_damaged)

    def labelled(
        self, real: RealClips, rows: Flags | slice = slice(None)
    ) -> tuple[Clips, Integers, NDArray[np.float32], Flags]:
        """Clips and actions, with the rewards and the ending of each one's nearest real clip."""
        if self.rewards is not None and self.terminal is not None:
            return self.clips[rows], self.actions[rows], self.rewards[rows], self.terminal[rows]
        like = self.nearest[rows]
        return self.clips[rows], self.actions[rows], real.rewards[like], real.terminal[like]


class Figures(Struct, frozen=True):
    density: float
    coverage: float
    memorised: float
    damaged: float | None = None  # a share, which format 1 did not measure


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


@dataclass(frozen=True)
class Outputs:
    """Of one round, or of the latest that has samples. A reader gives None until its stage has written."""

    run: RunFolder
    round: int | None = None

    @property
    def rounds_begun(self) -> int:
        return next(n for n in count(1) if not Outputs(self.run, n + 1).directory.exists())

    @property
    def number(self) -> int:
        if self.round:
            return self.round
        begun = self.rounds_begun
        return next((n for n in range(begun, 0, -1) if Outputs(self.run, n).path("labels").exists()), begun)

    @property
    def directory(self) -> Path:
        number = self.number
        return self.run.path / ("generators" if number == 1 else f"generators-{number}")

    @property
    def clips_path(self) -> Path:
        return self.directory / "samples.npy"

    @property
    def report_path(self) -> Path:
        return self.directory / "report.json"

    def path(self, name: str) -> Path:
        return self.directory / f"{name.replace(' ', '-')}.safetensors"

    def latest(self, name: str) -> Path | None:
        """The file called `name`, of this round or of the last before it that has one."""
        paths = (Outputs(self.run, number).path(name) for number in range(self.number, 0, -1))
        return next(filter(Path.exists, paths), None)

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
            raise damaged(self.clips_path, error) from None
        return Samples(clips[: len(labels["signs"])], **labels)

    def artist(self, frames: Clips) -> Artist:
        """For this run's frames, which are of the kind of these."""
        if is_sprites(frames):
            return sprite_artist(self.run)
        real = self.real() if is_vector(frames) else None
        return Artist(partial(pictured, background=real.background if real else None))

    def pictures(self, clips: Clips) -> Clips:
        """`clips` of this run, as people see them."""
        return self.artist(clips).pictures(clips)

    def verified_samples(self) -> Samples:
        """All the samples, read through once to check them."""
        samples, report = self.samples(), self.report()
        if not samples or not report or zlib.crc32(samples.clips.data) != report.samples_crc32:
            raise damaged(self.clips_path, "its checksum does not match")
        return samples

    def report(self) -> GeneratorReport | None:
        path = self.report_path
        return (
            self.run.read_json(str(path.relative_to(self.run.path)), GeneratorReport)
            if path.exists()
            else None
        )

    def write_report(self, report: GeneratorReport) -> None:
        self.run.write_json(str(self.report_path.relative_to(self.run.path)), report)
