"""A run's generators: written by its stages, and read back by them and by viewers."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from deceiver.agents.sprites.layout import SPRITE_SHAPE, is_sprites
from deceiver.core.compute import seeded
from deceiver.core.methods.clips.outputs import Clips, Outputs, RealClips
from deceiver.core.methods.clips.settings import FEWEST_CLIPS, SIGNS, ClipConfig
from deceiver.core.methods.config import RunConfig
from deceiver.core.methods.deceiver.sprites.codec import SpriteCodec
from deceiver.core.methods.deceiver.sprites.motion import motion
from deceiver.core.methods.deceiver.sprites.roles import Roles
from deceiver.core.runs.folder import RunFolder
from deceiver.core.seeds import stream_seed
from deceiver.core.training.weights import load_weights, saved_form
from deceiver.core.views.frames import background_of, blank_frames
from deceiver.generators.predictor import Predictor

if TYPE_CHECKING:
    from deceiver.generators.diffusion import Diffusion


def new_predictor(config: ClipConfig, actions: int, shape: tuple[int, ...]) -> Predictor:
    read = partial(motion, actions=actions) if shape == SPRITE_SHAPE else np.asarray
    seen = read(blank_frames((1, config.clip_frames), shape)).shape[2:]
    return seeded(
        stream_seed(config.seed, "predictor"),
        lambda: Predictor(config.predictor, config.clip_frames, actions, seen, read),
    )


def new_diffusion(config: ClipConfig, name: str, form: Clips | SpriteCodec) -> "Diffusion":
    """`form` is the background of pictures or vectors, or the codec of sprites."""
    from deceiver.generators.coded import CodedDiffusion  # diffusers takes seconds to import
    from deceiver.generators.diffusion import Diffusion

    return seeded(
        stream_seed(config.seed, "diffusion", name),
        lambda: (
            Diffusion(config.diffusion, config.clip_frames, form)
            if isinstance(form, np.ndarray)
            else CodedDiffusion(config.diffusion, form)
        ),
    )


def form_of(outputs: Outputs, real: RealClips, name: str) -> Clips | SpriteCodec:
    """For the model `name` of a round. Roles stay those of the first round that trained, as weights go on."""
    if not is_sprites(real.clips):
        return real.background
    earlier = (Outputs(outputs.run, number).real() for number in range(1, outputs.number))
    first = next((each for each in earlier if each and each.usable(FEWEST_CLIPS)), real)
    signs = [sign for sign in SIGNS if name in (SIGNS[sign], "shared")]
    own = np.isin(real.signs, signs) & ~real.held_out
    return SpriteCodec(Roles(first.clips[~first.held_out]), real.clips[own])


def load_predictor(run: RunFolder) -> Predictor:
    path = Outputs(run).path("predictor")
    form = saved_form(run, path, "action predictor")
    return load_weights(path, new_predictor(run.config(RunConfig), *form))


def load_diffusion(run: RunFolder, name: str) -> "Diffusion":
    """The averaged weights of the `shared`, `positive` or `negative` model, as of its latest checkpoint."""
    outputs = Outputs(run, Outputs(run).number)
    _, shape = saved_form(run, path := outputs.path(f"diffusion {name}"), f"{name} diffusion model")
    real = outputs.real() if shape == SPRITE_SHAPE else None
    form = form_of(outputs, real, name) if real else background_of(blank_frames((1,), shape))
    return load_weights(path, new_diffusion(run.config(RunConfig), name, form))
