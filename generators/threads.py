"""Pieces of work on a thread each, which suits small networks better than sharing out each operation."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import Barrier
from typing import TypeVar

import torch

Piece = TypeVar("Piece")
Result = TypeVar("Result")


def _set_up_thread(together: Barrier) -> None:
    torch.get_num_threads()  # or torch's own set-up of this thread comes later, and undoes the next line
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    together.wait()


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """One for each `process`, since a fork takes no threads along."""
    pool, before = ThreadPoolExecutor(threads), torch.get_num_threads()
    list(pool.map(_set_up_thread, [Barrier(threads)] * threads))
    torch.set_num_threads(before)  # threads that start later take the number that was set last
    return pool


def side_by_side(work: Callable[[Piece], Result], pieces: Iterable[Piece], threads: int) -> Iterator[Result]:
    """The results, in order. Autocast and `no_grad` belong to a thread, so `work` must set its own."""
    return _pool(threads, os.getpid()).map(work, pieces) if threads > 1 else map(work, pieces)
