"""Convolutions that compute each distinct neighbourhood of a batch once.

A game's frames are mostly flat areas, scenery and a few sprites, which recur from place to place and
from sample to sample. So a layer's output is kept as a table of its distinct values, with each place's
number in that table. Values and gradients are those of `conv2d`, which a GPU uses instead.
Under autocast the tables and the matrix products are in bfloat16, and the sums between them in float32.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from deceiver.agents import bfloat16
from deceiver.agents.bfloat16 import as_array, as_tensor, narrowed, rounded, usual, widened
from deceiver.agents.compiled import compiled
from deceiver.agents.distinct import BLOCK, OUTSIDE, Array, distinct_blocks, distinct_windows


@compiled
def _joined(table: Array, members: Array, length: int) -> Array:
    """Row i is the rows `members[i]` of `table`, end to end. Rows of zeros make up the `length`."""
    rows = np.empty((length, members.shape[1], table.shape[1]), table.dtype)
    rows[len(members) :] = 0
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
    rows, gradient = joined.reshape(len(joined), members.shape[1], -1), np.zeros(table.shape, np.float32)
    for i in range(len(members)):
        for k in range(members.shape[1]):
            if members[i, k] != OUTSIDE:
                member = np.uint64(members[i, k])
                for channel in range(table.shape[1]):
                    gradient[member, channel] += widened(rows[i, k, channel])
    return gradient


@compiled
def _summed(parts: Array, members: Array, bias: Array) -> Array:
    """Row i is relu(bias + Σₖ part k of row `members[i, k]`)."""
    split, table = parts.reshape(len(parts), -1, len(bias)), np.empty((len(members), len(bias)), parts.dtype)
    total = np.empty_like(bias)
    for i in range(len(members)):
        for channel in range(len(bias)):
            total[channel] = bias[channel]
        for k in range(members.shape[1]):
            member = np.uint64(members[i, k])
            for channel in range(len(bias)):
                total[channel] += widened(split[member, k, channel])
        for channel in range(len(bias)):
            table[i, channel] = narrowed(np.maximum(total[channel], np.float32(0)), table)
    return table


@compiled
def _summed_gradient(gradient: Array, members: Array, table: Array, rows: int) -> tuple[Array, Array]:
    """Of the parts and of the bias. It overwrites `gradient`."""
    channels = table.shape[1]
    parts, bias = np.zeros((rows, members.shape[1], channels), np.float32), np.zeros(channels, np.float32)
    for i in range(len(members)):
        for channel in range(channels):
            gradient[i, channel] *= np.float32(widened(table[i, channel]) > 0)
            bias[channel] += gradient[i, channel]
        for k in range(members.shape[1]):
            member = np.uint64(members[i, k])
            for channel in range(channels):
                parts[member, k, channel] += gradient[i, channel]
    return parts.reshape(rows, -1), bias


def _product(left: Array, right: Array) -> Array:
    """On torch's threads."""
    out = np.empty((len(left), right.shape[1]), left.dtype)
    torch.mm(as_tensor(left), as_tensor(right), out=as_tensor(out))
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
        context.steps, narrow = [], bfloat16.is_wanted()
        if narrow:
            table = rounded(table, usual(len(table)))
            weights[::2] = [rounded(matrix, len(matrix)) for matrix in weights[::2]]
        for layer, matrix, bias in zip(layers, weights[::2], weights[1::2], strict=True):
            inputs, blocks, rows = table, None, table
            if context.steps:
                side = layer.side + layer.reach - 1
                ids, blocks = distinct_windows(ids, layer.block, layer.stride, layer.padding, side)
                rows = _joined(inputs, blocks, usual(len(blocks)) if narrow else len(blocks))
            if layer.reach > 1:
                ids, seen = distinct_windows(ids, layer.reach, 1, 0, layer.side)
            else:
                seen = np.arange(len(rows), dtype=np.int32).reshape(-1, 1)
            table = _summed(_product(rows, matrix), seen, bias)
            context.steps.append((inputs, blocks, rows, matrix, seen, table))
        context.last = ids.reshape(len(ids), -1), table
        return as_tensor(_joined(table, context.last[0], len(ids)))

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        gradient = _joined_gradient(as_array(gradients[0].contiguous()), *context.last)
        found: list[Array] = []
        for inputs, blocks, rows, matrix, seen, table in reversed(context.steps):
            parts, bias = _summed_gradient(gradient, seen, table, len(rows))
            if rows.dtype != parts.dtype:
                parts = rounded(parts, len(parts))
            found[:0] = _product(rows.T, parts), bias
            if blocks is not None:
                gradient = _joined_gradient(_product(parts, matrix.T), blocks, inputs)
        return None, None, None, *map(as_tensor, found)


class Convolutions(nn.Module):
    """Three layers over uint8 frames less a background. The first has a stride of 4 and no padding.

    Its channels are `mixture` times the frames. The result is (sample, height × width × channel).
    """

    mixture: Tensor

    def __init__(self, mixture: Tensor, layers: Iterable[Convolution]) -> None:
        super().__init__()
        self.register_buffer("mixture", mixture, persistent=False)
        self.first, self.second, self.third = self.layers = tuple(layers)

    def whole(self, frames: Tensor, background: Tensor) -> Tensor:
        x = (frames.float() - background).contiguous(memory_format=torch.channels_last)
        first, *others = (layer.weight for layer in self.layers)
        with torch.autocast(x.device.type, enabled=False):  # mixing the filters costs less than the frames
            mixed = (self.mixture.T @ first.view(BLOCK**2, len(self.mixture), -1)).view_as(first)
        for layer, matrix in zip(self.layers, (mixed, *others), strict=True):
            x = layer.whole(x, matrix)
        return x.permute(0, 2, 3, 1).flatten(1)

    def forward(self, frames: Tensor, background: Tensor) -> Tensor:
        if not frames.is_cpu or not len(frames):
            return self.whole(frames, background)
        words, behind = (pixels.contiguous().numpy().view(np.int32) for pixels in (frames, background))
        weights = (weights for layer in self.layers for weights in (layer.weight, layer.bias))
        tabled: Callable[..., Tensor] = _Tabled.apply
        return tabled(self.layers, *distinct_blocks(words, behind, self.mixture.numpy()), *weights)
