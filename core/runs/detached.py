"""A `deceiver` command in a process of its own, which outlives the caller and its terminal."""

import asyncio
import json
import os
import shlex
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from typing import IO, Any

from deceiver.core.errors import JobError
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.listing import Entry
from deceiver.core.runs.processes import start_python
from deceiver.core.runs.store import runs_root

# -P keeps files in the working directory from standing in for modules.
DECEIVER = (sys.executable, "-P", "-m", "deceiver")
_TAIL_BYTES, _TAIL_LINES = 4096, 6


def command_line(arguments: Sequence[str]) -> str:
    """As it would be typed into a shell."""
    return shlex.join(["deceiver", *arguments])


def run_argument(run: RunFolder) -> str:
    """What names `run` in a command: its path, if its name would be read as an option."""
    return str(run.path) if run.name.startswith("-") else run.name


def _written(file: IO[bytes], last_bytes: int | None = None) -> str:
    """For a command that has ended, since it shares the file's position."""
    size = file.seek(0, os.SEEK_END)
    file.seek(size - min(size, last_bytes or size))
    return file.read().decode(errors="replace")


class Detached:
    def __init__(self, arguments: Sequence[str]) -> None:
        self.arguments, self._started = list(arguments), time.time()
        try:
            self._output, self._errors = tempfile.TemporaryFile(), tempfile.TemporaryFile()  # noqa: SIM115
            self.process = start_python(
                ["-m", "deceiver", *arguments],
                {"DECEIVER_RUNS": str(runs_root())},
                stdout=self._output,
                stderr=self._errors,
            )
        except (OSError, ValueError) as error:
            raise JobError(f"{command_line(arguments)} cannot be started: {error}.") from None

    @property
    def exit_status(self) -> int | None:
        """None while it runs."""
        return self.process.poll()

    def run_among(self, entries: Iterable[Entry]) -> Entry | None:
        """The run that it has started or resumed, if any. An older run may have had the same process id."""
        for entry in entries:
            state = entry.state
            if state and state.process.pid == self.process.pid and state.heartbeat >= self._started:
                return entry
        return None

    def last_words(self) -> str:
        """The end of its standard error, where a command that has ended says what went wrong."""
        lines = _written(self._errors, _TAIL_BYTES).strip().splitlines()[-_TAIL_LINES:]
        return "\n".join(lines) or (f"It ended with status {self.exit_status}." if self.exit_status else "")

    def conclusion(self) -> str:
        """The last line of its standard output, once it has ended."""
        return _written(self._output, _TAIL_BYTES).strip().rpartition("\n")[2]

    def document(self) -> Any:
        """What it printed for `--json`, once it has ended."""
        try:
            return json.loads(_written(self._output))
        except ValueError:
            raise JobError(self.last_words()) from None


async def document_of(arguments: Sequence[str]) -> Any:
    """What a command prints for `--json`. Cancelling this ends the command."""
    command = Detached(arguments)
    try:
        while command.exit_status is None:
            await asyncio.sleep(0.1)
    finally:
        command.process.kill()
        command.process.wait()
    return command.document()
