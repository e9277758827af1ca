"""The default run on pixels beside one busy process, against a one-thread run beside the same."""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from deceiver.core.bench.commands import call, python
from deceiver.core.bench.rows import Row, cost
from deceiver.core.runs.detached import DECEIVER

_SPIN = "import os\nparent = os.getppid()\nwhile os.getppid() == parent:\n    sum(range(10**6))"


def _run(*options: str) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        return json.loads(
            call(Path(folder), [*DECEIVER, "run", "pong", "--set=view=pixels", "--json", *options])
        )


def measure() -> Iterator[Row]:
    quiet = _run()
    yield cost(f"quiet, scoring {quiet['score']:+.1f}", quiet["seconds"], "s")
    with subprocess.Popen(python(_SPIN)) as busy:
        try:
            default, single = _run(), _run("--set", "threads=1")
        finally:
            busy.kill()
    weights = "the same" if default["weights_sha256"] == quiet["weights_sha256"] else "OTHER"
    against = f"one thread, scoring {single['score']:+.1f}"
    yield cost(f"busy, with {weights} weights", default["seconds"], "s", single["seconds"], against)
