"""What the runs folder remembers of a sweep. Its runs are ordinary ones, beside all the others."""

import subprocess
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from deceiver.core.errors import InputError, JobError
from deceiver.core.runs.files import write_whole
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.store import runs_root
from deceiver.core.settings import nested


class Contents(Struct):
    runs: list[str]
    slurm_jobs: dict[str, str] = {}  # by run


def status_of(run: RunFolder) -> str:
    """A run's status, or `waiting` before it has a folder, or `damaged`."""
    if not run.path.exists():
        return "waiting"
    try:
        run.manifest()
        return run.state().status
    except InputError:
        return "damaged"


def slurm(*command: str) -> str:
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout
    except FileNotFoundError:
        raise InputError(f"There is no {command[0]} here.", "Run this on a cluster's login node.") from None
    except subprocess.CalledProcessError as error:
        raise JobError(f"{command[0]} failed: {error.stderr.strip()}") from None


@dataclass(frozen=True)
class SweepRecord:
    name: str

    @property
    def folder(self) -> RunFolder:
        """No run, but it is locked, read and asked to stop like one."""
        return RunFolder(runs_root() / ".sweeps" / self.name)

    @property
    def grid_path(self) -> Path:
        return self.folder.path / f"{self.name}.toml"

    def config_path(self, run: RunFolder) -> Path:
        return self.folder.path / f"{run.name}.toml"

    def log_path(self, run: RunFolder) -> Path:
        return self.folder.path / f"{run.name}.log"

    def contents(self) -> Contents:
        return self.folder.read_json("sweep.json", Contents) if self.grid_path.exists() else Contents([])

    def runs(self) -> list[RunFolder]:
        return [RunFolder(runs_root() / Path(name).name) for name in self.contents().runs]

    def write(self, grid: Mapping[str, Any], contents: Contents) -> None:
        self.folder.write_json("sweep.json", contents)
        write_whole(self.grid_path, msgspec.toml.encode(nested(grid)))

    def counts(self) -> Counter[str]:
        return Counter(map(status_of, self.runs()))

    def queued_jobs(self) -> dict[str, str]:
        """The Slurm jobs of this sweep that are still pending or running, by run."""
        jobs = self.contents().slurm_jobs
        queue = slurm("squeue", "--noheader", "--format=%i %j").splitlines() if jobs else []
        return {run: job for run, job in jobs.items() if f"{job} {run}" in queue}

    def stop(self) -> None:
        """Start no more runs, and have the running ones save and exit."""
        write_whole(self.folder.stop_path, b"", durable=False)
        jobs = list(self.queued_jobs().values())
        if jobs:
            slurm("scancel", "--state=PENDING", *jobs)
        for run in self.runs():
            with suppress(InputError):
                run.request_stop()


def list_sweeps() -> list[SweepRecord]:
    return [SweepRecord(path.parent.name) for path in sorted(runs_root().glob(".sweeps/*/sweep.json"))]


def find_sweep(name: str) -> SweepRecord | None:
    return next((record for record in list_sweeps() if record.name == name), None)
