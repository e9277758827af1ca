"""What the training loop needs of a learner: that it acts, updates, and saves what it has learnt."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from deceiver.agents.dense import VectorQNetwork
from deceiver.agents.holds import Holds
from deceiver.agents.networks import QNetwork
from deceiver.agents.replay import Batch, Frames
from deceiver.agents.settings import AgentSettings
from deceiver.agents.sprites.layout import SPRITE_SHAPE
from deceiver.agents.sprites.network import SpriteQNetwork

Floats = NDArray[np.float32]
CPU = torch.device("cpu")


def epsilon_at(step: int, settings: AgentSettings) -> float:
    """1 through the warm-up, then a straight line to `epsilon_final`."""
    if step < settings.warmup_steps:
        return 1.0
    left = 1 - (step - settings.warmup_steps) / settings.epsilon_steps if settings.epsilon_steps else 0.0
    return settings.epsilon_final + (1 - settings.epsilon_final) * max(0.0, left)


class Policy:
    """Acts ε-greedily on a network's values."""

    def __init__(self, network: nn.Module, actions: int, device: torch.device) -> None:
        self.network = network.to(device)
        self.actions = actions
        self.device = device

    @torch.inference_mode()
    def values(self, states: NDArray[Any]) -> Floats:
        given = torch.from_numpy(np.require(states, requirements=["C", "W"]))
        values: Floats = self.network(given.to(self.device)).cpu().numpy()
        return values

    def act(self, states: NDArray[Any], epsilon: float, rng: np.random.Generator) -> NDArray[np.int64]:
        actions = rng.integers(self.actions, size=len(states))
        greedy = rng.random(len(states)) >= epsilon
        if greedy.any():
            actions[greedy] = self.values(states).argmax(axis=1)[greedy]
        return actions


class Task(NamedTuple):
    """What a learner is built for."""

    actions: int
    settings: AgentSettings
    steps: int = 1  # of the whole run
    device: torch.device = CPU
    bfloat16: bool = False
    cuda_graph: bool = False
    frame_shape: tuple[int, ...] = (84, 84)  # a state is four frames
    action_names: tuple[str, ...] = ()


class Learner(Policy, ABC):
    """It owns its optimiser and its schedules. `network` is what a run keeps, evaluates and shows."""

    takes_tensors = False  # a batch's frames may then come as tensors that are on its device already
    # (2, sample): the best value of each state and next state of the last batch, if it tells them
    best_values: Floats | None = None

    def __init__(self, task: Task, network: nn.Module | None = None) -> None:
        if network is None and task.frame_shape == SPRITE_SHAPE:
            network = SpriteQNetwork(task.action_names or [str(action) for action in range(task.actions)])
        elif network is None and len(task.frame_shape) == 1:
            network = VectorQNetwork(task.frame_shape[0], task.actions)
        elif network is None:
            network = QNetwork(task.settings, task.actions)
        super().__init__(network, task.actions, task.device)
        self.task, self.settings = task, task.settings
        self.holds = Holds(task.actions, task.settings.longest_hold)

    def explore(self, states: NDArray[Any], step: int, rng: np.random.Generator) -> NDArray[np.int64]:
        epsilon = epsilon_at(step, self.settings)
        if self.settings.longest_hold == 1:
            return self.act(states, epsilon, rng)
        return self.holds.over(self.values(states).argmax(axis=1), epsilon, rng)

    def prepare(self, background: Frames) -> None:
        """Before the first update, with what is usual of the frames so far, or some frames of sprites."""
        if isinstance(self.network, SpriteQNetwork):
            self.network.centre(background)
        elif isinstance(self.network, QNetwork | VectorQNetwork) and self.network.compact:
            self.network.background.copy_(torch.from_numpy(background))

    @abstractmethod
    def update(self, batch: Batch, step: int) -> tuple[float, Floats, Floats]:
        """Learn from `batch`. Returns the loss, and each sample's TD error and value."""

    def after_step(self, before: int, step: int) -> None:
        """The games have moved the run on from step `before`."""

    def state(self) -> dict[str, Any]:
        """By default, every attribute that has a `state_dict`."""
        return {name: part.state_dict() for name, part in vars(self).items() if hasattr(part, "state_dict")}

    def restore(self, state: dict[str, Any]) -> None:
        for name, part in state.items():
            getattr(self, name).load_state_dict(part)
