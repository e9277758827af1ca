"""How the engine is compiled: once, into numba's disk cache, with a notice while it happens."""

import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# The engine allocates nothing, so it does without numba's reference counts, which cost more than a tick.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls."""
    return cast(Function, njit(cache=True, nogil=True, **_OPTIONS)(function))


def rule(function: Function) -> Function:
    """Compile a function that only kernels and other rules call."""
    return cast(Function, register_jitable(**_OPTIONS)(function))


class _Notice(event.Listener):  # type: ignore[misc]
    given = False

    def on_start(self, compilation: Any) -> None:
        if not self.given and compilation.data["dispatcher"].py_func.__module__.startswith(__package__):
            self.given = True
            logging.getLogger(__name__).warning("Compiling the Mario engine. This happens once.")

    def on_end(self, compilation: Any) -> None:
        pass


def _drop_stale_cache() -> None:
    """numba notices an edit to a kernel's own file, but not to the rules and tables that it uses."""
    folder = Path(__file__).parent
    shared = [folder.parent / "levels" / "tiles.py", folder.parent / "state.py"]
    edited = max(source.stat().st_mtime for source in [*folder.glob("*.py"), *shared])
    for index in folder.glob("__pycache__/*.nbi"):
        with suppress(OSError):
            if index.stat().st_mtime < edited:
                index.unlink()


_drop_stale_cache()
event.register("numba:compile", _Notice())
