"""One run of a sweep, in the process that the pool or Slurm starts for it."""

import sys
from pathlib import Path

from deceiver.core.errors import DeceiverError, InputError
from deceiver.core.jobs import execute
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.inputs import changed_inputs
from deceiver.core.runs.kinds import Kind, kind_called
from deceiver.core.runs.session import Watcher
from deceiver.core.runs.store import runs_root
from deceiver.core.settings import read_layer
from deceiver.core.sweeps.record import SweepRecord


def _create(kind: Kind, run: RunFolder, record: SweepRecord) -> None:
    """Only from the inputs that the sweep was started with, which are the ones that it checked."""
    config = kind.configure(read_layer(record.config_path(run)))
    if changed := changed_inputs(record.contents().inputs.get(run.name, {}), kind.inputs(config)):
        raise InputError(
            f"What {changed[0]} names has been edited since the sweep {record.name} was started.",
            "Run the sweep again: all its runs then use what is there now.",
        )
    kind.create(config, run.name)


def carry_out(kind: str, config_path: Path, watch: Watcher | None = None) -> RunFolder:
    """Start or resume the run that is named like its settings file."""
    run = RunFolder(runs_root() / config_path.stem)
    if not run.path.exists():
        record = SweepRecord(config_path.parent.name)
        try:
            _create(kind_called(kind), run, record)
        except DeceiverError as error:
            record.refusal_path(run).write_text(str(error), encoding="utf-8", errors="replace")
            raise
    execute(run, watch=watch)
    return run


if __name__ == "__main__":
    try:
        carry_out(sys.argv[1], Path(sys.argv[2]))
    except DeceiverError as error:
        sys.exit(str(error))
