"""numba, with its disk cache, for the loops that numpy cannot express."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Unsigned indices make a loop faster, since they need no check for counting from the end."""
    return cast(Function, njit(cache=True, nogil=True, error_model="numpy")(function))


def compiled_sums(function: Function) -> Function:
    """Likewise, but a sum's terms may be added in any fixed order, so that many are added at once."""
    flags = {"reassoc", "contract"}
    return cast(Function, njit(cache=True, nogil=True, error_model="numpy", fastmath=flags)(function))
