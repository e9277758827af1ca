"""numba, with its disk cache, for the loops that numpy cannot express."""

import zlib
from collections.abc import Callable
from inspect import iscode
from types import ModuleType
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def _baked_in(function: Any) -> int:
    """A checksum of the constants and the compiled functions that it names."""
    names = function.__code__.co_names
    own = [function.__globals__.get(name) for name in names]
    modules = [vars(each) for each in own if isinstance(each, ModuleType) and each is not np]
    checksum = 0
    for value in own + [module.get(name) for module in modules for name in names]:
        if inner := getattr(value, "py_func", None):
            value = (
                inner.__qualname__,
                inner.__code__.co_code,
                [each for each in inner.__code__.co_consts if not iscode(each)],
            )
        if isinstance(value, int | float | tuple | np.ndarray):
            checksum = zlib.crc32(
                value.tobytes() if isinstance(value, np.ndarray) else repr(value).encode(), checksum
            )
    return checksum


def _cached(function: Function, **options: Any) -> Function:
    """numba notices a change to the function's own file only, so the cache's name has the rest."""
    function.__qualname__ += f"_{_baked_in(function):08x}"
    return cast(Function, njit(cache=True, nogil=True, error_model="numpy", **options)(function))


def compiled(function: Function) -> Function:
    """Unsigned indices make a loop faster, since they need no check for counting from the end."""
    return _cached(function)


def compiled_sums(function: Function) -> Function:
    """Likewise, but a sum's terms may be added in any fixed order, so that many are added at once."""
    return _cached(function, fastmath={"reassoc", "contract"})
