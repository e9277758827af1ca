"""`metrics.jsonl`: one object a line, holding `step`, `seconds` and values by name."""

from array import array
from bisect import bisect_left
from collections.abc import Mapping
from pathlib import Path

import msgspec

_CHUNK_BYTES = 1 << 20


class MetricsWriter:
    def __init__(self, path: Path) -> None:
        self._file = path.open("a+b", buffering=0)
        if self._file.tell():
            self._file.seek(-1, 2)
            if self._file.read(1) != b"\n":
                self._file.write(b"\n")  # closes a line that a kill tore

    def write(self, step: int, seconds: float, values: Mapping[str, float]) -> None:
        line = {"step": step, "seconds": round(seconds, 2)} | {
            k: float(f"{v:.7g}") for k, v in values.items()
        }
        self._file.write(msgspec.json.encode(line) + b"\n")

    def close(self) -> None:
        self._file.close()


class Series:
    """One metric over time. `steps` are in the unit of the stage that logs it."""

    def __init__(self) -> None:
        self.steps = array("d")
        self.seconds = array("d")
        self.values = array("d")

    def add(self, step: float, seconds: float, value: float) -> None:
        """A resumed run logs again what it did after its checkpoint, and the new points replace the old."""
        if self.steps and step <= self.steps[-1]:
            keep = bisect_left(self.steps, step)
            del self.steps[keep:], self.seconds[keep:], self.values[keep:]
        self.steps.append(step)
        self.seconds.append(seconds)
        self.values.append(value)


class MetricsReader:
    """Each `refresh` reads only the lines that are new. Torn and foreign lines are passed over."""

    _decoder = msgspec.json.Decoder(dict[str, float])

    def __init__(self, path: Path, prefix: str = "") -> None:
        """Only lines with a name that starts with `prefix` are decoded."""
        self.path, self._wanted = path, f'"{prefix}'.encode()
        self.series: dict[str, Series] = {}
        self.offset = 0

    def refresh(self, max_bytes: int | None = None) -> bool:
        """Read on, stopping at the first line's end past `max_bytes`. True if anything was read."""
        if not self.path.exists():
            return False
        start = self.offset
        with self.path.open("rb") as file:
            file.seek(start)
            while max_bytes is None or self.offset - start < max_bytes:
                lines = file.readlines(min(_CHUNK_BYTES, max_bytes or _CHUNK_BYTES))
                torn = bool(lines) and not lines[-1].endswith(b"\n")
                for line in lines[:-1] if torn else lines:
                    self.offset += len(line)
                    if self._wanted in line:
                        self._add(line)
                if torn or not lines:
                    break
        return self.offset > start

    def _add(self, line: bytes) -> None:
        try:
            values = self._decoder.decode(line)
            step, seconds = values.pop("step"), values.pop("seconds")
        except (msgspec.DecodeError, UnicodeDecodeError, KeyError):
            return
        for name, value in values.items():
            if name not in self.series:
                self.series[name] = Series()
            self.series[name].add(step, seconds, value)


def read_metrics(path: Path, prefix: str = "") -> dict[str, Series]:
    reader = MetricsReader(path, prefix)
    reader.refresh()
    return reader.series
