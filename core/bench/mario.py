"""The speed of the Mario engine, the solver, level generation and GAN training."""

import time
from collections.abc import Iterator
from statistics import median

import gymnasium
import numpy as np

from deceiver.core.bench.rows import Row, cost, rate
from deceiver.core.compute import set_up_compute
from deceiver.core.mario.env import ENV_IDS
from deceiver.core.mario.gan import load_gan
from deceiver.core.mario.gan_run import GanConfig, read_corpus
from deceiver.core.mario.generate import generate
from deceiver.core.mario.solver import solve
from deceiver.generators.level_gan import GanSettings
from deceiver.generators.level_gan_training import GanTraining

GAMES = 256
LEVELS = 30
TIMED_GAN_STEPS = 200
# The paper's random player. It dies often, so the figures include a fair share of resets.
ACTION_SHARES = np.array([1, 1, 1, 1, 3, 3, 10, 5, 1]) / 26


def measure() -> Iterator[Row]:
    actions = np.random.default_rng(0).choice(len(ACTION_SHARES), (4000, GAMES), p=ACTION_SHARES)
    for env_id, observation in list(ENV_IDS.items())[:2]:
        vector, single = (
            _vector_rate(env_id, actions),
            _single_rate(env_id, actions.ravel()[:200_000].tolist()),
        )
        yield rate(f"vector environment, {observation} observation", vector, "ticks/s", 1_000_000, "target")
        yield rate(f"single environment, {observation} observation", single, "ticks/s", 100_000, "target")
    gan = load_gan()
    generate(LEVELS, gan=gan)  # loads the compiled solver and cma
    made = [generate(seed, gan=gan) for seed in range(LEVELS)]
    solving = median(solve(generated.level).seconds for generated in made)
    yield cost("solve 200 columns, median", solving, "s", 0.1, "target")
    yield cost("generate and prove 200 columns, median", median(g.seconds for g in made), "s", 3, "target")
    yield cost(f"train the GAN, scaled from {TIMED_GAN_STEPS} steps", _training_seconds(), "s", 600, "target")


def _vector_rate(env_id: str, actions: np.ndarray) -> float:
    envs = gymnasium.make_vec(env_id, GAMES)
    envs.reset(seed=0)
    envs.step(actions[0])
    began = time.perf_counter()
    for batch in actions:
        envs.step(batch)
    return actions.size / (time.perf_counter() - began)


def _single_rate(env_id: str, actions: list[int]) -> float:
    env = gymnasium.make(env_id)
    env.reset(seed=0)
    env.step(actions[0])
    began = time.perf_counter()
    for action in actions:
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            env.reset()
    return len(actions) / (time.perf_counter() - began)


def _training_seconds() -> float:
    """A short run has the same share of warm-up as a whole one."""
    set_up_compute("cpu", "float32", GanConfig().threads)
    training = GanTraining(read_corpus(None), GanSettings(steps=TIMED_GAN_STEPS), seed=0)
    began = time.perf_counter()
    for _ in training.run():
        pass
    return (time.perf_counter() - began) * GanSettings().steps / TIMED_GAN_STEPS
