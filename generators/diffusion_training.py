"""Fit a diffusion model to clips, keeping an average of its weights."""

import copy
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor

from deceiver.generators.diffusion import Clips, Diffusion
from deceiver.generators.muon import Muon
from deceiver.generators.settings import CLIPS_IN_A_PART
from deceiver.generators.threads import backward_in_parts


class DiffusionTraining:
    """`averaged` is the model to sample from."""

    def __init__(
        self, model: Diffusion, clips: Clips, updates: int, *, seed: int, bfloat16: bool, threads: int = 1
    ) -> None:
        self.model, self.clips, self.bfloat16 = model, model.prepared(clips), bfloat16
        self.done, self.total, self.threads = 0, updates, model.usable_threads(threads)
        self.settings = settings = model.settings
        self.averaged = copy.deepcopy(model).requires_grad_(False)
        self.generator = torch.Generator().manual_seed(seed)
        self.order = torch.empty(0, dtype=torch.int64)
        named = dict(model.named_parameters())
        muon = settings.optimizer == "muon"
        matrices = [
            named.pop(name)
            for name in list(named)
            if muon and name.endswith("weight") and named[name].ndim > 1
        ]
        self.optimizers: list[torch.optim.Optimizer] = [
            torch.optim.Adam(named.values(), settings.learning_rate, foreach=True)
        ]
        if matrices:
            self.optimizers.append(Muon(matrices, settings.learning_rate, threads=self.threads))

    def _next_batch(self) -> Clips:
        size = self.settings.batch_size
        while len(self.order) < size:
            self.order = torch.cat([self.order, torch.randperm(len(self.clips), generator=self.generator)])
        chosen, self.order = self.order[:size], self.order[size:]
        return self.clips[chosen.tolist()]

    def _learning_rate(self) -> float:
        if self.settings.optimizer == "adam":
            return self.settings.learning_rate
        return self.settings.learning_rate * min(1, (self.done + 1) / 20, 2 * (1 - self.done / self.total))

    def _backward(self, batch: Clips) -> float:
        model, device = self.model, self.model.background.device.type
        most = -(-len(batch) // CLIPS_IN_A_PART)
        count = most if device == "cpu" and not model.compact else min(most, self.threads)
        seeds = torch.randint(2**62, (count,), generator=self.generator).tolist()

        def loss_of(part: tuple[Clips, int]) -> Tensor:
            clips, seed = part
            with torch.autocast(device, torch.bfloat16, enabled=self.bfloat16):
                return model.loss(clips, torch.Generator().manual_seed(seed)) * (len(clips) / len(batch))

        parts = zip(np.array_split(batch, count), seeds, strict=True)
        return backward_in_parts(loss_of, parts, tuple(model.parameters()), self.threads)

    def run(self) -> Iterator[dict[str, float]]:
        weights, averages = tuple(self.model.parameters()), tuple(self.averaged.parameters())
        while self.done < self.total:
            loss = self._backward(self._next_batch())
            for optimizer in self.optimizers:
                optimizer.param_groups[0]["lr"] = self._learning_rate()
                optimizer.step()
            self.done += 1
            # The average starts short, so that the random first weights leave it quickly.
            decay = min(self.settings.ema_decay, self.done / (self.done + 10))
            with torch.no_grad():
                torch._foreach_lerp_(averages, weights, 1 - decay)
            if self.done == self.total:
                self.averaged.calibrate(self.clips)
            yield {"loss": loss}

    def state(self) -> dict[str, Any]:
        return {
            "done": self.done,
            "model": self.model.state_dict(),
            "averaged": self.averaged.state_dict(),
            "optimizers": [optimizer.state_dict() for optimizer in self.optimizers],
            "generator": self.generator.get_state(),
            "order": self.order,
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.done, self.order = state["done"], state["order"]
        self.model.load_state_dict(state["model"])
        self.averaged.load_state_dict(state["averaged"])
        for optimizer, saved in zip(self.optimizers, state["optimizers"], strict=True):
            optimizer.load_state_dict(saved)
        self.generator.set_state(state["generator"])
