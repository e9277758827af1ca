"""A short run of each method in each view: as a command, from a script and as a sweep's only run."""

import tempfile
import time
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import msgspec

from deceiver.core.bench.commands import call, python
from deceiver.core.bench.rows import Row, cost
from deceiver.core.games.settings import PIXELS, SPRITES
from deceiver.core.methods.names import METHODS
from deceiver.core.runs.detached import DECEIVER

_GAME = "seaquest"
_LINES = {
    "command": [*DECEIVER, "run", _GAME, "--config", "run.toml"],
    "script": python(f"import deceiver; deceiver.run('{_GAME}', config='run.toml')"),
    "sweep": [*DECEIVER, "sweep", "run.toml"],
}


def _seconds(line: list[str], view: str, method: str) -> float:
    settings = {"game": _GAME, "preset": "smoke", "view": view, "method": method, "threads": 1}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "run.toml").write_bytes(msgspec.toml.encode(settings))
        start = time.perf_counter()
        call(Path(folder), line)
        return time.perf_counter() - start


def measure() -> Iterator[Row]:
    for view, (way, line) in product((SPRITES, PIXELS), _LINES.items()):
        _seconds(line, view, "none")  # the first may compile
        taken = {method: _seconds(line, view, method) for method in METHODS}
        for method, own in taken.items():
            yield cost(f"{method} on {view}, as a {way}", own, "s", taken["none"], "none")
