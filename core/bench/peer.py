"""The paper's DQN as Stable-Baselines3 trains it."""

from importlib.metadata import version
from importlib.util import find_spec
from typing import TYPE_CHECKING

import torch

from deceiver.core.bench.apart import Work
from deceiver.core.errors import InputError
from deceiver.core.methods.config import RunConfig, run_config
from deceiver.core.settings import Layer

if TYPE_CHECKING:
    from stable_baselines3 import DQN

# The paper's agent as it runs once ε has fallen, which is most of its time, with a short warm-up.
SETTLED = {
    "preset": "paper",
    "method": "none",
    "agent.warmup_steps": 1000,
    "agent.epsilon_steps": 0,
    "agent.replay_size": 10_000,
}


def peer_name() -> str:
    if not find_spec("stable_baselines3"):
        raise InputError(
            "This benchmark needs Stable-Baselines3.", "Install it: pip install 'stable-baselines3>=2.7'"
        )
    return f"Stable-Baselines3 {version('stable-baselines3')}"


def settled(game: str, changes: Layer | None = None) -> RunConfig:
    return run_config(SETTLED, {"game": game}, changes or {})


def peer_dqn(config: RunConfig) -> "DQN":
    """With the game, network, batch, updates per step, ε, device and threads of `config`."""
    from stable_baselines3 import DQN
    from stable_baselines3.common.env_util import make_atari_env
    from stable_baselines3.common.logger import Logger
    from stable_baselines3.common.vec_env import VecFrameStack

    torch.set_num_threads(config.threads or torch.get_num_threads())
    agent, name = config.agent, config.game.title().replace("_", "")
    game = make_atari_env(
        f"ale_py:{name}NoFrameskip-v4", seed=0, wrapper_kwargs={"terminal_on_life_loss": False}
    )
    model = DQN(
        "CnnPolicy",
        VecFrameStack(game, 4),
        learning_rate=agent.learning_rate,
        buffer_size=agent.replay_size,
        learning_starts=agent.warmup_steps,
        batch_size=agent.batch_size,
        gamma=agent.gamma,
        train_freq=int(agent.update_every_steps),
        target_update_interval=agent.target_every_steps,
        exploration_initial_eps=agent.epsilon_final,
        exploration_final_eps=agent.epsilon_final,
        seed=0,
        device=config.device,
    )
    model.set_logger(Logger(None, []))
    return model


def peer_training(config: RunConfig, steps: int) -> Work:
    """Past its warm-up. Each call trains for `steps` more."""
    model = peer_dqn(config).learn(config.agent.warmup_steps)
    return lambda: model.learn(steps, reset_num_timesteps=False)
