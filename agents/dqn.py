"""Deep Q-learning: an update, its step size and the target network."""

import copy
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from deceiver.agents.captured import Captured
from deceiver.agents.learner import Floats, Learner, Task
from deceiver.agents.replay import Frames, Ids
from deceiver.agents.rounded import exploring, keep_rounded
from deceiver.agents.settings import AgentSettings


def learning_rate_at(progress: float, settings: AgentSettings) -> float:
    """`progress` runs from 0 to 1 over the run."""
    if not settings.cooldown_share:
        return settings.learning_rate
    return settings.learning_rate * min(1.0, (1 - progress) / settings.cooldown_share)


class DQN(Learner):
    takes_tensors = True

    def __init__(self, task: Task, network: nn.Module | None = None) -> None:
        super().__init__(task, network)
        self.target_network = copy.deepcopy(self.network).requires_grad_(False)
        # Not in a subclass, which may want every gradient, or write weights in its own way.
        ours = type(self) is DQN and task.bfloat16 and self.device.type == "cpu"
        self._rounded = keep_rounded(self.network, self.target_network) if ours else []
        self._captured = Captured(self._step) if task.cuda_graph and self.device.type == "cuda" else None
        self._learning_rate = torch.zeros(
            (), device=self.device
        )  # a graph would keep a plain number for good

    @cached_property
    def optimizer(self) -> torch.optim.Optimizer:
        """Not before it is needed: the first takes a second of imports, which evaluating does without."""
        settings, weights = self.settings, self.network.parameters()
        optimizer = torch.optim.AdamW(
            weights,
            settings.learning_rate,
            eps=settings.adam_epsilon,
            weight_decay=settings.weight_decay,
            fused=True,
        )
        for layer in self._rounded:
            optimizer.register_step_post_hook(layer.step)
        return optimizer

    def explore(self, states: Frames, step: int, rng: np.random.Generator) -> Ids:
        with exploring(self._rounded):
            return super().explore(states, step, rng)

    def prepare(self, background: Frames) -> None:
        super().prepare(background)
        self.copy_to_target()

    def after_step(self, before: int, step: int) -> None:
        if step // self.settings.target_every_steps > before // self.settings.target_every_steps:
            self.copy_to_target(self.settings.target_share)

    def update(self, batch: Iterable[Any], step: int) -> tuple[float, Floats, Floats]:
        """One step of Adam on the columns of a `Batch`, as arrays or tensors."""
        rate = learning_rate_at(step / self.task.steps, self.settings)
        self.optimizer.param_groups[0]["lr"] = self._learning_rate.fill_(rate) if self._captured else rate
        columns = (torch.as_tensor(column, device=self.device) for column in batch)
        found = (self._captured or self._step)(*columns).numpy(force=True)
        self.best_values = found[3:]
        return float(found[0, 0]), found[1], found[2]

    def _step(
        self, states: Tensor, actions: Tensor, returns: Tensor, discounts: Tensor, next_states: Tensor
    ) -> Tensor:
        with torch.autocast(
            self.device.type, torch.bfloat16, enabled=self.task.bfloat16, cache_enabled=False
        ):
            with torch.no_grad():
                # y = G + γⁿ Q(s', argmax_a Q(s', a; θ or θ⁻); θ⁻)
                next_values = self.target_network(next_states)
                chooser = self.network(next_states) if self.settings.double else next_values
                next_best = next_values.gather(1, chooser.argmax(1, keepdim=True))[:, 0]
                targets = returns + discounts * next_best
            all_values = self.network(states)
        values = all_values.gather(1, actions[:, None])[:, 0]
        # Advantage learning (Bellemare et al. 2016): y − α (max_a Q(s, a) − Q(s, action))
        best = all_values.detach().amax(dim=1)
        targets -= self.settings.action_gap * (best - values.detach())
        loss = (functional.huber_loss if self.settings.loss == "huber" else functional.mse_loss)(
            values, targets
        )
        self.optimizer.param_groups[0]["capturable"] = (
            loss.is_cuda and torch.cuda.is_current_stream_capturing()
        )
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        return torch.stack([loss.expand_as(values), targets - values, values, best, next_best]).detach()

    def copy_to_target(self, share: float = 1.0) -> None:
        if share == 1:
            self.target_network.load_state_dict(self.network.state_dict())
            return
        for slow, online in zip(self.target_network.parameters(), self.network.parameters(), strict=True):
            slow.lerp_(online.detach(), share)

    def state(self) -> dict[str, Any]:
        return {"optimizer": self.optimizer.state_dict()} | super().state()

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        # Fused Adam walks raw memory, so its moments must be laid out like their weights.
        for weights, moments in self.optimizer.state.items():
            for name in ("exp_avg", "exp_avg_sq"):
                moments[name] = torch.empty_like(weights).copy_(moments[name])
