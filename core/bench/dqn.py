"""The paper's DQN beside Stable-Baselines3's: same game, network, batch, updates per step, ε and threads."""

import multiprocessing
import time
from collections.abc import Callable, Iterator
from importlib.metadata import version
from importlib.util import find_spec
from multiprocessing.connection import Connection
from statistics import median

import torch

from deceiver.core import machine
from deceiver.core.atari.config import AtariConfig, atari_config
from deceiver.core.atari.training import AgentTraining
from deceiver.core.bench.rows import Row, rate
from deceiver.core.compute import flushing_denormals, set_up_compute
from deceiver.core.errors import InputError

_GAMES = {"pong": "Pong", "riverraid": "Riverraid"}
_WARMUP_STEPS, _ROUND_STEPS, _ROUNDS = 1000, 600, 5

Train = Callable[[int], None]


def require_peer() -> None:
    if not find_spec("stable_baselines3"):
        raise InputError(
            "This benchmark needs Stable-Baselines3.", "Install it: pip install 'stable-baselines3>=2.7'"
        )


def _ours(config: AtariConfig) -> Train:
    training = AgentTraining(config, set_up_compute(config.device, config.precision, config.threads))
    loop = training.run()

    def train(steps: int) -> None:
        end = training.done + steps
        with flushing_denormals():
            while training.done < end:
                next(loop)

    return train


def _theirs(config: AtariConfig) -> Train:
    from stable_baselines3 import DQN
    from stable_baselines3.common.env_util import make_atari_env
    from stable_baselines3.common.vec_env import VecFrameStack

    torch.set_num_threads(config.threads)
    agent = config.agent
    game = make_atari_env(
        f"ale_py:{_GAMES[config.game]}NoFrameskip-v4", seed=0, wrapper_kwargs={"terminal_on_life_loss": False}
    )
    model = DQN(
        "CnnPolicy",
        VecFrameStack(game, 4),
        learning_rate=agent.learning_rate,
        buffer_size=agent.replay_size,
        learning_starts=agent.warmup_steps,
        batch_size=agent.batch_size,
        gamma=agent.gamma,
        train_freq=agent.update_every_steps,
        target_update_interval=agent.target_every_steps,
        exploration_initial_eps=agent.epsilon_final,
        exploration_final_eps=agent.epsilon_final,
        seed=0,
        device=config.device,
    )

    def train(steps: int) -> None:
        model.learn(steps, reset_num_timesteps=False)

    return train


def _rounds(build: Callable[[AtariConfig], Train], config: AtariConfig, pipe: Connection) -> None:
    train = build(config)
    train(_WARMUP_STEPS + 40)
    pipe.send(None)
    while pipe.recv():
        start = time.perf_counter()
        train(_ROUND_STEPS)
        pipe.send(_ROUND_STEPS / (time.perf_counter() - start))


def _speeds(config: AtariConfig) -> list[float]:
    """Ours and theirs, each in a fresh process, since ours tunes its process's memory allocator.

    The two take turns, so that a slow moment on the machine falls on both. Each figure is a median.
    """
    context, speeds = multiprocessing.get_context("spawn"), dict[Connection, list[float]]()
    for build in (_ours, _theirs):
        near, far = context.Pipe()
        context.Process(target=_rounds, args=(build, config, far), daemon=True).start()
        far.close()
        near.recv()
        speeds[near] = []
    for pipe in [*speeds] * _ROUNDS:
        pipe.send(True)
        speeds[pipe].append(pipe.recv())
    for pipe in speeds:
        pipe.send(False)
    return [median(rounds) for rounds in speeds.values()]


def measure() -> Iterator[Row]:
    require_peer()
    compute = set_up_compute()
    units = f"{machine.bfloat16_units()} bfloat16" if machine.bfloat16_units() else "no bfloat16 units"
    changes = {"agent.warmup_steps": _WARMUP_STEPS, "agent.epsilon_steps": 0, "agent.replay_size": 10_000}
    place = {"device": compute.device.type, "threads": compute.threads}
    for game in _GAMES:
        ours, theirs = _speeds(
            atari_config({"game": game, "preset": "paper", "method": "none"}, changes, place)
        )
        peer = f"Stable-Baselines3 {version('stable-baselines3')}"
        yield rate(f"dqn on {game} ({compute}; CPU with {units})", ours, "steps/s", theirs, peer)
