"""The metrics and logs of the runs being looked at, read a slice at a time so that a screen never waits."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.listing import Entry, stamp
from deceiver.core.runs.metrics import MetricsReader

SLICE_BYTES = 1 << 17
REMEMBERED_BYTES = 500_000_000  # of metrics files, beyond those being followed
LOG_TAIL_BYTES = 1 << 15


def _size(path: Path) -> int:
    return (stamp(path) or (0, 0))[1]


class Histories:
    """Runs that were followed earlier are remembered, so going back to one reads only its new lines."""

    def __init__(self) -> None:
        self._readers: dict[tuple[Path, float | None], MetricsReader] = {}
        self._unread: list[MetricsReader] = []

    def of(self, entry: Entry) -> MetricsReader:
        """What has been read so far. A new run that takes an old one's name starts afresh."""
        key = entry.run.path, entry.created
        reader = self._readers.pop(key, None) or MetricsReader(entry.run.metrics_path)
        self._readers[key] = reader  # the most recently used comes last
        return reader

    def follow(self, entries: Sequence[Entry]) -> None:
        """Have `read_on` bring these runs up to date."""
        followed = [self.of(entry) for entry in entries]
        self._unread = []
        for reader in followed:
            size = _size(reader.path)
            if size < reader.offset:
                reader.series, reader.offset = {}, 0
            if size > reader.offset:
                self._unread.append(reader)
        held = 0
        for key in list(self._readers)[::-1][len(followed) :]:
            held += self._readers[key].offset
            if held > REMEMBERED_BYTES:
                del self._readers[key]

    def read_on(self) -> bool:
        """Read one slice. False once there is no more. A file that cannot be read counts as empty."""
        budget = SLICE_BYTES
        while self._unread and budget > 0:
            reader, before = self._unread[0], self._unread[0].offset
            with suppress(OSError):
                reader.refresh(budget)
            if reader.offset - before < budget:
                self._unread.pop(0)
            budget -= reader.offset - before
        return bool(self._unread)

    @property
    def unread_bytes(self) -> int:
        return sum(max(0, _size(reader.path) - reader.offset) for reader in self._unread)


def log_tail(run: RunFolder) -> list[str]:
    """The last whole lines of the run's log."""
    start = max(0, _size(run.log_path) - LOG_TAIL_BYTES)
    try:
        with run.log_path.open("rb") as file:
            file.seek(start)
            lines = file.read(LOG_TAIL_BYTES).decode(errors="replace").splitlines()
    except FileNotFoundError:
        return []
    except OSError as error:
        return [f"{run.log_path} cannot be read: {error.strerror}."]
    return lines[1:] if start and len(lines) > 1 else lines
