"""Networks as files in a run, and the run's agent read back from its own."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

import torch
from torch import nn

from deceiver.agents.dqn import DQN
from deceiver.agents.learner import CPU, Learner, Policy, Task
from deceiver.agents.sprites.layout import SPRITE_SHAPE
from deceiver.core.compute import seeded
from deceiver.core.errors import InputError, damaged
from deceiver.core.imports import own_object
from deceiver.core.runs.files import load_tree, save_tree
from deceiver.core.runs.folder import RunFolder
from deceiver.core.seeds import stream_seed
from deceiver.core.training.settings import DQN_NAME, TrainingConfig, agent_path, training_config
from deceiver.core.views.frames import FRAME_SHAPE

Network = TypeVar("Network", bound=nn.Module)


def weights_sha256(network: nn.Module) -> str:
    digest = hashlib.sha256()
    for name, tensor in network.state_dict().items():
        digest.update(name.encode() + tensor.numpy(force=True).tobytes())
    return digest.hexdigest()


def save_weights(path: Path, network: nn.Module) -> None:
    save_tree(path, network.state_dict())


def load_weights(path: Path, network: Network) -> Network:
    try:
        network.load_state_dict(load_tree(path))
    except RuntimeError:
        raise damaged(path, "it does not fit the network that the run's config.toml describes") from None
    return network


def saved_form(run: RunFolder, path: Path, what: str) -> tuple[int, tuple[int, ...]]:
    """The count of the run's actions and the shape of its frames, if it has saved `path`."""
    if not path.exists():
        raise InputError(f"{run.name} has saved no {what}.", f"See where it stands: deceiver show {run.name}")
    if not (names := (results := run.state().results).get("action_names")):
        raise damaged(run.state_path, "it names no actions")
    return len(names), tuple(results.get("frame_shape", FRAME_SHAPE))


def learner_class(name: str) -> type[Learner]:
    found = DQN if name == DQN_NAME else own_object("learner", name)
    if not (isinstance(found, type) and issubclass(found, Learner)):
        raise InputError(
            f"{name} is not a learner.", "Give a subclass of deceiver.Learner or of deceiver.DQN."
        )
    if missing := found.__abstractmethods__:
        raise InputError(f"The learner {name} has no method called {min(missing)}.")
    return found


def new_learner(
    config: TrainingConfig,
    actions: Sequence[str],
    shape: tuple[int, ...],
    device: torch.device,
    *,
    bfloat16: bool = False,
) -> Learner:
    device = CPU if shape == SPRITE_SHAPE else device  # a GPU would take longer to start on so little work
    build, task = (
        learner_class(config.learner),
        Task(
            len(actions),
            config.agent,
            config.steps,
            device,
            bfloat16,
            config.cuda_graph,
            shape,
            tuple(actions),
        ),
    )
    return seeded(stream_seed(config.seed, "agent"), lambda: build(task))


def load_policy(run: RunFolder, device: torch.device = CPU) -> Policy:
    """The agent as of the run's latest checkpoint."""
    _, shape = saved_form(run, agent_path(run), "Atari agent")
    learner = new_learner(training_config(run), run.state().results["action_names"], shape, device)
    load_weights(agent_path(run), learner.network)
    return learner
