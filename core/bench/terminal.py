"""A program in a terminal of its own, to type at and to read from."""

import os
import re
import select
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from deceiver.core.errors import JobError

_ESCAPES = re.compile(rb"\x1b\[[0-9;?<>$ ]*[a-zA-Z]")
_PATIENCE_SECONDS = 120


class Terminal:
    def __init__(self, process: subprocess.Popen[bytes], descriptor: int) -> None:
        self.process, self._descriptor = process, descriptor

    def _read(self, seconds: float) -> bytes:
        if not select.select([self._descriptor], [], [], seconds)[0]:
            return b""
        try:
            return os.read(self._descriptor, 1 << 20)
        except OSError:
            raise JobError(f"The program has ended, with status {self.process.wait()}.") from None

    def press(self, keys: str) -> None:
        os.write(self._descriptor, keys.encode())

    def wait_for(self, text: str) -> None:
        """Until `text` is next written."""
        written, deadline = b"", time.monotonic() + _PATIENCE_SECONDS
        while text.encode() not in _ESCAPES.sub(b"", written):
            if time.monotonic() > deadline:
                raise JobError(f"The program never showed {text!r}.")
            written += self._read(1.0)

    def rest(self, seconds: float) -> str:
        """What is written in this time."""
        written, deadline = b"", time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            written += self._read(left)
        return _ESCAPES.sub(b"", written).decode(errors="replace")


@contextmanager
def in_terminal(
    command: Sequence[str], environment: Mapping[str, str], columns: int, rows: int
) -> Iterator[Terminal]:
    if sys.platform == "win32":
        raise JobError("Python has no pseudo-terminals on Windows.")
    import termios

    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (rows, columns))
    looks = {"TERM": "xterm-256color", "COLORTERM": "truecolor", "COLUMNS": str(columns), "LINES": str(rows)}
    process = subprocess.Popen(
        command,
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        env={**os.environ, **looks, **environment},
    )
    os.close(theirs)
    try:
        yield Terminal(process, ours)
    finally:
        process.kill()
        process.wait()
        os.close(ours)
