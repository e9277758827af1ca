"""Time pieces of work, for estimates and benchmarks."""

import time
from collections.abc import Callable
from statistics import median


def seconds(*works: Callable[[], object], at_least: float = 1.0, rounds: int = 3) -> list[float]:
    """The median time of each work, after one call to warm it up.

    They take turns, so that a slow moment on the machine falls on all of them, until they have had
    `rounds` each and `at_least` seconds together.
    """
    for work in works:
        work()
    times: list[list[float]] = [[] for _ in works]
    end = time.perf_counter() + at_least
    while len(times[0]) < rounds or time.perf_counter() < end:
        for work, taken in zip(works, times, strict=True):
            start = time.perf_counter()
            work()
            taken.append(time.perf_counter() - start)
    return [median(taken) for taken in times]
