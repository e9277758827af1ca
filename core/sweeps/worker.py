"""One run of a sweep, in the process that the pool or Slurm starts for it."""

import sys
from pathlib import Path

from deceiver.core.errors import DeceiverError
from deceiver.core.jobs import execute
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.session import Watcher
from deceiver.core.runs.store import runs_root
from deceiver.core.settings import read_layer
from deceiver.core.sweeps.kinds import KINDS
from deceiver.core.sweeps.record import SweepRecord


def carry_out(kind: str, config_path: Path, watch: Watcher | None = None) -> RunFolder:
    """Start or resume the run that is named like its settings file."""
    run = RunFolder(runs_root() / config_path.stem)
    if not run.path.exists():
        try:
            KINDS[kind].create(KINDS[kind].configure(read_layer(config_path)), run.name)
        except DeceiverError as error:
            SweepRecord(config_path.parent.name).refusal_path(run).write_text(str(error))
            raise
    execute(run, watch=watch)
    return run


if __name__ == "__main__":
    try:
        carry_out(sys.argv[1], Path(sys.argv[2]))
    except DeceiverError as error:
        sys.exit(str(error))
