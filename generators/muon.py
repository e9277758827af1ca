"""Muon (Jordan et al. 2024) for convolutions in float32.

`torch.optim.Muon` takes matrices only and works in bfloat16, which most CPUs emulate slowly.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from deceiver.generators.threads import side_by_side


def orthogonalised(matrix: Tensor) -> Tensor:
    """`matrix` with its singular values pushed towards 1 by a quintic Newton–Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    x: Tensor = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x


class Muon(torch.optim.Optimizer):
    """Steps are scaled to the size of Adam's, so one learning rate serves both."""

    def __init__(
        self, weights: Iterable[Tensor], learning_rate: float, momentum: float = 0.9, *, threads: int = 1
    ) -> None:
        super().__init__(weights, {"lr": learning_rate, "momentum": momentum})
        self.threads = threads

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            ahead = []
            for weights in group["params"]:
                gradient = weights.grad.flatten(1)
                average = self.state[weights].setdefault("average", torch.zeros_like(gradient))
                average.lerp_(gradient, 1 - group["momentum"])
                ahead.append(gradient.lerp(average, group["momentum"]))
            directions = list(side_by_side(orthogonalised, ahead, self.threads))
            for weights, direction in zip(group["params"], directions, strict=True):
                size = group["lr"] * 0.2 * max(direction.shape) ** 0.5
                weights.sub_(direction.reshape(weights.shape), alpha=size)
