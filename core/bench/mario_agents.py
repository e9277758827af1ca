"""How fast Mario's agents train and play, beside textbook loops over Gymnasium and Stable-Baselines3."""

import os
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from random import Random
from typing import Any
from unittest.mock import patch

import gymnasium
import numpy as np
import torch

from deceiver.core.bench.apart import Work, apart
from deceiver.core.bench.mario import fresh_levels
from deceiver.core.bench.peer import peer_name
from deceiver.core.bench.rows import Row, rate
from deceiver.core.compute import flushing_denormals, set_up_compute
from deceiver.core.jobs import execute
from deceiver.core.mario.deep.job import WARMUP_ROWS, Training
from deceiver.core.mario.deep.run import DeepConfig, create_deep_run, deep_config, material_of
from deceiver.core.mario.evaluation import evaluate
from deceiver.core.mario.learners.features import FEATURE_NAMES, features
from deceiver.core.mario.learners.pilot import RANDOM_MOVE_WEIGHTS
from deceiver.core.mario.learners.run import AGENTS, AgentConfig, agent_config, create_agent_run
from deceiver.core.mario.levels.level import Level
from deceiver.core.mario.levels.text import format_level
from deceiver.core.mario.players import Player, find_player
from deceiver.core.mario.state import ACTION_NAMES
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.session import Session
from deceiver.core.stopwatch import seconds

_PLAIN_TICKS = 10_000
_TRAININGS = (
    ("exact-q", 200),
    ("exact-q", 2000),
    ("approx-q", 100),
    ("approx-sarsa", 100),
)  # with iterations
_DEEP_ROWS = WARMUP_ROWS + 10  # steps of each game in a turn, so that the first holds the warm-up


def measure() -> Iterator[Row]:
    peer, levels = peer_name(), fresh_levels()
    with tempfile.TemporaryDirectory() as root, patch.dict(os.environ, DECEIVER_RUNS=f"{root}/runs"):
        (folder := Path(root, "levels")).mkdir()
        for level in levels:
            (folder / f"{level.name}.txt").write_text(format_level(level), encoding="utf-8")
        yield from _paper_agents(levels, str(folder))
        yield from _deep_agent(levels, str(folder), peer)


def _training_rate(run: RunFolder) -> float:
    """Of a whole run, with its checkpoint and last evaluation, which the baseline does without."""
    began = time.perf_counter()
    execute(run)
    return float(run.state().results["env_steps"] / (time.perf_counter() - began))


def _paper_agents(levels: list[Level], folder: str) -> Iterator[Row]:
    env = gymnasium.make("DeceiverMario-v0", levels=levels)
    for agent, iterations in _TRAININGS:
        config = agent_config({"agent": agent, "levels": folder, "iterations": iterations})
        theirs = _PLAIN_TICKS / seconds(partial(_textbook_training, env, config))[0]
        ours = _training_rate(create_agent_run(config))
        yield rate(
            f"train {agent}, {iterations:,} episodes", ours, "ticks/s", theirs, "a textbook loop in NumPy"
        )
    for agent in (*AGENTS, "solver"):
        player = find_player(agent)
        yield _evaluation(agent, player, levels, partial(_gymnasium_episode, env, player), "a Gymnasium loop")


