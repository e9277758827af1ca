"""A run's generators: written by its stages, and read back by them and by viewers."""

from typing import TYPE_CHECKING

from deceiver.core.compute import seeded
from deceiver.core.methods.clips.outputs import Clips, Outputs
from deceiver.core.methods.clips.settings import ClipConfig
from deceiver.core.methods.config import RunConfig
from deceiver.core.runs.folder import RunFolder
from deceiver.core.seeds import stream_seed
from deceiver.core.training.weights import load_weights, saved_form
from deceiver.core.views.frames import background_of, blank_frames
from deceiver.generators.predictor import Predictor

if TYPE_CHECKING:
    from deceiver.generators.diffusion import Diffusion


def new_predictor(config: ClipConfig, actions: int, shape: tuple[int, ...]) -> Predictor:
    return seeded(
        stream_seed(config.seed, "predictor"),
        lambda: Predictor(config.predictor, config.clip_frames, actions, shape),
    )


def new_diffusion(config: ClipConfig, name: str, background: Clips) -> "Diffusion":
    from deceiver.generators.diffusion import Diffusion  # diffusers takes seconds to import

    return seeded(
        stream_seed(config.seed, "diffusion", name),
        lambda: Diffusion(config.diffusion, config.clip_frames, background),
    )


def load_predictor(run: RunFolder) -> Predictor:
    path = Outputs(run).path("predictor")
    form = saved_form(run, path, "action predictor")
    return load_weights(path, new_predictor(run.config(RunConfig), *form))


def load_diffusion(run: RunFolder, name: str) -> "Diffusion":
    """The averaged weights of the `shared`, `positive` or `negative` model, as of its latest checkpoint."""
    path = Outputs(run).path(f"diffusion {name}")
    _, shape = saved_form(run, path, f"{name} diffusion model")
    return load_weights(
        path, new_diffusion(run.config(RunConfig), name, background_of(blank_frames((1,), shape)))
    )
