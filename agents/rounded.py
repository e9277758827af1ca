"""A large dense layer that keeps its weights in bfloat16 too, for a CPU with units for that.

Autocast rounds all the weights at each call and widens their gradient again, and those passes through
memory take as long as the products. Here one pass takes Adam's step and rounds the result.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from deceiver.agents import bfloat16
from deceiver.agents.bfloat16 import Array, as_array, as_tensor, narrowed, rounded, widened
from deceiver.agents.compiled import compiled, compiled_sums


@compiled
def _adam(
    weights: Array, mean: Array, square: Array, copy: Array, gradient: Array, units: Array, factors: Array
) -> None:
    """`gradient` has the rows `units`. That of the other rows is zero."""
    shrink, first, second, keep, rate, correction, epsilon = factors
    places, idle = np.full(len(weights), -1), np.zeros_like(gradient[0])
    places[units] = np.arange(len(units))
    for unit, place in enumerate(places):
        w, m, v, g = weights[unit], mean[unit], square[unit], idle if place < 0 else gradient[place]
        moves = place >= 0 or shrink != 1 or m[0] != 0
        for i in range(0 if moves else len(m)):
            moves |= m[i] != 0
        if not moves:  # a unit that has long been idle
            for i in range(len(v)):
                v[i] *= keep
            continue
        for i in range(len(w)):
            own = widened(g[i])
            m[i] = new_mean = m[i] + first * (own - m[i])
            v[i] = new_square = keep * v[i] + second * own * own
            w[i] = new = shrink * w[i] - rate * new_mean / (np.sqrt(new_square) * correction + epsilon)
            copy[unit, i] = narrowed(new, copy)


@compiled_sums
def _for_one(weights: Array, x: Array, bias: Array) -> Array:
    """torch's kernels for bfloat16 are made for many rows of `x`."""
    values = np.empty((1, len(weights)), np.float32)
    for unit in range(len(weights)):
        total = bias[unit]
        for i in range(x.shape[1]):
            total += widened(weights[unit, i]) * x[0, i]
        values[0, unit] = total
    return values


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, layer: "RoundedLinear", x: Tensor) -> Tensor:
        context.layer, context.x = layer, x
        return (as_tensor(layer.rounded()) @ x.T).T.contiguous()  # x @ W.T would repack the weights

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[None, Tensor]:
        # Behind a ReLU, most units have no gradient from any sample. Some of those make up a usual count.
        idle = ~as_array(gradients[0].any(dim=0))
        units = np.argsort(idle, kind="stable")[: bfloat16.usual(max(1, int((~idle).sum())))]
        gradient = as_tensor(as_array(gradients[0]).take(units, axis=1))
        context.layer.gradient = as_array(gradient.T @ context.x), units
        return None, gradient @ as_tensor(context.layer.rounded().take(units, axis=0))


class RoundedLinear(nn.Linear):
    """A plain layer, until `kept` is set. Under autocast its weights then have no `grad`: `step` moves them.

    Whoever sets it must change them in no other way that torch does not count, such as through `.data`.
    """

    kept = exploring = False
    gradient: tuple[Array, Array] | None = None
    _copy: Array
    _copy_of: tuple[int, int] | None = None

    def rounded(self) -> Array:
        if self._copy_of != (now := (self.weight.data_ptr(), self.weight._version)):
            self._copy, self._copy_of = rounded(as_array(self.weight), self.out_features), now
        return self._copy

    def forward(self, input: Tensor) -> Tensor:
        if self.exploring and len(input) == 1:
            return as_tensor(_for_one(self.rounded(), as_array(input), as_array(self.bias)))
        if not (self.kept and input.dtype == torch.bfloat16):
            return super().forward(input)
        product: Callable[..., Tensor] = _Product.apply
        return product(self, input) + self.bias

    def step(self, adam: torch.optim.Optimizer, *_: Any) -> None:
        """A hook for after `adam`'s step, with its settings and in its state. A decay is AdamW's."""
        if self.gradient is None:
            return
        group, state = adam.param_groups[0], adam.state[self.weight]
        if not state:
            state["step"] = torch.zeros(())
            state |= {name: torch.zeros_like(self.weight) for name in ("exp_avg", "exp_avg_sq")}
        count, rate, (first, second) = state["step"].add_(1).item(), group["lr"], group["betas"]
        factors = (
            *(1 - rate * group["weight_decay"], 1 - first, 1 - second, second),
            *(rate / (1 - first**count), (1 - second**count) ** -0.5, group["eps"]),
        )
        weights, mean, square = map(as_array, (self.weight, state["exp_avg"], state["exp_avg_sq"]))
        _adam(weights, mean, square, self._copy, *self.gradient, np.array(factors, np.float32))
        self.gradient = None


def keep_rounded(*networks: nn.Module) -> list[RoundedLinear]:
    """Turn it on in each layer that can do it. Returns those layers."""
    layers = [part for network in networks for part in network.modules() if isinstance(part, RoundedLinear)]
    for layer in layers:
        layer.kept = True
    return layers


@contextmanager
def exploring(layers: Sequence[RoundedLinear]) -> Iterator[None]:
    """Act on the rounded weights, which are half as much to read. For one state, autocast gains nothing else.

    Evaluation does not, so that a run's scores are those of its saved weights on any machine.
    """
    for layer in layers:
        layer.exploring = True
    try:
        yield
    finally:
        for layer in layers:
            layer.exploring = False
