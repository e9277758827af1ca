"""Deep Q-learning: one update, and the schedules around it."""

import copy
from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from deceiver.agents.captured import Captured
from deceiver.agents.settings import AgentSettings

Floats = NDArray[np.float32]


def epsilon_at(step: int, settings: AgentSettings) -> float:
    """1 through the warm-up, then a straight line to `epsilon_final`."""
    if step < settings.warmup_steps:
        return 1.0
    left = 1 - (step - settings.warmup_steps) / settings.epsilon_steps if settings.epsilon_steps else 0.0
    return settings.epsilon_final + (1 - settings.epsilon_final) * max(0.0, left)


def learning_rate_at(progress: float, settings: AgentSettings) -> float:
    """`progress` runs from 0 to 1 over the run."""
    if not settings.cooldown_share:
        return settings.learning_rate
    return settings.learning_rate * min(1.0, (1 - progress) / settings.cooldown_share)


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


class DQN(Policy):
    def __init__(
        self,
        network: nn.Module,
        actions: int,
        settings: AgentSettings,
        *,
        device: torch.device,
        bfloat16: bool = False,
        cuda_graph: bool = False,
    ) -> None:
        super().__init__(network, actions, device)
        self.settings = settings
        self.bfloat16 = bfloat16
        self.target_network = copy.deepcopy(self.network).requires_grad_(False)
        self.optimizer = torch.optim.Adam(
            self.network.parameters(), settings.learning_rate, eps=settings.adam_epsilon, fused=True
        )
        self._captured = Captured(self._step) if cuda_graph and device.type == "cuda" else None
        self._learning_rate = torch.zeros((), device=device)  # a graph would keep a plain number for good

    def update(self, batch: Iterable[Any], learning_rate: float) -> tuple[float, Floats, Floats]:
        """One step of Adam on the columns of a `Batch`, as arrays or tensors.

        Returns the loss, and each sample's TD error and Q-value.
        """
        rate = self._learning_rate.fill_(learning_rate) if self._captured else learning_rate
        self.optimizer.param_groups[0]["lr"] = rate
        columns = (torch.as_tensor(column, device=self.device) for column in batch)
        losses, errors, values = (self._captured or self._step)(*columns).numpy(force=True)
        return float(losses[0]), errors, values

    def _step(
        self, states: Tensor, actions: Tensor, returns: Tensor, discounts: Tensor, next_states: Tensor
    ) -> Tensor:
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16, cache_enabled=False):
            with torch.no_grad():
                # y = G + γⁿ Q(s', argmax_a Q(s', a; θ or θ⁻); θ⁻)
                next_values = self.target_network(next_states)
                chooser = self.network(next_states) if self.settings.double else next_values
                targets = returns + discounts * next_values.gather(1, chooser.argmax(1, keepdim=True))[:, 0]
            all_values = self.network(states)
        values = all_values.gather(1, actions[:, None])[:, 0]
        # Advantage learning (Bellemare et al. 2016): y − α (max_a Q(s, a) − Q(s, action))
        targets -= self.settings.action_gap * (all_values.amax(dim=1) - values).detach()
        loss = (functional.huber_loss if self.settings.loss == "huber" else functional.mse_loss)(
            values, targets
        )
        self.optimizer.param_groups[0]["capturable"] = (
            loss.is_cuda and torch.cuda.is_current_stream_capturing()
        )
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        return torch.stack([loss.expand_as(values), targets - values, values]).detach()

    def copy_to_target(self) -> None:
        self.target_network.load_state_dict(self.network.state_dict())

    def state(self) -> dict[str, Any]:
        return {name: getattr(self, name).state_dict() for name in ("network", "target_network", "optimizer")}

    def restore(self, state: dict[str, Any]) -> None:
        for name, part in state.items():
            getattr(self, name).load_state_dict(part)
        # Fused Adam walks raw memory, so its moments must be laid out like their weights.
        for weights, moments in self.optimizer.state.items():
            for name in ("exp_avg", "exp_avg_sq"):
                moments[name] = torch.empty_like(weights).copy_(moments[name])
