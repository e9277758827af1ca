"""Pieces of work on a thread each, which suits small networks better than sharing out each operation."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import torch

Piece = TypeVar("Piece")
Result = TypeVar("Result")


def _set_up_thread() -> None:
    torch.get_num_threads()  # or torch's own set-up of this thread comes later, and undoes the next line
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, initializer=_set_up_thread)


def side_by_side(work: Callable[[Piece], Result], pieces: Iterable[Piece], threads: int) -> Iterator[Result]:
    """The results, in order. Autocast and `no_grad` belong to a thread, so `work` must set its own."""
    return _pool(threads).map(work, pieces) if threads > 1 else map(work, pieces)
