"""Draw new samples from a run's diffusion models, a denoising step at a time. The run is left as it is."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch

from deceiver.core.compute import set_up_compute
from deceiver.core.errors import InputError
from deceiver.core.methods.clips.outputs import Clips, Outputs, Samples
from deceiver.core.methods.clips.settings import SIGNS
from deceiver.core.methods.config import RunConfig
from deceiver.core.methods.deceiver.measures import damage_check, feature_maker, lanes_of
from deceiver.core.methods.deceiver.models import load_diffusion, load_predictor
from deceiver.core.methods.deceiver.sampling import label
from deceiver.core.methods.gallery import Gallery
from deceiver.core.methods.registry import generates
from deceiver.core.runs.folder import RunFolder
from deceiver.core.seeds import stream_seed
from deceiver.generators import quality
from deceiver.generators.lanes import Lane


class Emerging(NamedTuple):
    gallery: Gallery
    step: int
    steps: int


def emerging_clips(
    run: RunFolder, sign: int, count: int, seed: int, lanes: Sequence[Lane] = ()
) -> Iterator[Clips]:
    """Fresh clips at each step on their way from noise. The last are finished samples."""
    model, generator = load_diffusion(run, SIGNS[sign]), torch.Generator().manual_seed(seed)
    for noisy in model.denoise(count, model.settings.sampling_steps, generator, lanes):
        yield model.decode(noisy)


def fresh_samples(run: RunFolder, *, count: int, seed: int) -> Iterator[Emerging]:
    """`count` clips, shared among the signs that have a model. Those of the last step are labelled."""
    outputs, config = Outputs(run), run.config(RunConfig)
    trained = [sign for sign, name in SIGNS.items() if outputs.path(f"diffusion {name}").exists()]
    if not generates(config.method):
        raise InputError(f"{run.name} uses the method {config.method}, which trains no diffusion model.")
    if not trained or not (real := outputs.real()):
        raise InputError(
            f"{run.name} has saved no diffusion model of a reward's sign.",
            f"See where it stands: deceiver show {run.name}",
        )
    set_up_compute("cpu", threads=config.threads)
    each, steps = max(count // len(trained), 1), config.diffusion.sampling_steps
    signs, lanes = np.repeat(trained, each), lanes_of(real)
    draws = [
        emerging_clips(run, sign, each, stream_seed(seed, "fresh", SIGNS[sign]), lanes) for sign in trained
    ]
    for step, parts in enumerate(zip(*draws, strict=True), 1):
        clips = np.concatenate(parts)
        if step < steps:
            yield Emerging(Gallery(clips, signs), step, steps)
    nearest, features_of, probabilities = [], feature_maker(real), label(load_predictor(run), clips)
    for sign, part in zip(trained, parts, strict=True):
        training = real.training(sign)
        features = (features_of(some) for some in (part, real.clips[training]))
        nearest.append(training[quality.nearest(*features)])
    shown = Samples(
        clips,
        signs,
        probabilities,
        np.concatenate(nearest),
        damaged=damage_check(real)(clips),
    )
    gallery = Gallery.of(shown, real.rewards[shown.nearest, -1], drop_damaged=config.synthetic.drop_damaged)
    yield Emerging(gallery, steps, steps)
