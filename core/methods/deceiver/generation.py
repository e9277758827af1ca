"""From clips to labelled samples: the paper's Algorithm 1, a resumable stage at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from deceiver.core.compute import Compute
from deceiver.core.methods.clips.outputs import Integers, Outputs, RealClips, Samples
from deceiver.core.methods.clips.settings import FEWEST_CLIPS, SIGNS, ClipConfig
from deceiver.core.methods.deceiver import models
from deceiver.core.methods.deceiver.sampling import Sampling
from deceiver.core.runs.files import save_tree
from deceiver.core.seeds import stream_seed
from deceiver.core.training.weights import load_weights, save_weights
from deceiver.generators.diffusion import Diffusion
from deceiver.generators.diffusion_training import DiffusionTraining
from deceiver.generators.predictor import Draw, Predictor, PredictorTraining

# Runs a stage's loop to its end: (name, loop, prefix of its metrics, what to do after each save).
Drive = Callable[[str, Any, str, Callable[[], None]], None]
_PREVIEWS_PER_MODEL, _PREVIEW_CLIPS = 10, 6


class _PublishedTraining(DiffusionTraining):
    """Shows its samples as it goes, and leaves its weights where a viewer can draw more."""

    outputs: Outputs
    name: str

    def run(self) -> Iterator[dict[str, float]]:
        for metrics in super().run():
            if self.done % max(self.total // _PREVIEWS_PER_MODEL, 25) == 0 or self.done == self.total:
                clips = self.averaged.sample(_PREVIEW_CLIPS, torch.Generator().manual_seed(0), preview=True)
                save_tree(self.outputs.path(f"preview {self.name}"), {"clips": clips})
            yield metrics

    def publish(self) -> None:
        save_weights(self.outputs.path(f"diffusion {self.name}"), self.averaged)


@dataclass
class Generation:
    """One round. Each model starts from the weights that the round before left, if there are any."""

    config: ClipConfig
    compute: Compute
    outputs: Outputs
    actions: int
    frame_shape: tuple[int, ...]
    drive: Drive

    def seed(self, purpose: str) -> int:
        return stream_seed(self.config.seed, "round", self.outputs.number, purpose)

    def _earlier(self, *names: str) -> Path | None:
        """The first of these models that an earlier round has."""
        before = self.outputs.number - 1
        return (
            next(filter(None, map(Outputs(self.outputs.run, before).latest, names)), None) if before else None
        )

    def _predictor(self, weights: Path | None) -> Predictor:
        predictor = models.new_predictor(self.config, self.actions, self.frame_shape)
        return (load_weights(weights, predictor) if weights else predictor).to(self.compute.device)

    @property
    def starts_predictor(self) -> bool:
        return self._earlier("predictor") is None

    def train_predictor(self, draw: Draw, alike: NDArray[np.float32] | None = None) -> Predictor:
        predictor = self._predictor(self._earlier("predictor"))
        if alike is not None:
            predictor.pool(alike)
        training = PredictorTraining(
            predictor,
            draw,
            seed=self.seed("predictor"),
            bfloat16=self.compute.bfloat16,
            threads=self.compute.threads,
        )
        self.drive(
            "predictor",
            training,
            "predictor/",
            lambda: save_weights(self.outputs.path("predictor"), predictor),
        )
        return predictor

    def _train_diffusion(self, name: str, real: RealClips, chosen: Integers, start: Path | None) -> Diffusion:
        """Returns the averaged model, as it was saved."""
        form = models.form_of(self.outputs, real, name)
        model = models.new_diffusion(self.config, name, form)
        training = _PublishedTraining(
            (load_weights(start, model) if start else model).to(self.compute.device),
            real.clips[chosen],
            self.config.diffusion.updates_on(len(chosen), shared=name == "shared"),
            seed=self.seed(name),
            bfloat16=self.compute.bfloat16,
            threads=self.compute.threads,
        )
        training.outputs, training.name = self.outputs, name
        self.drive(f"diffusion {name}", training, f"diffusion/{name}/", training.publish)
        fresh = models.new_diffusion(self.config, name, form)
        return load_weights(self.outputs.path(f"diffusion {name}"), fresh).to(self.compute.device)

    def make_samples(self, real: RealClips) -> Samples:
        chosen, outputs = real.usable(FEWEST_CLIPS), self.outputs
        start = self._earlier(*(f"diffusion {name}" for name in SIGNS.values()))
        if self.config.diffusion.shared_updates and not start:
            self._train_diffusion("shared", real, np.concatenate(list(chosen.values())), None)
            start = outputs.path("diffusion shared")
        trained = {}
        for sign, clips in chosen.items():
            earlier = self._earlier(f"diffusion {SIGNS[sign]}")
            trained[sign] = self._train_diffusion(SIGNS[sign], real, clips, earlier or start)
        predictor = self._predictor(outputs.path("predictor"))
        sampling = Sampling(
            self.config, self.compute, outputs, trained, predictor, real, self.seed("samples")
        )
        self.drive("generate", sampling, "", sampling.publish)
        samples = outputs.samples()
        assert samples is not None
        return samples
