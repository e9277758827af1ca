"""Start runs from Python, and read what any run has made."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from deceiver.core import machine
from deceiver.core.errors import InputError
from deceiver.core.jobs import execute
from deceiver.core.methods.clips.outputs import Outputs
from deceiver.core.methods.config import RunConfig, chosen_config
from deceiver.core.methods.experience import Experience, File
from deceiver.core.methods.launch import create_training_run
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.metrics import read_metrics
from deceiver.core.runs.state import Status
from deceiver.core.runs.store import find_run
from deceiver.core.settings import Layer, flatten
from deceiver.core.views.frames import FRAME_SHAPE, blank_frames

if TYPE_CHECKING:
    from deceiver.agents.learner import Policy


def _as_a_guest() -> AbstractContextManager[None]:
    from deceiver.core.compute import leaving_torch_as_it_was  # reading a run imports no torch

    return leaving_torch_as_it_was()


class Metric(NamedTuple):
    steps: NDArray[np.float64]
    seconds: NDArray[np.float64]
    values: NDArray[np.float64]


@dataclass(frozen=True, repr=False)
class Run:
    """Each call reads the run's folder afresh, so it works while the run goes on in another process."""

    folder: RunFolder

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r})"

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def path(self) -> Path:
        return self.folder.path

    @property
    def status(self) -> Status:
        return self.folder.state().status

    @property
    def score(self) -> float | None:
        """The mean of the last evaluation."""
        return self.folder.state().results.get("score")

    def summary(self) -> dict[str, Any]:
        """What `deceiver runs --json` lists."""
        return self.folder.summary()

    def metrics(self) -> dict[str, Metric]:
        return {
            name: Metric(*map(np.array, (series.steps, series.seconds, series.values)))
            for name, series in read_metrics(self.folder.metrics_path).items()
        }

    def agent(self) -> "Policy":
        """As of the latest checkpoint, on the CPU."""
        from deceiver.core.training.weights import load_policy

        with _as_a_guest():
            return load_policy(self.folder)

    def evaluate(self, *, episodes: int | None = None, seed: int | None = None) -> list[float]:
        """The raw scores of whole games. By default they are those of the run's own evaluations."""
        from deceiver.core.training.evaluation import evaluate_run

        with _as_a_guest():
            played, _ = evaluate_run(self.folder, episodes=episodes, seed=seed)
        return [episode.score for episode in played]

    def samples(self, source: Literal["synthetic", "real"] = "synthetic") -> Experience:
        """Of the last round: the generated clips that are kept, or the real rewarded ones."""
        if source not in ("synthetic", "real"):
            raise InputError(f"There are no {source!r} samples.", "There are synthetic and real ones.")
        for number in range(Outputs(self.folder).number, 0, -1):
            outputs = Outputs(self.folder, number)
            if (source == "real" or outputs.report()) and (real := outputs.real()):
                if source == "real":
                    return Experience(real.clips, real.actions, real.rewards, real.terminal)
                samples, settings = outputs.verified_samples(), self.folder.config(RunConfig).synthetic
                kept = samples.kept(settings.threshold, drop_damaged=settings.drop_damaged)
                return Experience(*samples.labelled(real, kept))
        raise InputError(
            f"{self.name} has no {source} samples.", f"See where it stands: deceiver show {self.name}"
        )

    def pictures(self, frames: NDArray[Any]) -> NDArray[np.uint8]:
        """(..., height, width, 3) for any array of this run's frames. Sprites get the game's own size."""
        frames, seen = np.asarray(frames), self.folder.state().results.get("frame_shape", FRAME_SHAPE)
        usual = blank_frames((), seen)
        if frames.dtype != usual.dtype or frames.shape[-usual.ndim :] != usual.shape:
            raise InputError(
                f"These are {frames.dtype} of shape {frames.shape}, and not frames of {self.name}.",
                f"Its frames are {usual.dtype}, and their shape ends in {usual.shape}.",
            )
        artist = Outputs(self.folder).artist(frames)
        size = frames.size // usual.size * artist.pictures(usual).size * (1 if artist.in_colour else 3)
        if size > machine.free_memory_bytes():
            raise InputError(
                f"These pictures take {size / 1e9:,.1f} GB, which is more than the free memory.",
                "Draw a few clips at a time.",
            )
        drawn = artist.pictures(frames)
        return drawn if artist.in_colour else np.repeat(drawn[..., None], 3, axis=-1)

    def resume(self, settings: Layer | None = None) -> "Run":
        """Carry on in this process. Ctrl-C saves the run and is then raised."""
        with _as_a_guest():
            if execute(self.folder, flatten(settings or {})):
                raise KeyboardInterrupt
        return self


def run(
    game: str,
    *,
    preset: str | None = None,
    method: str | None = None,
    seed: int | None = None,
    steps: int | None = None,
    config: File | None = None,
    settings: Layer | None = None,
    name: str | None = None,
) -> Run:
    """`deceiver run`, in this process. `settings` takes dotted keys or nested dicts."""
    if not isinstance(game, str):
        raise InputError(
            f"A game is given by its name, not as a {type(game).__name__}.", "Register it with Gymnasium."
        )
    given = flatten(settings or {})
    resolved = chosen_config(game, given, config, preset=preset, method=method, seed=seed, steps=steps)
    with _as_a_guest():
        return Run(create_training_run(resolved, name)).resume()


def open_run(name: File | None = None) -> Run:
    """A run of any kind, by its name or its path. With neither, the newest."""
    return Run(find_run(None if name is None else str(name)))
