"""Train the level GAN on windows of symbols.

Three losses shape the generator. A critic tells its windows from real ones. An encoder makes it
reconstruct real windows, as in a VAE-GAN; without that it collapses to an empty floor. And the counts of
neighbouring pairs of symbols must match the corpus's, which keeps rare things such as pipes from fading.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

from deceiver.generators.level_gan import (
    LATENT_SIZE,
    WINDOW_COLUMNS,
    GanSettings,
    convolve,
    generator_shapes,
    tile_logits,
)

PRIOR_WEIGHT = 1.5  # of the encoder's KL term, against the reconstruction
GRADIENT_PENALTY, PENALTY_EVERY = 0.5, 4
AVERAGE_RATE = 0.01  # the generator that is handed out is a running average of the one that is trained
PAIR_RATE = 0.05  # one batch holds too few rare pairs to count them, so they are averaged too
MAX_RARITY = 6.0

Weights = dict[str, Tensor]


class GanTraining:
    """`levels` are (row, column) arrays of one height. The generator's symbols index `alphabet`."""

    def __init__(self, levels: Sequence[NDArray[Any]], settings: GanSettings, seed: int) -> None:
        self.settings, self.total, self.done = settings, settings.steps, 0
        joined = np.concatenate(levels, axis=1)
        self.alphabet = np.unique(joined)
        self._rows, symbols = len(joined), len(self.alphabet)
        self._rng = torch.Generator().manual_seed(seed)
        self._columns = torch.from_numpy(np.searchsorted(self.alphabet, joined).T.astype(np.uint8, order="C"))
        ends = np.cumsum([level.shape[1] for level in levels])
        spans = zip([0, *ends], ends - WINDOW_COLUMNS + 1, strict=False)
        self._starts = torch.cat([torch.arange(first, stop) for first, stop in spans])

        sample = self._one_hot(self._windows(4096))
        self._mean = sample.mean((0, 1))  # (row, symbol)
        self._rarity = (self._mean.mean(0) ** -0.25).clamp(max=MAX_RARITY)
        self._real_pairs = _pair_counts(sample)
        self._made_pairs = self._real_pairs.clone()

        self._generator = self._weights(generator_shapes(self._rows, symbols))
        self._generator["tiles.bias"].data += 0.5 * (self._mean.ravel() + 1e-3).log()
        self._encoder = self._weights(_reader_shapes(self._rows * symbols, 2 * LATENT_SIZE), gain=0.6)
        self._critic = self._weights(
            _reader_shapes(self._rows * symbols, 1) | {"patch": (1, 96, 1)}, gain=0.6
        )
        self._average = {name: weight.detach().clone() for name, weight in self._generator.items()}
        self._optimisers = [
            torch.optim.Adam(weights, betas=(0.5, 0.99), fused=True)
            for weights in ([*self._generator.values(), *self._encoder.values()], self._critic.values())
        ]

    def generator(self) -> dict[str, NDArray[np.float32]]:
        return {name: weight.numpy().copy() for name, weight in self._average.items()}

    def run(self) -> Iterator[Mapping[str, float]]:
        while self.done < self.total:
            losses = self._step()
            self.done += 1
            for name, average in self._average.items():
                average.lerp_(self._generator[name].detach(), max(AVERAGE_RATE, 1 / self.done))
            yield {f"losses/{name}": loss.item() for name, loss in losses.items()}

    def state(self) -> dict[str, Any]:
        return {
            "done": self.done,
            "rng": self._rng.get_state(),
            "tensors": self._tensors(),
            "optimisers": [optimiser.state_dict() for optimiser in self._optimisers],
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.done = state["done"]
        self._rng.set_state(state["rng"])
        for tensor, saved in zip(self._tensors(), state["tensors"], strict=True):
            tensor.data.copy_(saved)
        for optimiser, saved in zip(self._optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(saved)

    def _tensors(self) -> list[Tensor]:
        networks = (self._generator, self._encoder, self._critic, self._average)
        return [self._made_pairs, *(weight for network in networks for weight in network.values())]

    def _step(self) -> dict[str, Tensor]:
        settings, progress = self.settings, self.done / self.total
        rate = settings.learning_rate * min(1.0, 2 * (1 - progress) + 0.02)
        windows = self._windows(settings.batch_size)
        real = self._one_hot(windows)
        losses, total = {}, torch.zeros((), requires_grad=True)
        if settings.reconstruction_weight:
            losses["reconstruction"] = self._reconstruction_loss(real, windows)
            total = total + settings.reconstruction_weight * losses["reconstruction"]
        if progress >= settings.warmup_share:
            made = _hard_one_hot(tile_logits(self._generator, self._noise(len(real)), self._rows))
            losses["pairs"] = self._pair_loss(made)
            total = total + settings.pair_weight * losses["pairs"]
            if settings.adversarial_weight:
                losses["critic"] = self._critic_loss(real, made.detach())
                _descend(self._optimisers[1], losses["critic"], rate / 2)
                losses["generator"] = F.softplus(-self._judge(made)).mean()
                total = total + settings.adversarial_weight * losses["generator"]
        _descend(self._optimisers[0], total, rate)
        return losses

    def _reconstruction_loss(self, real: Tensor, windows: Tensor) -> Tensor:
        mean, log_variance = self._read(self._encoder, real)[0].chunk(2, dim=1)
        latents = mean + self._noise(len(real)) * (log_variance / 2).exp()
        logits = tile_logits(self._generator, latents, self._rows).permute(0, 3, 1, 2)
        error = F.cross_entropy(logits, windows, weight=self._rarity, reduction="sum")
        divergence = 0.5 * (mean**2 + log_variance.exp() - 1 - log_variance).sum()
        loss: Tensor = (error + PRIOR_WEIGHT * divergence) / len(real)
        return loss

    def _pair_loss(self, made: Tensor) -> Tensor:
        """Has the gradient of KL(made ‖ real) between the counts of pairs."""
        pairs = _pair_counts(made)
        self._made_pairs.lerp_(pairs.detach(), PAIR_RATE)
        return (pairs * ((self._made_pairs + 0.01) / (self._real_pairs + 0.01)).log()).sum()

    def _critic_loss(self, real: Tensor, made: Tensor) -> Tensor:
        on_real, on_made = self._judge(torch.cat([real, made])).chunk(2)
        loss = (F.softplus(-on_real) + F.softplus(on_made)).mean()
        if self.done % PENALTY_EVERY:
            return loss
        between = real.lerp(made, torch.rand(len(real), 1, 1, 1, generator=self._rng)).requires_grad_()
        (slope,) = torch.autograd.grad(self._judge(between).sum(), between, create_graph=True)
        return loss + GRADIENT_PENALTY * PENALTY_EVERY * (slope / self._rarity).square().sum() / len(real)

    def _judge(self, windows: Tensor) -> Tensor:
        whole, patches = self._read(self._critic, windows)
        verdict: Tensor = whole + 0.2 * convolve(self._critic, "patch", patches).sum(1)
        return verdict

    def _read(self, weights: Weights, windows: Tensor) -> tuple[Tensor, Tensor]:
        """The critic's or encoder's output, and its view of each three columns. Rare symbols stand out."""
        x = ((windows - self._mean) * self._rarity).flatten(2)
        x = F.leaky_relu(convolve(weights, "column", x), 0.2)
        patches = F.leaky_relu(convolve(weights, "near", x), 0.2)
        x = F.leaky_relu(convolve(weights, "halve", patches.reshape(len(x), -1, 192)), 0.2)
        return convolve(weights, "whole", x.reshape(len(x), 1, -1))[:, 0], patches

    def _windows(self, count: int) -> Tensor:
        """(window, column, row)"""
        starts = self._starts[torch.randint(len(self._starts), (count,), generator=self._rng)]
        return self._columns[starts[:, None] + torch.arange(WINDOW_COLUMNS)].long()

    def _one_hot(self, windows: Tensor) -> Tensor:
        return torch.eye(len(self.alphabet))[windows]

    def _noise(self, count: int) -> Tensor:
        return torch.randn(count, LATENT_SIZE, generator=self._rng)

    def _weights(self, shapes: Mapping[str, tuple[int, int, int]], gain: float = 1.0) -> Weights:
        weights = {}
        for layer, (kernel, inputs, outputs) in shapes.items():
            spread = gain * (kernel * inputs) ** -0.5
            weights[f"{layer}.weight"] = spread * torch.randn(kernel, inputs, outputs, generator=self._rng)
            weights[f"{layer}.bias"] = torch.zeros(outputs)
        return {name: weight.requires_grad_() for name, weight in weights.items()}


def _reader_shapes(inputs: int, outputs: int) -> dict[str, tuple[int, int, int]]:
    whole = (WINDOW_COLUMNS - 2) // 2 * 96
    return {
        "column": (1, inputs, 64),
        "near": (3, 64, 96),
        "halve": (1, 192, 96),
        "whole": (1, whole, outputs),
    }


def _hard_one_hot(logits: Tensor) -> Tensor:
    """The likeliest symbols, with the gradient of the softmax: the critic sees what a user would."""
    logits = logits.transpose(2, 3).contiguous()  # torch is slow along a short last axis
    soft = logits.softmax(2)
    hard = (logits == logits.amax(2, keepdim=True)).float()
    return (soft + (hard - soft).detach()).transpose(2, 3)


def _pair_counts(windows: Tensor) -> Tensor:
    """(side by side or one above the other, symbol, symbol), for the mean window."""
    pairs = ((windows[:, :-1], windows[:, 1:]), (windows[:, :, :-1], windows[:, :, 1:]))
    return torch.stack([first.flatten(0, 2).T @ second.flatten(0, 2) for first, second in pairs]) / len(
        windows
    )


def _descend(optimiser: torch.optim.Optimizer, loss: Tensor, rate: float) -> None:
    group = optimiser.param_groups[0]
    group["lr"] = rate
    optimiser.zero_grad()
    loss.backward(inputs=group["params"])
    optimiser.step()
