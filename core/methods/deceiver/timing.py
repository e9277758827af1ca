"""How long the generators' stages will take here, from a moment's trial of each."""

from collections import deque
from functools import partial
from itertools import islice

import numpy as np
import torch
from msgspec.structs import replace

from deceiver.agents.sprites.layout import is_sprites
from deceiver.core.methods.clips.collection import labelled_clips
from deceiver.core.methods.clips.settings import ClipConfig
from deceiver.core.methods.deceiver import models
from deceiver.core.methods.deceiver.rounds import round_units
from deceiver.core.methods.deceiver.sprites.codec import SpriteCodec
from deceiver.core.methods.deceiver.sprites.roles import Roles
from deceiver.core.runs.state import Stage
from deceiver.core.training.method import Trial
from deceiver.core.views.frames import blank_frames
from deceiver.generators.predictor import PredictorTraining
from deceiver.generators.settings import NOISE_LEVELS
from deceiver.generators.threads import side_by_side


def generator_stages(config: ClipConfig, trial: Trial) -> list[Stage]:
    from deceiver.generators.diffusion_training import DiffusionTraining  # diffusers takes seconds to import

    compute, play, timed = trial.context.compute, trial.context.play, trial.timed

    def trial_size(network: str, batch_size: int) -> int:
        """A whole batch of the paper's networks takes many seconds on a CPU."""
        return min(batch_size, 2) if network == "paper" and compute.device.type == "cpu" else batch_size

    size = trial_size(config.predictor.network, config.predictor.batch_size)
    small = replace(config, predictor=replace(config.predictor, batch_size=size, updates=10**9))
    predictor = models.new_predictor(small, len(play.action_names), play.frame_shape).to(compute.device)
    fitting = PredictorTraining(
        predictor,
        partial(labelled_clips, play.replay, config.collect.clip_steps),
        seed=0,
        bfloat16=compute.bfloat16,
        threads=compute.threads,
    ).run()
    predictor_clip = timed(lambda: next(fitting)) / size
    unlabelled = blank_frames((size, config.clip_frames), play.frame_shape)
    labelling = timed(lambda: predictor.probabilities(unlabelled)) / size

    settings = config.diffusion
    size = trial_size(settings.network, settings.batch_size)
    clips = labelled_clips(play.replay, config.collect.clip_steps, size, np.random.default_rng(0))[0]
    form = SpriteCodec(Roles(clips), clips) if is_sprites(clips) else play.background()
    model = models.new_diffusion(replace(config, diffusion=replace(settings, batch_size=size)), "trial", form)
    training = DiffusionTraining(
        model.to(compute.device), clips, 10**9, seed=0, bfloat16=compute.bfloat16, threads=compute.threads
    )
    updating = training.run()
    update = timed(lambda: next(updating)) / size * settings.batch_size

    def denoise(_: int) -> None:
        with compute.autocast():
            deque(islice(model.denoise(size, 10, torch.Generator()), 2))

    batches = range(training.threads)
    denoising = timed(lambda: deque(side_by_side(denoise, batches, len(batches)))) / 2 / size / len(batches)
    levels = NOISE_LEVELS if settings.sampler == "ancestral" else settings.sampling_steps

    rates = {
        "predictor": ("updates", predictor_clip * config.predictor.batch_size),
        "held-out play": ("steps", 2 * trial.step_seconds + trial.act_seconds + labelling),
        "generate": ("samples", denoising * levels + labelling),
    }
    return [
        Stage(name, units * rounds, *rates.get(name, ("updates", update)))
        for name, (units, rounds) in round_units(config).items()
        if units
    ]
