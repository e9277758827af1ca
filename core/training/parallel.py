"""Games that are called together, in this process or, to overlap with its work, in one of their own.

An emulator holds the interpreter's lock while it runs, so a thread would not do.
"""

import os
import pickle  # only between this process and its own children
import signal
import subprocess
import sys
import weakref
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from deceiver.core.errors import JobError
from deceiver.core.runs.processes import start_python
from deceiver.core.training.settings import TrainingConfig
from deceiver.core.views.fit import GREY, Fit
from deceiver.core.views.opening import open_viewed
from deceiver.core.views.view import ViewedGame

Calls = Mapping[int, tuple[Any, ...]]  # the arguments for each game, by its number
# A scheduler may send these to all of a job's processes, and the run needs its games to save itself.
_FOR_THE_RUN = ("SIGTERM", "SIGINT", "SIGUSR1", "SIGUSR2")
_READY = b"deceiver is ready\n"


class Group:
    """Each `send` of a `ViewedGame`'s method is followed by one `receive` of what the games returned."""

    def __init__(self, config: TrainingConfig, numbers: range, fit: Fit = GREY) -> None:
        self.config, self.numbers, self._fit = config, numbers, fit
        self._games: dict[int, ViewedGame] = {}

    def send(self, method: str, calls: Calls) -> None:
        """Passes over the games of other groups."""
        self._request = method, {number: calls[number] for number in self.numbers if number in calls}

    def receive(self) -> dict[int, Any]:
        method, calls = self._request
        self._games |= {
            number: open_viewed(self.config.setup, self._fit) for number in calls if number not in self._games
        }
        return {number: getattr(self._games[number], method)(*given) for number, given in calls.items()}

    def close(self) -> None:
        self._games.clear()


class _GroupApart(Group):
    """Its process ends when its input does, so it outlives neither this object nor a killed run."""

    def __init__(self, config: TrainingConfig, numbers: range, fit: Fit) -> None:
        super().__init__(config, numbers, fit)
        own = {"OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        # It is spared by Ctrl-C, after which the run has yet to save its games.
        self._process = start_python(["-m", __name__], own, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._end, self._ready = weakref.finalize(self, _end, self._process), False
        self._write((config, numbers, fit))

    def _write(self, message: object) -> None:
        assert self._process.stdin
        with suppress(OSError):  # a broken pipe, which `receive` reports
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()

    def send(self, method: str, calls: Calls) -> None:
        super().send(method, calls)
        self._write(self._request)

    def receive(self) -> dict[int, Any]:
        assert self._process.stdout
        self._ready = self._ready or _READY in self._process.stdout  # reads past what Python's start printed
        try:
            results: dict[int, Any] = pickle.load(self._process.stdout)
        except (EOFError, pickle.UnpicklingError):
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(5)
            self.close()
            raise JobError(
                f"A process that plays the games ended with status {self._process.returncode}.",
                "Try again, with --set threads=1 to do without it. A run can be resumed.",
            ) from None
        return results

    def close(self) -> None:
        self._end()


def _end(process: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError), process:
        process.kill()


def open_groups(config: TrainingConfig, games: int, processes: int, fit: Fit = GREY) -> list[Group]:
    """Share out the games among at most `processes` new processes. With none, they stay in this one."""
    count = min(processes, games)
    groups: list[Group] = [_GroupApart(config, range(first, games, count), fit) for first in range(count)]
    return groups or [Group(config, range(games), fit)]


def _serve() -> None:
    for number in signal.Signals:
        if number.name in _FOR_THE_RUN:
            signal.signal(number, signal.SIG_IGN)
    requests, answers = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints is no answer
    with suppress(EOFError, pickle.UnpicklingError, BrokenPipeError), answers:
        answers.write(b"\n" + _READY)
        group = Group(*pickle.load(requests))
        while True:
            group.send(*pickle.load(requests))
            pickle.dump(group.receive(), answers, pickle.HIGHEST_PROTOCOL)
            answers.flush()


if __name__ == "__main__":
    _serve()
