"""bfloat16 for compiled loops. NumPy has no such type, so an array of uint16 holds the numbers' bits."""

from typing import Any

import numpy as np
import torch
from numba import types
from numba.extending import overload
from numpy.typing import NDArray
from torch import Tensor

from deceiver.agents.compiled import compiled

Array = NDArray[Any]


def widened(number: Any) -> np.float32:
    """An element of either kind of array, as a float32. For compiled code only."""
    raise NotImplementedError


def narrowed(number: Any, array: Array) -> Any:
    """A float32 as an element of `array`, rounded as torch rounds. For compiled code only."""
    raise NotImplementedError


def _widened(number: Any) -> Any:
    if number == types.float32:
        return lambda number: number
    return lambda number: np.uint32(np.uint32(number) << 16).view(np.float32)


def _narrowed(number: Any, array: Any) -> Any:
    def to_nearest_even(number: Any, array: Any) -> Any:
        bits = np.float32(number).view(np.uint32)
        return np.uint16(np.uint32(bits + 0x7FFF + (bits >> 16 & 1)) >> 16)

    return (lambda number, array: number) if array.dtype == types.float32 else to_nearest_even


overload(widened, strict=False)(_widened)
overload(narrowed, strict=False)(_narrowed)


@compiled
def rounded(matrix: Array, rows: int) -> Array:
    """A contiguous float32 `matrix` in bfloat16, with zeros below it to make `rows` rows."""
    result = np.empty((rows, matrix.shape[1]), np.uint16)
    source, flat = matrix.reshape(-1), result.reshape(-1)
    for i in range(len(source)):
        flat[i] = narrowed(source[i], flat)
    result[len(matrix) :] = 0
    return result


def usual(length: int) -> int:
    """At most a sixteenth more, or 15. A bfloat16 product is compiled anew for each length that it meets."""
    step = max(16, 1 << length.bit_length() >> 5)
    return -(-length // step) * step


def as_tensor(array: Array) -> Tensor:
    tensor = torch.from_numpy(array)
    return tensor.view(torch.bfloat16) if array.dtype == np.uint16 else tensor


def as_array(tensor: Tensor) -> Array:
    return (tensor.view(torch.uint16) if tensor.dtype == torch.bfloat16 else tensor).numpy(force=True)


def is_wanted() -> bool:
    """Whether autocast asks for bfloat16 on the CPU."""
    return torch.is_autocast_enabled("cpu") and torch.get_autocast_dtype("cpu") == torch.bfloat16
