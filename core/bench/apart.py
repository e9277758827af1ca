"""Work in a fresh process. Ours tunes its process's memory allocator, which a peer must not share."""

import multiprocessing
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager

Work = Callable[[], object]
_built: list[Work] = []


def _build(build: Callable[[], Work]) -> None:
    _built.append(build())


def _work() -> None:
    _built[0]()


@contextmanager
def apart(*builds: Callable[[], Work]) -> Iterator[list[Work]]:
    """For each of `builds`, a function that does the work that it returns, in a process of its own."""
    with ExitStack() as stack:
        context = multiprocessing.get_context("spawn")
        pools = [stack.enter_context(ProcessPoolExecutor(1, context)) for _ in builds]
        for started in [pool.submit(_build, build) for pool, build in zip(pools, builds, strict=True)]:
            started.result()

        def work_in(pool: ProcessPoolExecutor) -> Work:
            return lambda: pool.submit(_work).result()

        yield [work_in(pool) for pool in pools]
