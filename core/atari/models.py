"""A run's trained networks: written by its stages, and read back by them and by viewers."""

import hashlib
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np
import torch
from torch import nn

from deceiver.agents.dqn import Policy
from deceiver.agents.networks import QNetwork
from deceiver.core.atari.config import FRAME_SHAPE, AtariConfig
from deceiver.core.atari.outputs import Clips, Outputs
from deceiver.core.compute import seeded
from deceiver.core.errors import InputError, damaged
from deceiver.core.runs.files import load_tree, save_tree
from deceiver.core.runs.folder import RunFolder
from deceiver.core.seeds import stream_seed
from deceiver.generators.predictor import Predictor

if TYPE_CHECKING:
    from deceiver.generators.diffusion import Diffusion

Network = TypeVar("Network", bound=nn.Module)
CPU = torch.device("cpu")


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


def new_predictor(config: AtariConfig, actions: int) -> Predictor:
    return seeded(
        stream_seed(config.seed, "predictor"),
        lambda: Predictor(config.predictor, config.clip_shape[0], actions),
    )


def new_diffusion(config: AtariConfig, name: str, background: Clips | None = None) -> "Diffusion":
    from deceiver.generators.diffusion import Diffusion  # diffusers takes seconds to import

    centre = np.zeros(FRAME_SHAPE, np.uint8) if background is None else background
    return seeded(
        stream_seed(config.seed, "diffusion", name),
        lambda: Diffusion(config.diffusion, config.clip_shape[0], centre),
    )


def _saved(run: RunFolder, path: Path, what: str) -> tuple[AtariConfig, int]:
    if not path.exists():
        raise InputError(f"{run.name} has saved no {what}.", f"See where it stands: deceiver show {run.name}")
    if not (names := run.state().results.get("action_names")):
        raise damaged(run.state_path, "it names no actions")
    return run.config(AtariConfig), len(names)


def load_policy(run: RunFolder, device: torch.device = CPU) -> Policy:
    """The agent as of the run's latest checkpoint."""
    path = Outputs(run).agent_path
    config, actions = _saved(run, path, "Atari agent")
    return Policy(load_weights(path, QNetwork(config.agent, actions)), actions, device)


def load_predictor(run: RunFolder, device: torch.device = CPU) -> Predictor:
    path = Outputs(run).path("predictor")
    config, actions = _saved(run, path, "action predictor")
    return load_weights(path, new_predictor(config, actions)).to(device)


def load_diffusion(run: RunFolder, name: str, device: torch.device = CPU) -> "Diffusion":
    """The averaged weights of the `shared`, `positive` or `negative` model, as of its latest checkpoint."""
    path = Outputs(run).path(f"diffusion {name}")
    config, _ = _saved(run, path, f"{name} diffusion model")
    return load_weights(path, new_diffusion(config, name)).to(device)
