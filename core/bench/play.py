"""Collection and evaluation, beside ale-py's own vector environment doing nothing but play."""

import time
from collections import deque
from collections.abc import Iterator
from itertools import cycle, islice

import numpy as np
from ale_py.vector_env import AtariVectorEnv

from deceiver.agents.learner import Policy
from deceiver.agents.networks import QNetwork
from deceiver.core.bench.rows import Row, cost
from deceiver.core.compute import set_up_compute
from deceiver.core.games.opening import open_game
from deceiver.core.methods.clips.collection import RandomCollection
from deceiver.core.methods.config import run_config
from deceiver.core.training.evaluation import play_episodes
from deceiver.core.training.threads import while_evaluating

_COLLECTIONS = (("boxing", 2000), ("qbert", 30_000))
_EVALUATIONS = (
    ("quick", "pong", 4),
    ("quick", "pong", 50),
    ("paper", "qbert", 50),
    ("paper", "riverraid", 50),
)


def _emulator_seconds(game: str, steps: int, games: int, threads: int) -> float:
    start = time.perf_counter()
    emulators = AtariVectorEnv(game, games, num_threads=threads)
    emulators.reset(seed=0)
    emulators.action_space.seed(0)
    for actions in islice(cycle([emulators.action_space.sample() for _ in range(500)]), steps // games):
        emulators.step(actions)
    return time.perf_counter() - start


def measure() -> Iterator[Row]:
    compute = set_up_compute()
    threads, alone = compute.threads, "the emulator alone"
    for game, steps in _COLLECTIONS:
        config = run_config({"game": game, "preset": "paper", "collect.budget_steps": steps})
        start = time.perf_counter()
        deque(RandomCollection(config, threads).run(), maxlen=0)
        taken = time.perf_counter() - start
        yield cost(
            f"collect {steps:,} steps, {game}", taken, "s", _emulator_seconds(game, steps, 8, threads), alone
        )
    for preset, game, episodes in _EVALUATIONS:
        # The network is asked at every step, and random moves give it games as varied as a learner's.
        config = run_config(
            {"game": game, "preset": preset, "view": "pixels"}, {"eval.episodes": episodes, "eval.epsilon": 1}
        )
        actions = len(open_game(config.setup).action_names)
        policy = Policy(QNetwork(config.agent, actions), actions, compute.device)
        policy.values(np.zeros((1, 4, 84, 84), np.uint8))
        busy = max(threads, while_evaluating(config, threads) + 1)  # so that spare cores serve both alike
        start = time.perf_counter()
        steps = sum(episode.steps for episode in play_episodes(policy, config, threads))
        taken, plain = time.perf_counter() - start, _emulator_seconds(game, steps, min(episodes, 16), busy)
        yield cost(f"evaluate {episodes} games, {preset} on {game}", taken, "s", plain, alone)
