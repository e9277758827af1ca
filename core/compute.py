"""Choose the device and set this process up for it."""

import ctypes
import platform
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

import torch
from threadpoolctl import threadpool_limits

from deceiver.core import machine
from deceiver.core.errors import InputError

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3

Built = TypeVar("Built")


class Compute(NamedTuple):
    device: torch.device
    bfloat16: bool
    threads: int

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16)

    def has_room_on_gpu(self, size_bytes: int) -> bool:
        """Within a quarter of what is free there, since networks and other runs need some too."""
        torch.cuda.empty_cache()  # which would count as used
        return self.device.type == "cuda" and 4 * size_bytes < torch.cuda.mem_get_info(self.device)[0]

    def __str__(self) -> str:
        return f"{self.device.type}, {'bfloat16' if self.bfloat16 else 'float32'}, threads={self.threads}"


def set_up_compute(device: str = "auto", precision: str = "auto", threads: int = 0) -> Compute:
    if device == "auto":
        device = "cuda" if torch.cuda.is_available() else "cpu"
    if device == "cuda" and not torch.cuda.is_available():
        raise InputError("device is 'cuda', but torch finds no CUDA device here.", "Use --set device=auto.")
    threads = threads or machine.threads()
    torch.set_num_threads(threads)
    torch.backends.cudnn.deterministic = True
    if platform.libc_ver()[0] == "glibc":
        # By default each large tensor goes back to the system when freed and is faulted in again
        # a moment later, which costs a quarter of a small network's update.
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_M_TRIM_THRESHOLD, 256 << 20)
    native = device == "cpu" and bool(machine.bfloat16_units())
    return Compute(torch.device(device), precision == "bfloat16" or (precision == "auto" and native), threads)


@contextmanager
def leaving_torch_as_it_was() -> Iterator[None]:
    """For work inside a user's own program, which has its own seed, threads and flags."""
    deterministic = torch.backends.cudnn.deterministic
    try:
        with torch.random.fork_rng(devices=[]), using_threads(torch.get_num_threads()):
            yield
    finally:
        torch.backends.cudnn.deterministic = deterministic


@contextmanager
def flushing_denormals() -> Iterator[None]:
    """Adam's averages for idle units decay into denormal numbers, on which many CPUs crawl."""
    flushing = not torch.tensor(1e-30, dtype=torch.float32, device="cpu") / 1e10
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(flushing)


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    """At least one. More threads than free cores slow each other down many times over.

    NumPy's products are all small, so it gets one.
    """
    before = torch.get_num_threads()
    torch.set_num_threads(max(1, count))
    try:
        with threadpool_limits(1, "blas"):
            yield
    finally:
        torch.set_num_threads(before)


def seeded(seed: int, build: Callable[[], Built]) -> Built:
    """Build a network whose first weights depend on `seed` alone, leaving torch's own state as it was."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        return build()
