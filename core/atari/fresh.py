"""Draw new samples from a run's diffusion models, a denoising step at a time. The run is left as it is."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch

from deceiver.core.atari.config import SIGNS, AtariConfig
from deceiver.core.atari.gallery import Gallery
from deceiver.core.atari.models import load_diffusion, load_predictor
from deceiver.core.atari.outputs import Clips, Outputs, Samples
from deceiver.core.compute import set_up_compute
from deceiver.core.errors import InputError
from deceiver.core.runs.folder import RunFolder
from deceiver.core.seeds import stream_seed
from deceiver.generators import quality


class Emerging(NamedTuple):
    gallery: Gallery
    step: int
    steps: int


def emerging_clips(run: RunFolder, sign: int, count: int, seed: int) -> Iterator[Clips]:
    """Fresh clips at each step on their way from noise. The last are finished samples."""
    model = load_diffusion(run, SIGNS[sign])
    for noisy in model.denoise(count, model.settings.sampling_steps, torch.Generator().manual_seed(seed)):
        yield model.decode(noisy)


def fresh_samples(run: RunFolder, *, count: int, seed: int) -> Iterator[Emerging]:
    """`count` clips, shared among the signs that have a model. Those of the last step are labelled."""
    outputs, config = Outputs(run), run.config(AtariConfig)
    trained = [sign for sign, name in SIGNS.items() if outputs.path(f"diffusion {name}").exists()]
    if not trained or not (real := outputs.real()):
        raise InputError(
            f"{run.name} has saved no diffusion model of a reward's sign.",
            f"See where it stands: deceiver show {run.name}",
        )
    set_up_compute("cpu", threads=config.threads)
    each, steps = max(count // len(trained), 1), config.diffusion.sampling_steps
    signs = np.repeat(trained, each)
    draws = [emerging_clips(run, sign, each, stream_seed(seed, "fresh", SIGNS[sign])) for sign in trained]
    for step, parts in enumerate(zip(*draws, strict=True), 1):
        clips = np.concatenate(parts)
        if step < steps:
            yield Emerging(Gallery(clips, signs), step, steps)
    nearest = []
    for sign, part in zip(trained, parts, strict=True):
        training = real.training(sign)
        features = (quality.features(some, real.background) for some in (part, real.clips[training]))
        nearest.append(training[quality.nearest(*features)])
    samples = Samples(clips, signs, load_predictor(run).probabilities(clips), np.concatenate(nearest))
    yield Emerging(Gallery.of(samples, real.rewards[samples.nearest, -1]), steps, steps)
