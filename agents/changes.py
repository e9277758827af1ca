"""A strided convolution that computes only where a picture differs from the first one of its batch.

Most of a game's frame is background. With that as sample 0, every other sample's output is sample 0's
plus the convolution of their difference, which is zero nearly everywhere. The input is cut into
*blocks* of stride × stride, the blocks that differ are the rows of one matrix product, and each
row's result is added to the few outputs that its block reaches.

Values and the weights' gradients are those of `conv2d`. The gradient of an input that equals sample
0's is credited to sample 0, which comes to the same when both were computed from the same weights.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
import torch
from numba import njit
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])


def _compiled(function: Function) -> Function:
    return cast(Function, njit(cache=True, nogil=True, error_model="numpy")(function))


@_compiled
def _changed_blocks(bits: Array, stride: int, span: int, first: int) -> Array:
    """(sample, row, column) of each block that differs from sample 0's, and its own if `first` is 0."""
    samples, planes, height, length = bits.shape
    rows, columns = -(-height // stride), -(-length // span)
    blocks, count = np.empty((samples * rows * columns, 3), np.int64), 0
    differs = np.zeros(columns * span, np.int32)
    for sample in range(first, samples):
        for row in range(rows):
            differs[:] = sample == 0
            for plane in range(planes):
                for y in range(row * stride, min(height, (row + 1) * stride)):
                    line, reference = bits[sample, plane, y], bits[0, plane, y]
                    for i in range(length):
                        differs[i] |= line[i] ^ reference[i]
            for column in range(columns):
                part, found = differs[column * span : (column + 1) * span], np.int32(0)
                for i in range(span):
                    found = np.int32(found | part[i])
                blocks[count, 0], blocks[count, 1], blocks[count, 2] = sample, row, column
                count += found != 0
    return blocks[:count]


@_compiled
def _gather(x: Array, blocks: Array, stride: int, span: int) -> Array:
    """Each block of relu(x), less that of sample 0."""
    _, planes, height, length = x.shape
    rows, zero = np.zeros((len(blocks), planes, stride, span), np.float32), np.float32(0)
    for index in range(len(blocks)):
        sample, top, left = blocks[index, 0], blocks[index, 1] * stride, np.uint64(blocks[index, 2] * span)
        less, width = np.float32(sample > 0), np.uint64(min(span, length - blocks[index, 2] * span))
        for plane in range(planes):
            for y in range(min(stride, height - top)):
                for i in range(width):
                    own, reference = x[sample, plane, top + y, left + i], x[0, plane, top + y, left + i]
                    rows[index, plane, y, i] = max(np.float32(own), zero) - less * max(
                        np.float32(reference), zero
                    )
    return rows


@_compiled
def _gather_gradient(x: Array, blocks: Array, rows: Array) -> Array:
    _, planes, stride, span = rows.shape
    height, length = x.shape[2:]
    gradient = np.zeros(x.shape, np.float32)
    for index in range(len(blocks)):
        sample, top, left = blocks[index, 0], blocks[index, 1] * stride, np.uint64(blocks[index, 2] * span)
        width = np.uint64(min(span, length - blocks[index, 2] * span))
        for target, sign in ((sample, np.float32(1)), (0, -np.float32(sample > 0))):
            for plane in range(planes):
                for y in range(min(stride, height - top)):
                    line, source = gradient[target, plane, top + y], x[target, plane, top + y]
                    for i in range(width):
                        line[left + i] += sign * rows[index, plane, y, i] * np.float32(source[left + i] > 0)
    return gradient


@_compiled
def _exchange(out: Array, blocks: Array, parts: Array, margin: int, adding: bool) -> None:
    """Add each block's `parts` to the outputs that it reaches, or else read them from there."""
    _, height, width, channels = out.shape
    for index in range(len(blocks)):
        for down in range(parts.shape[1]):
            for across in range(parts.shape[2]):
                y, x = blocks[index, 1] + margin - down, blocks[index, 2] + margin - across
                if 0 <= y < height and 0 <= x < width:
                    part, cell = parts[index, down, across], out[blocks[index, 0], y, x]
                    if adding:
                        for i in range(channels):
                            cell[i] += part[i]
                    else:
                        for i in range(channels):
                            part[i] = cell[i]


class _Gather(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, blocks: Array, stride: int, span: int) -> Tensor:
        context.x, context.blocks = x.detach().numpy(), blocks
        return torch.from_numpy(_gather(context.x, blocks, stride, span))

    @staticmethod
    def backward(context: Any, *rows: Tensor) -> tuple[Tensor | None, ...]:
        gradient = _gather_gradient(context.x, context.blocks, rows[0].contiguous().numpy())
        return torch.from_numpy(gradient), None, None, None


class _Spread(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, parts: Tensor, bias: Tensor, blocks: Array, margin: int, shape: tuple[int, ...]
    ) -> Tensor:
        own, values = int(np.searchsorted(blocks[:, 0], 1)), parts.detach().numpy()
        context.saved = blocks, margin, own, parts.shape
        out = np.empty(shape, np.float32)
        out[0] = bias.detach().numpy()
        _exchange(out, blocks[:own], values[:own], margin, True)
        out[1:] = out[0]
        _exchange(out, blocks[own:], values[own:], margin, True)
        return torch.from_numpy(out)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        blocks, margin, own, shape = context.saved
        gradient, parts = gradients[0].contiguous(), np.zeros(shape, np.float32)
        total = gradient.sum(dim=0, keepdim=True)
        _exchange(total.numpy(), blocks[:own], parts[:own], margin, False)
        _exchange(gradient.numpy(), blocks[own:], parts[own:], margin, False)
        return torch.from_numpy(parts), total.sum(dim=(0, 1, 2)), None, None, None


_gathered: Callable[..., Tensor] = _Gather.apply
_spread: Callable[..., Tensor] = _Spread.apply


def convolve_changes(x: Tensor, layer: nn.Conv2d, weight: Tensor, *, relative: bool = False) -> Tensor:
    """`layer`, with `weight`, applied to relu(x). `relative` first takes sample 0 from every sample.

    `x` is uint8 frames, (sample, frame, height, width), or an earlier result, and the result is
    (sample, height, width, channel). The kernel and the padding are multiples of the stride, and
    zeros fill the blocks that the input's far edges leave incomplete.
    """
    frames = x.dtype == torch.uint8
    stride, (outputs, channels, kernel, _) = layer.stride[0], weight.shape
    height, width = x.shape[2:] if frames else x.shape[1:3]
    if x.is_cuda:
        return convolve_whole(x, layer, weight, relative=relative)
    lines, span = (x, stride) if frames else (x.flatten(2)[:, None], stride * channels)
    bits = lines.detach().numpy().view(np.int32)
    blocks = _changed_blocks(bits, stride, span * x.element_size() // 4, int(relative))
    reach, margin = kernel // stride, int(layer.padding[0]) // stride
    order = (1, 3, 5, 2, 4, 0) if frames else (3, 5, 1, 2, 4, 0)
    matrix = weight.reshape(outputs, channels, reach, stride, reach, stride).permute(order)
    rows = _gathered(lines, blocks, stride, span).flatten(1)
    parts = (rows @ matrix.reshape(rows.shape[1], -1)).float().view(-1, reach, reach, outputs)
    sides = (-(-side // stride) + 2 * margin - reach + 1 for side in (height, width))
    return _spread(parts, layer.bias, blocks, margin, (len(x), *sides, outputs))


def convolve_whole(x: Tensor, layer: nn.Conv2d, weight: Tensor, *, relative: bool = False) -> Tensor:
    """What `convolve_changes` gives, by computing every place, as suits a GPU."""
    x = x.float() if x.dtype == torch.uint8 else x.relu().permute(0, 3, 1, 2)
    x = x - x[:1] if relative else x
    stride = layer.stride[0]
    x = functional.pad(x, (0, -x.shape[3] % stride, 0, -x.shape[2] % stride))
    return functional.conv2d(x, weight, layer.bias, stride, layer.padding).permute(0, 2, 3, 1)
