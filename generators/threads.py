"""Pieces of work on a thread each, which suits small networks better than sharing out each operation."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import Barrier
from typing import TypeVar

import torch
from torch import Tensor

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


def backward_in_parts(
    loss_of: Callable[[Piece], Tensor], parts: Iterable[Piece], weights: Sequence[Tensor], threads: int
) -> float:
    """Give `weights` the gradient of the parts' summed loss, and return that. They are added in order."""

    def gradients(part: Piece) -> tuple[float, tuple[Tensor, ...]]:
        loss = loss_of(part)
        return loss.item(), torch.autograd.grad(loss, weights)

    total = 0.0
    for own in weights:
        own.grad = None
    for loss, found in side_by_side(gradients, parts, threads):
        total += loss
        for own, gradient in zip(weights, found, strict=True):
            own.grad = gradient if own.grad is None else own.grad + gradient
    return total
