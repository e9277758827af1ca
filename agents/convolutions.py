"""Convolutions that compute each distinct neighbourhood of a batch once.

A game's frames are mostly flat areas, scenery and a few sprites, which recur from place to place and
from sample to sample. So a layer's output is kept as a table of its distinct values, with each place's
number in that table. Values and gradients are those of `conv2d`, which a GPU uses instead.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from deceiver.agents.compiled import compiled
from deceiver.agents.distinct import BLOCK, OUTSIDE, Array, distinct_blocks, distinct_windows


@compiled
def _joined(table: Array, members: Array) -> Array:
    """Row i is the rows `members[i]` of `table`, end to end."""
    rows = np.empty((*members.shape, table.shape[1]), np.float32)
    for i in range(len(members)):
        for k in range(members.shape[1]):
            if members[i, k] == OUTSIDE:
                rows[i, k] = 0
            else:
                member = np.uint64(members[i, k])
                for channel in range(table.shape[1]):
                    rows[i, k, channel] = table[member, channel]
    return rows.reshape(len(rows), -1)


@compiled
def _joined_gradient(joined: Array, members: Array, table: Array) -> Array:
    rows, gradient = joined.reshape(*members.shape, -1), np.zeros_like(table)
    for i in range(len(members)):
        for k in range(members.shape[1]):
            if members[i, k] != OUTSIDE:
                member = np.uint64(members[i, k])
                for channel in range(table.shape[1]):
                    gradient[member, channel] += rows[i, k, channel]
    return gradient


@compiled
def _summed(parts: Array, members: Array, bias: Array) -> Array:
    """Row i is relu(bias + Σₖ part k of row `members[i, k]`)."""
    split, table = parts.reshape(len(parts), -1, len(bias)), np.empty((len(members), len(bias)), np.float32)
    for i in range(len(members)):
        for channel in range(len(bias)):
            table[i, channel] = bias[channel]
        for k in range(members.shape[1]):
            member = np.uint64(members[i, k])
            for channel in range(len(bias)):
                table[i, channel] += split[member, k, channel]
        for channel in range(len(bias)):
            table[i, channel] = np.maximum(table[i, channel], np.float32(0))
    return table


@compiled
def _summed_gradient(gradient: Array, members: Array, table: Array, rows: int) -> tuple[Array, Array]:
    """Of the parts and of the bias. It overwrites `gradient`."""
    channels = table.shape[1]
    parts, bias = np.zeros((rows, members.shape[1], channels), np.float32), np.zeros(channels, np.float32)
    for i in range(len(members)):
        for channel in range(channels):
            gradient[i, channel] *= np.float32(table[i, channel] > 0)
            bias[channel] += gradient[i, channel]
        for k in range(members.shape[1]):
            member = np.uint64(members[i, k])
            for channel in range(channels):
                parts[member, k, channel] += gradient[i, channel]
    return parts.reshape(rows, -1), bias


def _product(left: Array, right: Array) -> Array:
    """On torch's threads, and in float32: bfloat16 kernels would be compiled anew for each table's length."""
    out = np.empty((len(left), right.shape[1]), np.float32)
    torch.mm(torch.from_numpy(left), torch.from_numpy(right), out=torch.from_numpy(out))
    return out


class Convolution(nn.Module):
    """`layer` and a ReLU, cut to `side` × `side` places. Its kernel and padding are multiples of its stride.

    The input is cut into blocks of stride × stride. One matrix product gives what each distinct block adds
    to the reach × reach outputs that see it. With a stride of 1, a block is the whole kernel. `weight`
    is that product's matrix, so that no update has to rearrange it.
    """

    def __init__(self, layer: nn.Conv2d, side: int) -> None:
        super().__init__()
        outputs, self.inputs, kernel, _ = layer.weight.shape
        self.stride, self.padding, self.side = layer.stride[0], int(layer.padding[0]), side
        self.block = self.stride if self.stride > 1 else kernel
        self.reach = kernel // self.block
        split = layer.weight.detach().view(outputs, self.inputs, *(self.reach, self.block) * 2)
        matrix = split.permute(3, 5, 1, 2, 4, 0).reshape(self.block**2 * self.inputs, -1)
        self.weight, self.bias = nn.Parameter(matrix.contiguous()), layer.get_parameter("bias")

    def kernel(self, matrix: Tensor) -> Tensor:
        """`matrix` laid out as `conv2d` takes it."""
        split = matrix.view(self.block, self.block, self.inputs, self.reach, self.reach, -1)
        return split.permute(5, 2, 3, 0, 4, 1).flatten(4).flatten(2, 3)

    def whole(self, x: Tensor, matrix: Tensor) -> Tensor:
        """Compute every place of `x`, (sample, channel, height, width)."""
        far = (self.side - 1) * self.stride + self.reach * self.block - self.padding - x.shape[3]
        x = functional.pad(x, (self.padding, far) * 2) if self.padding or far else x
        return functional.conv2d(x, self.kernel(matrix), self.bias, self.stride).relu()


class _Tabled(torch.autograd.Function):
    """All the layers as one step of autograd, whose bookkeeping would otherwise cost as much as they do."""

    @staticmethod
    def forward(
        context: Any, layers: Sequence[Convolution], ids: Array, table: Array, *tensors: Tensor
    ) -> Tensor:
        weights = [tensor.numpy(force=True) for tensor in tensors]
        context.steps = []
        for layer, matrix, bias in zip(layers, weights[::2], weights[1::2], strict=True):
            inputs, blocks, rows = table, None, table
            if context.steps:
                side = layer.side + layer.reach - 1
                ids, blocks = distinct_windows(ids, layer.block, layer.stride, layer.padding, side)
                rows = _joined(inputs, blocks)
            if layer.reach > 1:
                ids, seen = distinct_windows(ids, layer.reach, 1, 0, layer.side)
            else:
                seen = np.arange(len(rows), dtype=np.int32).reshape(-1, 1)
            table = _summed(_product(rows, matrix), seen, bias)
            context.steps.append((inputs, blocks, rows, matrix, seen, table))
        context.last = ids.reshape(len(ids), -1), table
        return torch.from_numpy(_joined(table, context.last[0]))

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        gradient = _joined_gradient(gradients[0].contiguous().numpy(), *context.last)
        found: list[Array] = []
        for inputs, blocks, rows, matrix, seen, table in reversed(context.steps):
            parts, bias = _summed_gradient(gradient, seen, table, len(rows))
            found[:0] = _product(rows.T, parts), bias
            if blocks is not None:
                gradient = _joined_gradient(_product(parts, matrix.T), blocks, inputs)
        return None, None, None, *map(torch.from_numpy, found)


class Convolutions(nn.Module):
    """Three layers over uint8 frames less a background. The first has a stride of 4 and no padding.

    Its channels are `mixture` times the frames. The result is (sample, height × width × channel).
    """

    mixture: Tensor

    def __init__(self, mixture: Tensor, layers: Iterable[Convolution]) -> None:
        super().__init__()
        self.register_buffer("mixture", mixture, persistent=False)
        self.first, self.second, self.third = self.layers = tuple(layers)

    def _weights(self) -> list[Tensor]:
        """Each layer's matrix and bias. Mixing the first one's filters costs less than mixing the frames."""
        weights = [weights for layer in self.layers for weights in (layer.weight, layer.bias)]
        by_frame = weights[0].view(BLOCK**2, len(self.mixture), -1)
        with torch.autocast(by_frame.device.type, enabled=False):
            return [(self.mixture.T @ by_frame).view_as(weights[0]), *weights[1:]]

    def whole(self, frames: Tensor, background: Tensor) -> Tensor:
        x = (frames.float() - background).contiguous(memory_format=torch.channels_last)
        for layer, matrix in zip(self.layers, self._weights()[::2], strict=True):
            x = layer.whole(x, matrix)
        return x.permute(0, 2, 3, 1).flatten(1)

    def forward(self, frames: Tensor, background: Tensor) -> Tensor:
        if not frames.is_cpu or not len(frames):
            return self.whole(frames, background)
        words = (pixels.contiguous().numpy().view(np.int32) for pixels in (frames, background))
        tabled: Callable[..., Tensor] = _Tabled.apply
        return tabled(self.layers, *distinct_blocks(*words), *self._weights())
