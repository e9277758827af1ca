"""How long each stage will take here, from a moment's trial of its real work."""

from collections import deque
from collections.abc import Callable
from itertools import islice

import numpy as np
import torch
from msgspec.structs import replace

from deceiver.core.atari import models
from deceiver.core.atari.config import SIGNS, AtariConfig
from deceiver.core.atari.processes import in_an_operation, while_collecting, while_learning
from deceiver.core.atari.training import AgentTraining
from deceiver.core.compute import Compute, using_threads
from deceiver.core.runs.state import Stage
from deceiver.core.stopwatch import seconds
from deceiver.generators.predictor import PredictorTraining
from deceiver.generators.settings import NOISE_LEVELS
from deceiver.generators.threads import side_by_side

_EPISODE_STEPS = 2500  # a guess, until the run has played an evaluation


def round_units(config: AtariConfig) -> dict[str, tuple[int, int]]:
    """For each of the generators' stages, the most that it does in a round, and in how many rounds."""
    settings, wanted, rounds = config.diffusion, config.collect.clips_per_sign, config.collect.rounds
    return {
        "predictor": (config.predictor.updates, rounds),
        "held-out play": (config.held_out_steps, rounds),
        "diffusion shared": (settings.updates_on(2 * wanted, shared=True), 1),
        **{f"diffusion {name}": (settings.updates_on(wanted), rounds) for name in SIGNS.values()},
        "generate": (config.synthetic.count, rounds),
    }


def timed_stages(config: AtariConfig, compute: Compute, trial_seconds: float = 0.1) -> list[Stage]:
    """The run's stages, each at its greatest length: collection may end early and a sign may be missing."""

    def timed(work: Callable[[], object]) -> float:
        return seconds(work, at_least=trial_seconds, rounds=1)[0]

    games = config.emulator.games
    method, one_game = "none" if config.collects else config.method, replace(config.emulator, games=1)
    trial = AgentTraining(replace(config, steps=1000, method=method, emulator=one_game), compute)
    play, apart = trial.play, while_learning(config, compute.threads, cuda=compute.device.type == "cuda")
    step = timed(lambda: play.step(trial.rng.integers(len(play.action_names), size=1)))
    states = play.replay.gather(play.replay.draw(games, trial.rng))
    with using_threads(in_an_operation(config, compute.threads - apart)):
        act = timed(lambda: trial.dqn.values(states)) / games
        updates = max(0, config.steps - config.agent.warmup_steps) / config.agent.update_every_steps
        learning = timed(trial.update) * updates / config.steps
    agent = act + (max(step / apart, learning) if apart else step + learning)
    cores = while_collecting(config, compute.threads) or 1  # that play when nothing learns

    stages = []
    if config.collects and config.collect.source == "random":
        stages.append(Stage("collect", config.collect_budget, "steps", step / cores))
    if config.method == "deceiver":
        with using_threads(in_an_operation(config, compute.threads)):
            stages += _generator_stages(config, compute, trial, 2 * step + games * act, timed)
    stages.insert(
        len(stages) if config.collect.source == "random" else 0, Stage("agent", config.steps, "steps", agent)
    )
    episode = (
        min(play.time_limit or _EPISODE_STEPS, _EPISODE_STEPS, config.emulator.max_episode_steps)
        * (step + act)
        / min(cores, config.eval.episodes)
    )
    return [*stages, Stage("evaluate", config.evaluations * config.eval.episodes, "games", episode)]


def _generator_stages(
    config: AtariConfig,
    compute: Compute,
    trial: AgentTraining,
    step: float,
    timed: Callable[[Callable[[], object]], float],
) -> list[Stage]:
    from deceiver.generators.diffusion_training import DiffusionTraining  # diffusers takes seconds to import

    def trial_size(network: str, batch_size: int) -> int:
        """A whole batch of the paper's networks takes many seconds on a CPU."""
        return min(batch_size, 2) if network == "paper" and compute.device.type == "cpu" else batch_size

    size = trial_size(config.predictor.network, config.predictor.batch_size)
    small = replace(config, predictor=replace(config.predictor, batch_size=size, updates=10**9))
    predictor = models.new_predictor(small, len(trial.play.action_names)).to(compute.device)
    fitting = PredictorTraining(
        predictor, trial.play.labelled_clips, seed=0, bfloat16=compute.bfloat16, threads=compute.threads
    ).run()
    predictor_clip = timed(lambda: next(fitting)) / size
    unlabelled = np.zeros((size, *config.clip_shape), np.uint8)
    labelling = timed(lambda: predictor.probabilities(unlabelled)) / size

    settings = config.diffusion
    size = trial_size(settings.network, settings.batch_size)
    model = models.new_diffusion(replace(config, diffusion=replace(settings, batch_size=size)), "trial")
    clips = np.zeros((size, *config.clip_shape), np.uint8)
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
    levels = settings.sampling_steps if settings.sampler == "few-step" else NOISE_LEVELS

    rates = {
        "predictor": ("updates", predictor_clip * config.predictor.batch_size),
        "held-out play": ("steps", step + labelling),
        "generate": ("samples", denoising * levels + labelling),
    }
    return [
        Stage(name, units * rounds, *rates.get(name, ("updates", update)))
        for name, (units, rounds) in round_units(config).items()
        if units
    ]
