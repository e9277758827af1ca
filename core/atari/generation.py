"""From collected play to labelled samples: the paper's Algorithm 1, a resumable stage at a time."""

import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from deceiver.core.atari import models
from deceiver.core.atari.config import SIGNS, AtariConfig
from deceiver.core.atari.held_out import Act, HeldOutPlay
from deceiver.core.atari.outputs import REPORT, GeneratorReport, HeldOut, Outputs, RealClips
from deceiver.core.atari.play import Play
from deceiver.core.atari.sampling import Sampling, judge
from deceiver.core.atari.synthetic import empty_buffer_error
from deceiver.core.compute import Compute
from deceiver.core.runs.files import save_tree
from deceiver.core.runs.session import Loop, Session
from deceiver.core.seeds import stream_seed
from deceiver.generators.diffusion_training import DiffusionTraining
from deceiver.generators.predictor import PredictorTraining

STAGES = (
    "predictor",
    "held-out play",
    "diffusion shared",
    "diffusion positive",
    "diffusion negative",
    "generate",
)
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
        models.save_weights(self.outputs.path(f"diffusion {self.name}"), self.averaged)


class Generation:
    def __init__(self, session: Session, config: AtariConfig, compute: Compute) -> None:
        self.session, self.config, self.compute = session, config, compute
        self.outputs = Outputs(session.folder)

    def _drive(self, stage: str, loop: Loop, **options: Any) -> None:
        log_every = max(1, loop.total // 200)
        self.session.drive(
            stage, loop, log_every=log_every, save_seconds=self.config.checkpoint.every_seconds, **options
        )

    def _seed(self, purpose: str) -> int:
        return stream_seed(self.config.seed, "training", purpose)

    def train_predictor(self, play: Play, act: Act) -> None:
        """Train on `play`'s replay, then measure on fresh play by the same policy, `act`."""
        predictor = models.new_predictor(self.config, len(play.action_names)).to(self.compute.device)
        training = PredictorTraining(
            predictor, play.labelled_clips, seed=self._seed("predictor"), bfloat16=self.compute.bfloat16
        )
        self._drive("predictor", training, prefix="predictor/")
        models.save_weights(self.outputs.path("predictor"), predictor)
        held_out = HeldOutPlay(self.config, predictor.probabilities, act)
        self._drive("held-out play", held_out)
        save_tree(self.outputs.path("held-out"), held_out.result._asdict())

    def check_threshold(self, held_out: HeldOut) -> None:
        """Stop before the costly stages if the filter would keep nothing that the predictor has ever seen."""
        threshold = self.config.synthetic.threshold
        if threshold != "auto" and not held_out.at(threshold).kept:
            confidence = held_out.probabilities.max(axis=1)
            raise empty_buffer_error(self.session.folder, "step of held-out play", threshold, confidence)

    def _train_diffusion(
        self, name: str, real: RealClips, chosen: Any, updates: int, start: str | None
    ) -> None:
        device, folder = self.compute.device, self.session.folder
        model = (
            models.load_diffusion(folder, start)
            if start
            else models.new_diffusion(self.config, name, real.background)
        )
        training = _PublishedTraining(
            model.to(device),
            real.clips[chosen],
            updates,
            seed=self._seed(name),
            bfloat16=self.compute.bfloat16,
        )
        training.outputs, training.name = self.outputs, name
        self._drive(f"diffusion {name}", training, prefix=f"diffusion/{name}/", publish=training.publish)

    def make_samples(self, real: RealClips, key: str) -> None:
        settings, folder = self.config.diffusion, self.session.folder
        chosen = {sign: real.training(sign) for sign in SIGNS}
        chosen = {sign: clips for sign, clips in chosen.items() if len(clips) >= self.config.fewest_clips}
        self.session.complete(*(f"diffusion {name}" for sign, name in SIGNS.items() if sign not in chosen))
        if settings.shared_updates:
            both = np.concatenate(list(chosen.values()))
            self._train_diffusion("shared", real, both, settings.updates_on(len(both), shared=True), None)
        for sign, clips in chosen.items():
            start = "shared" if settings.shared_updates else None
            self._train_diffusion(SIGNS[sign], real, clips, settings.updates_on(len(clips)), start)

        trained = {sign: models.load_diffusion(folder, SIGNS[sign], self.compute.device) for sign in chosen}
        predictor = models.load_predictor(folder, self.compute.device)
        sampling = Sampling(self.config, self.compute, self.outputs, trained, predictor, real)
        self._drive("generate", sampling, publish=sampling.publish)
        samples = self.outputs.samples()
        assert samples is not None
        seconds = sum(
            stage.seconds for stage in self.session.state.stages if stage.name in ("collect", *STAGES)
        )
        folder.write_json(
            REPORT, GeneratorReport(key, seconds, zlib.crc32(samples.clips.data), judge(samples, real))
        )
        for stage in STAGES:
            self.session.checkpoint(stage).delete()
