"""The generating stage: draw clips, label them, and judge them against real ones."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from numpy.typing import NDArray

from deceiver.agents.sprites.layout import is_sprites
from deceiver.core.compute import Compute
from deceiver.core.methods.clips.outputs import Clips, Figures, GeneratorQuality, Outputs, RealClips, Samples
from deceiver.core.methods.clips.settings import FEWEST_CLIPS, SIGNS, ClipConfig
from deceiver.core.methods.deceiver.measures import damage_check, feature_maker, lanes_of
from deceiver.core.methods.deceiver.sprites.motion import write_labels
from deceiver.core.runs.files import save_tree
from deceiver.core.seeds import stream_seed
from deceiver.generators import quality
from deceiver.generators.predictor import Predictor
from deceiver.generators.threads import side_by_side

if TYPE_CHECKING:
    from deceiver.generators.diffusion import Diffusion

_JUDGED = 2000  # samples of each sign


def label(predictor: Predictor, clips: Clips) -> NDArray[np.float32]:
    """The probabilities of the actions. Clips of sprites get the likeliest written into them."""
    probabilities = predictor.probabilities(clips)
    if is_sprites(clips):
        write_labels(clips, probabilities.argmax(axis=1))
    return probabilities


class Sampling:
    """The signs take turns, a batch each, and clips go straight to disk."""

    def __init__(
        self,
        config: ClipConfig,
        compute: Compute,
        outputs: Outputs,
        models: dict[int, "Diffusion"],
        predictor: Predictor,
        real: RealClips,
        seed: int,
    ) -> None:
        self.seed, self.compute, self.outputs, self.real = seed, compute, outputs, real
        self.models, self.predictor = models, predictor
        self.done, self.total = 0, config.synthetic.count
        self.batch_size = min(config.diffusion.batch_size, self.total // len(models))
        self.features_of = feature_maker(real)
        self.features = {sign: self.features_of(real.clips[real.training(sign)]) for sign in models}
        self.is_damaged, self.lanes = damage_check(real), lanes_of(real)
        self.labels: dict[str, Any] = {
            "signs": np.zeros(self.total, np.int64),
            "probabilities": np.zeros((self.total, predictor.actions), np.float32),
            "nearest": np.zeros(self.total, np.int64),
            "damaged": np.zeros(self.total, np.bool_),
        }

    def run(self) -> Iterator[dict[str, float]]:
        path, shape = self.outputs.clips_path, self.real.clips.shape[1:]
        if not self.done:
            self.outputs.path("labels").unlink(missing_ok=True)
            path.unlink(missing_ok=True)
            np.lib.format.open_memmap(path, "w+", self.real.clips.dtype, (self.total, *shape))
        # Plain writes, because a full disk kills a process that writes through a memory map.
        with path.open("r+b") as file:
            file.seek((self.done - self.total) * self.real.clips[0].nbytes, os.SEEK_END)
            threads = next(iter(self.models.values())).usable_threads(self.compute.threads)
            while self.done < self.total:
                starts = range(self.done, self.total, self.batch_size)[:threads]
                for clips in side_by_side(self._draw, starts, threads):
                    file.write(clips.tobytes())
                    self.done += len(clips)
                file.flush()
                yield {}

    def _draw(self, start: int) -> Clips:
        """The batch from row `start`, whose labels it fills in."""
        turn, rows = start // self.batch_size, slice(start, min(self.total, start + self.batch_size))
        sign = list(self.models)[turn % len(self.models)]
        generator = torch.Generator().manual_seed(stream_seed(self.seed, "samples", turn))
        with self.compute.autocast():
            clips = self.models[sign].sample(rows.stop - start, generator, self.lanes)
        closest = quality.nearest(self.features_of(clips), self.features[sign])
        self.labels["signs"][rows] = sign
        self.labels["probabilities"][rows] = label(self.predictor, clips)
        self.labels["nearest"][rows] = self.real.training(sign)[closest]
        if "damaged" in self.labels:  # which a checkpoint of format 1 lacks
            self.labels["damaged"][rows] = self.is_damaged(clips)
        return clips

    def state(self) -> dict[str, Any]:
        with self.outputs.clips_path.open("r+b") as file:
            os.fsync(file.fileno())
        return {"done": self.done, "labels": self.labels}

    def restore(self, state: dict[str, Any]) -> None:
        self.done, self.labels = state["done"], state["labels"]

    def publish(self) -> None:
        save_tree(
            self.outputs.path("labels"), {name: rows[: self.done] for name, rows in self.labels.items()}
        )


def judge(samples: Samples, real: RealClips) -> dict[str, GeneratorQuality]:
    """Generated and held-out clips are each measured against the training clips, in groups of one size."""
    if not (signs := [sign for sign in real.usable(FEWEST_CLIPS) if sign in samples.signs]):
        return {}
    report, is_damaged, features_of = {}, damage_check(real), feature_maker(real)
    for sign in signs:
        unseen = real.clips[(real.signs == sign) & real.held_out]
        training, held_out, generated = (
            features_of(clips)
            for clips in (
                real.clips[real.training(sign)],
                unseen,
                samples.clips[np.flatnonzero(samples.signs == sign)[:_JUDGED]],
            )
        )
        reference, group = quality.Reference(training), min(len(held_out) or len(training), len(generated))
        damaged = None if samples.damaged is None else float(samples.damaged[samples.signs == sign].mean())
        report[SIGNS[sign]] = GeneratorQuality(
            len(training),
            len(held_out),
            Figures(*reference.quality(generated, group=group), damaged),
            Figures(*reference.quality(held_out, group=group), float(is_damaged(unseen).mean()))
            if len(held_out)
            else None,
        )
    return report
