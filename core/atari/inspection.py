"""An Atari run's samples and predictor, ready for trying thresholds on."""

from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from deceiver.core.atari.config import SIGNS
from deceiver.core.atari.gallery import Gallery, Selection
from deceiver.core.atari.gallery import Order as SortKey
from deceiver.core.atari.outputs import Clips, HeldOut, Integers, Outputs, Tradeoff
from deceiver.core.errors import JobError
from deceiver.core.runs.curves import Curve
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.listing import Entry, Stamp, stamp

Order = Literal["as generated", "most confident", "least confident"]


class Sample(NamedTuple):
    number: int
    clip: Clips
    reward: int
    probabilities: NDArray[np.float32]
    action: int
    confidence: np.float32


def inspected_files(run: RunFolder) -> tuple[Stamp, ...]:
    """Changes whenever an `Inspection` of `run` would."""
    outputs = Outputs(run)
    files = (outputs.path("held-out"), outputs.path("labels"), outputs.clips_path, outputs.report_path)
    return tuple(map(stamp, (*files, run.config_path)))


def preview_path(run: RunFolder, model: str) -> Path:
    return Outputs(run).path(f"preview {model}")


def read_preview(run: RunFolder, model: str) -> Clips | None:
    """One model's alone, so that a damaged file hides no other's."""
    tree = Outputs(run).read(f"preview {model}")
    if tree is not None and np.ndim(tree.get("clips", 0)) != 4:
        raise JobError(f"{preview_path(run, model)} holds no clips.")
    return tree["clips"] if tree else None


class Inspection:
    """A damaged file raises `DeceiverError`. Parts that the run has not yet written are None."""

    def __init__(self, entry: Entry) -> None:
        self._entry, self._files, outputs = entry, inspected_files(entry.run), Outputs(entry.run)
        try:
            self.held_out, self.samples, self.report = outputs.held_out(), outputs.samples(), outputs.report()
            samples = self.samples
            whole = not samples or (samples.clips.ndim == 4 and len(samples.clips) == len(samples.signs))
        except (TypeError, KeyError, IndexError):
            whole = False
        if not whole:
            raise JobError(
                f"The files in {outputs.directory} do not fit together.", "Restore them from a copy."
            )

    def is_of(self, entry: Entry) -> bool:
        """False for another run, and once the files have changed."""
        return entry.run == self._entry.run and inspected_files(entry.run) == self._files

    def sample(self, index: int) -> Sample:
        assert self.samples
        clip, sign, odds = (
            self.samples.clips[index],
            self.samples.signs[index],
            self.samples.probabilities[index],
        )
        return Sample(index, np.asarray(clip), int(sign), odds, int(odds.argmax()), self.confidence[index])

    @cached_property
    def trade_off(self) -> dict[str, Curve]:
        """Each figure of a `Tradeoff` against the threshold."""
        points = [self.held_out.at(percent / 100) for percent in range(0, 101, 2)] if self.held_out else []
        thresholds, *columns = np.array(points, np.float64).reshape(-1, len(Tradeoff._fields)).T
        return {
            name: Curve(thresholds[np.isfinite(values)], values[np.isfinite(values)])
            for name, values in zip(Tradeoff._fields[1:], columns, strict=True)
        }

    def action_name(self, action: int) -> str:
        names = self._entry.state.results.get("action_names") if self._entry.state else None
        return str(names[action]) if isinstance(names, list) and action < len(names) else str(action)

    @cached_property
    def confidence(self) -> NDArray[np.float32]:
        return self.samples.confidence if self.samples else np.empty(0, np.float32)

    @cached_property
    def own_threshold(self) -> float:
        """The one that the run uses. `auto` is 0 until there are samples."""
        setting = self._entry.settings.get("synthetic.threshold")
        if isinstance(setting, int | float) and 0 <= setting <= 1:
            return float(setting)
        return self.samples.threshold("auto") if self.samples and len(self.confidence) else 0.0

    def kept_by_sign(self, threshold: float) -> dict[int, tuple[int, int]]:
        """How many samples `threshold` keeps, and of how many, for each sign that has any."""
        signs = self.samples.signs if self.samples else np.empty(0)
        parts = {sign: self.confidence[signs == sign] for sign in SIGNS}
        return {
            sign: (int((part >= threshold).sum()), len(part)) for sign, part in parts.items() if len(part)
        }

    def chosen(self, sign: int = 0, order: Order = "as generated") -> Integers:
        """Indices of the samples of one sign, or of both for 0."""
        if not self.samples:
            return np.empty(0, np.int64)
        by: SortKey = "number" if order == "as generated" else "confidence"
        selection = Selection(sign or None, order=by, reverse=order == "least confident")
        return selection.indices(Gallery.of(self.samples), threshold=0.0)

    def confusion(self, threshold: float) -> Integers:
        """Counts by (true action, label), of the held-out steps that `threshold` keeps."""
        if self.held_out is None:
            return np.zeros((0, 0), np.int64)
        kept = self.held_out.probabilities.max(axis=1) >= threshold
        probabilities, actions, confirmed = self.held_out
        return HeldOut(probabilities[kept], actions[kept], confirmed[kept]).confusion()
