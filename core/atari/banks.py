"""Games that are called together, in this process or, to overlap with its work, in one of their own.

An emulator holds the interpreter's lock while it runs, so a thread would not do.
"""

import os
import pickle
import signal
import subprocess
import sys
import weakref
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from deceiver.core.atari.config import AtariConfig
from deceiver.core.atari.simulator import Simulator, open_game
from deceiver.core.errors import JobError

Calls = Mapping[int, tuple[Any, ...]]  # the arguments for each game, by its number


class Bank:
    """Each `send` of a `Simulator`'s method is followed by one `receive` of what the games returned."""

    apart = False

    def __init__(self, config: AtariConfig, numbers: range) -> None:
        self.config, self.numbers = config, numbers
        self._games: dict[int, Simulator] = {}

    def send(self, method: str, calls: Calls) -> None:
        """Passes over the games of other banks."""
        self._request = method, {number: calls[number] for number in self.numbers if number in calls}

    def receive(self) -> dict[int, Any]:
        method, calls = self._request
        self._games |= {number: open_game(self.config) for number in calls if number not in self._games}
        return {number: getattr(self._games[number], method)(*given) for number, given in calls.items()}


class _BankApart(Bank):
    """Its process ends when its input does, so it outlives neither this object nor a killed run."""

    apart = True

    def __init__(self, config: AtariConfig, numbers: range) -> None:
        super().__init__(config, numbers)
        self._process = subprocess.Popen(
            [sys.executable, "-Pm", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            start_new_session=True,  # spared by Ctrl-C, after which the run has yet to save its games
        )
        weakref.finalize(self, _end, self._process)
        self._write((config, numbers))

    def _write(self, message: object) -> None:
        assert self._process.stdin
        with suppress(BrokenPipeError):  # `receive` reports it
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()

    def send(self, method: str, calls: Calls) -> None:
        super().send(method, calls)
        self._write(self._request)

    def receive(self) -> dict[int, Any]:
        assert self._process.stdout
        try:
            results: dict[int, Any] = pickle.load(self._process.stdout)
        except (EOFError, pickle.UnpicklingError):
            raise JobError(
                f"The process of the emulators ended with status {self._process.wait()}.",
                "Try again: a run carries on from its last checkpoint with deceiver resume.",
            ) from None
        return results


def _end(process: "subprocess.Popen[bytes]") -> None:
    with suppress(BrokenPipeError), process:
        process.kill()


def open_banks(config: AtariConfig, games: int, processes: int) -> list[Bank]:
    """Share out the games among at most `processes` new processes. With none, they stay in this one.

    So do games other than Atari's, which may exist only here.
    """
    count = min(processes, games) if config.is_atari else 0
    return [_BankApart(config, range(first, games, count)) for first in range(count)] or [
        Bank(config, range(games))
    ]


def _serve() -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # Slurm sends it to all of a job's processes
    requests, answers = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints is no answer
    with suppress(EOFError, BrokenPipeError), answers:
        bank = Bank(*pickle.load(requests))
        while True:
            bank.send(*pickle.load(requests))
            pickle.dump(bank.receive(), answers, pickle.HIGHEST_PROTOCOL)
            answers.flush()


if __name__ == "__main__":
    _serve()