def _textbook_training(env: gymnasium.Env[Any, Any], config: AgentConfig) -> None:
    """With our features, and the paper's exploration as it is half way through the run."""
    rng, actions, is_exact = Random(0), len(ACTION_NAMES), config.agent == "exact-q"
    table, visits = (defaultdict[bytes, Any](partial(np.zeros, actions)) for _ in range(2))
    weights, trace = np.zeros((2, len(FEATURE_NAMES)))

    def decide(observation: Any) -> tuple[Any, Any, int]:
        key = observation.tobytes()
        state: Any = key if is_exact else features(key, env.get_wrapper_attr("game").states["vx"].item())
        values = table[key] if is_exact else state @ weights
        if rng.random() < config.epsilon_at(config.iterations // 2):
            action = rng.choices(range(actions), RANDOM_MOVE_WEIGHTS)[0]
        else:
            action = int(np.argmax(values + config.visit_bonus / (visits[key] + 1)))
        visits[key][action] += 1
        return state, values, action

    state, values, action = decide(env.reset(seed=0)[0])
    for _ in range(_PLAIN_TICKS):
        observation, reward, terminated, truncated, _ = env.step(action)
        following = _, next_values, next_action = decide(observation)
        target = next_values[next_action] if config.agent == "approx-sarsa" else next_values.max()
        error = float(reward) + config.discount * target * (not terminated) - values[action]
        if is_exact:
            table[state][action] += config.learning_rate * error
        else:
            trace += state[action]
            weights += config.learning_rate * error * trace
            trace *= config.discount * config.trace_decay * (next_values[next_action] == target)
        state, values, action = following
        if terminated or truncated:
            trace[:] = 0
            state, values, action = decide(env.reset()[0])


def _gymnasium_episode(env: gymnasium.Env[Any, Any], player: Player, level: Level, ticks: int) -> None:
    env.reset(options={"level": level})
    agent, game = player(), env.get_wrapper_attr("game")
    for _ in range(ticks):
        env.step(agent(game))


def _evaluation(
    agent: str, player: Player, levels: list[Level], plain: Callable[[Level, int], None], against: str
) -> Row:
    """`plain` plays as many ticks of each level as we do."""

    def play() -> list[int]:
        return [evaluate(player, level).ends[0].ticks for level in levels]

    ticks = play()
    ours, theirs = seconds(play, lambda: list(map(plain, levels, ticks)), at_least=0.5)
    return rate(f"evaluate {agent}", sum(ticks) / ours, "ticks/s", sum(ticks) / theirs, against)


def _deep_agent(levels: list[Level], folder: str, against: str) -> Iterator[Row]:
    for games in (32, 512):
        sizes = {"play.games": games, "agent.batch_size": games}
        config = deep_config({"levels": folder, "eval.levels": folder} | sizes)
        with apart(partial(_own_training, config), partial(_peer_training, config, levels)) as trainings:
            ours, theirs = (_DEEP_ROWS * games / taken for taken in seconds(*trainings, at_least=3))
        yield rate(f"train deep, {games} games", ours, "steps/s", theirs, against)
    peer = _peer(config, levels)
    env = gymnasium.make("DeceiverMarioCentred-v0", levels=levels)

    def peer_episode(level: Level, ticks: int) -> None:
        observation = env.reset(options={"level": level})[0]
        for _ in range(ticks):
            observation, _, terminated, _, _ = env.step(peer.predict(observation, deterministic=True)[0])
            observation = env.reset()[0] if terminated else observation

    yield _evaluation("deep", find_player("deep"), levels, peer_episode, against)


def _own_training(config: DeepConfig) -> Work:
    set_up_compute("cpu", "float32", config.threads)
    run = create_deep_run(config)
    rows = Training(Session(run), config, material_of(run)).run()
    return flushing_denormals()(lambda: list(islice(rows, _DEEP_ROWS)))


def _peer_training(config: DeepConfig, levels: list[Level]) -> Work:
    torch.set_num_threads(config.threads)
    peer = _peer(config, levels)
    return lambda: peer.learn(_DEEP_ROWS * config.play.games, reset_num_timesteps=False)


def _peer(config: DeepConfig, levels: list[Level]) -> Any:
    """The same hidden layers, batch, returns and updates a step."""
    from stable_baselines3 import DQN
    from stable_baselines3.common.logger import Logger
    from stable_baselines3.common.vec_env import DummyVecEnv

    agent, play = config.agent, config.play
    make = partial(gymnasium.make, "DeceiverMarioCentred-v0", levels=levels, hold_ticks=play.hold_ticks)
    peer = DQN(
        "MlpPolicy",
        DummyVecEnv([make] * play.games),
        buffer_size=agent.replay_rows * play.games,
        learning_starts=WARMUP_ROWS * play.games,
        batch_size=agent.batch_size,
        train_freq=1,
        gradient_steps=agent.updates,
        n_steps=agent.n_step,
        target_update_interval=agent.target_updates * play.games,
        exploration_initial_eps=0.05,
        policy_kwargs={"net_arch": [agent.width, *[agent.width // 2] * (agent.depth - 1)]},
        seed=0,
        device="cpu",
    )
    peer.set_logger(Logger(None, []))
    return peer
