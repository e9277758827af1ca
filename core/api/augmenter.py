"""Deceiver's generators on their own: fit them on any transitions, then draw labelled synthetic batches."""

import logging
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from deceiver.agents.replay import Batch, Frames
from deceiver.agents.sprites.layout import is_sprites
from deceiver.core.compute import flushing_denormals, leaving_torch_as_it_was, set_up_compute, using_threads
from deceiver.core.errors import InputError
from deceiver.core.games.settings import PIXELS, SPRITES
from deceiver.core.methods.clips.harvest import Harvests
from deceiver.core.methods.clips.outputs import GeneratorQuality, Outputs, RealClips, Samples
from deceiver.core.methods.clips.settings import FEWEST_CLIPS, SyntheticSettings
from deceiver.core.methods.config import RunConfig, run_config
from deceiver.core.methods.deceiver.generation import Generation
from deceiver.core.methods.deceiver.method import Deceiver
from deceiver.core.methods.deceiver.sampling import judge
from deceiver.core.methods.deceiver.synthetic import kept_samples
from deceiver.core.methods.experience import Experience, File
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.loop import Loop, check_finite
from deceiver.core.settings import Layer, flatten, refuse_changes
from deceiver.core.training.threads import in_an_operation
from deceiver.core.views.frames import FRAME_SHAPE, background_of
from deceiver.core.views.view import resized

_SETTINGS = (
    *("predictor.*", "diffusion.*", "synthetic.count", "synthetic.drop_damaged", "synthetic.threshold"),
    *("collect.clips_per_sign", "collect.held_out_share", "device", "precision", "threads"),
)
_log = logging.getLogger("deceiver")


def _resized(clips: Frames, shape: tuple[int, ...]) -> Frames:
    if clips.shape[-len(shape) :] == shape:
        return clips
    frames = [resized(frame, shape) for frame in clips.reshape(-1, *clips.shape[-2:])]
    return np.reshape(frames, (*clips.shape[:-2], *shape))


def _working_shape(experience: Experience) -> tuple[int, ...]:
    return FRAME_SHAPE if experience.clips.dtype == np.uint8 else experience.clips.shape[2:]


def _loaded(experience: Experience | File) -> Experience:
    return experience if isinstance(experience, Experience) else Experience.load(experience)


def _drive(stage: str, loop: Loop, prefix: str, publish: Callable[[], None]) -> None:
    _log.info("%s: %d to do", stage, loop.total)
    for metrics in loop.run():
        check_finite(metrics, prefix, stage, loop.done)
    publish()


def _rewarded(experience: Experience, config: RunConfig) -> RealClips | None:
    """None if there are too few."""
    if not len(experience):
        return None
    shape, last = _working_shape(experience), experience.rewards[:, -1]
    harvests = Harvests(config.collect, shape)
    for reward, terminal in zip(last.tolist(), experience.terminal, strict=True):
        harvests.see(reward, terminal)
    for harvest in harvests.values():
        # The clips may have been picked for their rewards, so only a small one can be told for a wage.
        if harvest.sizes.wage() > np.abs(last).max() / 2:
            harvest.sizes.counts.clear()
    for sign, harvest in harvests.items():
        for row in np.flatnonzero(harvests.is_event(sign, last, experience.terminal)):
            clip = np.ascontiguousarray(_resized(experience.clips[row], shape))
            harvest.add(clip, experience.actions[row], experience.rewards[row], experience.terminal[row])
    background = background_of(experience.clips[:: max(1, len(experience) // 512), 0])
    real = harvests.real_clips(_resized(background, shape), len(experience))
    return real if real.usable(FEWEST_CLIPS) else None


class Augmenter:
    """`preset` and `settings` are those of a run. After `fit`, `samples` and `quality` hold its work."""

    def __init__(self, *, preset: str = "quick", seed: int = 0, settings: Layer | None = None) -> None:
        self._layers = {"preset": preset, "seed": seed}, (given := flatten(settings or {}))
        run_config(*self._layers)  # so that a bad setting is refused at once
        refuse_changes(given, _SETTINGS, "in an augmenter")
        self._rng = np.random.default_rng(seed)
        self.samples: Experience | None = None
        self.quality: dict[str, GeneratorQuality] = {}

    def _config_for(self, experience: Experience) -> RunConfig:
        view = SPRITES if is_sprites(experience.clips) else PIXELS
        return run_config(*self._layers, {"view": view, "collect.clip_steps": experience.rewards.shape[1]})

    def can_fit(self, experience: Experience | File) -> bool:
        """Whether it holds enough rewarded clips."""
        given = _loaded(experience)
        return _rewarded(given, self._config_for(given)) is not None

    @leaving_torch_as_it_was()
    def fit(self, experience: Experience | File) -> "Augmenter":
        """Rewarded clips teach the diffusion models, and all clips the predictor. Each fit starts afresh."""
        given = _loaded(experience)
        config = self._config_for(given)
        if not (real := _rewarded(given, config)):
            raise InputError(
                f"The {len(given):,} samples hold too few distinct clips that end in a reward.",
                f"It takes {FEWEST_CLIPS} of one sign, beside those held out.",
            )

        def draw(count: int, rng: np.random.Generator) -> tuple[Frames, NDArray[np.int64]]:
            rows = rng.integers(len(given), size=count)
            return _resized(given.clips[rows], _working_shape(given)), given.actions[rows]

        compute = set_up_compute(config.device, config.precision, config.threads or torch.get_num_threads())
        threads = in_an_operation(config, compute.threads, large=Deceiver(config).has_large_networks)
        with tempfile.TemporaryDirectory() as folder, flushing_denormals(), using_threads(threads):
            outputs = Outputs(RunFolder(Path(folder)), 1)
            outputs.directory.mkdir()
            generation = Generation(
                config, compute, outputs, int(given.actions.max()) + 1, _working_shape(given), _drive
            )
            generation.train_predictor(draw)
            self._keep(generation.make_samples(real), real, given.clips.shape[2:], config.synthetic)
        return self

    def _keep(
        self, samples: Samples, real: RealClips, shape: tuple[int, ...], settings: SyntheticSettings
    ) -> None:
        kept = kept_samples(None, samples, settings)
        clips, actions, rewards, terminal = samples.labelled(real, kept)
        self.samples = Experience(_resized(clips, shape), actions, rewards, terminal)
        self.quality = judge(samples, real)

    def draw(self, count: int, *, gamma: float = 0.99) -> Batch:
        """Synthetic samples at the size of the frames that it was fitted on."""
        if self.samples is None:
            raise InputError("The augmenter has no samples yet.", "Call fit first.")
        return self.samples.draw(count, self._rng, gamma=gamma)
