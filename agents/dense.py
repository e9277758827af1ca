"""Small dense Q-networks over vectors."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from deceiver.agents.replay import STACK


class DenseQNetwork(nn.Module):
    """Duelling, with ReLUs. Each input is first multiplied by its item of `gains`."""

    gains: Tensor
    duel: Tensor

    def __init__(self, gains: NDArray[np.float32], widths: Sequence[int], actions: int) -> None:
        super().__init__()
        self.hidden = nn.ModuleList(nn.Linear(*pair) for pair in pairwise([len(gains), *widths]))
        self.head = nn.Linear(widths[-1], 1 + actions)
        self.head.weight.data /= 10
        nn.init.zeros_(self.head.bias)
        self.register_buffer("gains", torch.from_numpy(gains), persistent=False)
        # Q = V + A − mean A, as a matrix
        duel = torch.cat([torch.ones(1, actions), torch.eye(actions) - 1 / actions])
        self.register_buffer("duel", duel, persistent=False)

    def forward(self, states: Tensor) -> Tensor:
        x = states.float().mul_(self.gains)
        for layer in self.hidden:
            x = layer(x).relu_()
        values: Tensor = self.head(x) @ self.duel
        return values

    @torch.no_grad()
    def layers(self) -> list[tuple[NDArray[np.float32], NDArray[np.float32]]]:
        """The same function as plain (input, output) weights and biases, with a ReLU between layers."""
        weights = [layer.get_parameter("weight").T for layer in self.hidden]
        biases: list[Tensor] = [layer.get_parameter("bias") for layer in self.hidden]
        weights = [weights[0] * self.gains[:, None], *weights[1:], self.head.weight.T @ self.duel]
        biases.append(self.head.bias @ self.duel)
        return [(w.numpy(force=True), b.numpy(force=True)) for w, b in zip(weights, biases, strict=True)]


class VectorQNetwork(nn.Module):
    """It sees the changes between four vectors, and the last. `background` is their mean and spread."""

    background: Tensor
    compact = True

    def __init__(self, numbers: int, actions: int) -> None:
        super().__init__()
        self.register_buffer("background", torch.stack([torch.zeros(numbers), torch.ones(numbers)]))
        self.dense = DenseQNetwork(np.ones(STACK * numbers, np.float32), (128, 128), actions)

    def forward(self, states: Tensor) -> Tensor:
        if states.shape[1:] != (shape := (STACK, self.background.shape[1])):
            raise ValueError(
                f"States must be (n, {shape[0]}, {shape[1]}), and these are {tuple(states.shape)}."
            )
        # A good agent goes far beyond the spread of the first play, so only the very largest are squeezed.
        scores = 4 * ((states - self.background[0]) / (16 * self.background[1])).asinh()
        values: Tensor = self.dense(torch.cat([scores.diff(dim=1), scores[:, -1:]], dim=1).flatten(1))
        return 10 * values.float()  # a reward at every step makes values of tens, which are slow to reach
