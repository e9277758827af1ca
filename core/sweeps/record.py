"""What the runs folder remembers of a sweep. Its runs are ordinary ones, beside all the others."""

import os
import subprocess
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from deceiver.core.errors import InputError, JobError
from deceiver.core.runs.files import write_whole
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.inputs import Inputs
from deceiver.core.runs.state import Process
from deceiver.core.runs.store import delete_folder, runs_root
from deceiver.core.settings import nested

SWEEP_PREFIX = "sweep:"  # tells a sweep from a run of the same name
_DRIVER = "driver.json"


class Contents(Struct):
    runs: list[str]
    slurm_jobs: dict[str, str] = {}  # by run
    dropped: list[str] = []  # those of `runs` that the grid no longer has
    source: str = ""  # the file that it was started from
    defaults: dict[str, dict[str, Any]] = {}  # as they were then, by what they depend on
    inputs: dict[str, Inputs] = {}  # as they were when it was last started, by run
    job_names: dict[str, str] = {}  # by run, where that is not the run's own

    @property
    def folders(self) -> list[RunFolder]:
        root = runs_root()
        return [RunFolder(root / Path(name).name) for name in self.runs]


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

    @property
    def contents_path(self) -> Path:
        return self.folder.path / "sweep.json"

    @property
    def argument(self) -> str:
        """How it is named to a command that takes runs too."""
        shared = os.path.lexists(runs_root() / self.name) or os.path.lexists(Path(self.name, "manifest.json"))
        return SWEEP_PREFIX * shared + self.name

    @property
    def _stop_command(self) -> str:
        return f"deceiver sweep {self.name} --stop"

    def config_path(self, run: RunFolder) -> Path:
        return self.folder.path / f"{run.name}.toml"

    def log_path(self, run: RunFolder) -> Path:
        return self.folder.path / f"{run.name}.log"

    def refusal_path(self, run: RunFolder) -> Path:
        return self.folder.path / f"{run.name}.refused"

    def refusals(self) -> dict[str, str]:
        """Why a run's folder could not be made, by run."""
        found = {}
        for path in self.folder.path.glob("*.refused"):
            with suppress(OSError):
                found[path.stem] = path.read_text(encoding="utf-8", errors="replace")
        return found

    def contents(self) -> Contents:
        try:
            return self.folder.read_json(self.contents_path.name, Contents)
        except InputError as error:
            if not os.path.exists(self.contents_path):  # noqa: PTH110 (never raises)
                return Contents([])
            raise InputError(
                error.cause, "Delete that file and run the sweep again: it finds its runs."
            ) from None

    def runs(self) -> list[RunFolder]:
        return self.contents().folders

    def write(self, grid: Mapping[str, Any], contents: Contents) -> None:
        """The grid goes first, since the rest can be made again from it."""
        write_whole(self.grid_path, msgspec.toml.encode(nested(grid)))
        self.folder.write_json(self.contents_path.name, contents)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Take the lock, and say who has it: a reader that tried the lock could turn a sweep away."""
        with self.folder.locked(self._stop_command):
            self.folder.write_json(_DRIVER, Process.current(), durable=False)
            try:
                yield
            finally:
                (self.folder.path / _DRIVER).unlink(missing_ok=True)

    def driven(self) -> bool:
        """Whether a process on this host holds it."""
        try:
            return self.folder.read_json(_DRIVER, Process).alive(0.0, self.folder.path)
        except InputError:
            return False

    def forget(self) -> None:
        """Delete the record, and none of its runs."""
        delete_folder(self.folder, self._stop_command)

    def counts(self) -> Counter[str]:
        return Counter(map(status_of, self.runs()))

    def queued_jobs(self) -> dict[str, str]:
        """The Slurm jobs of this sweep that are still pending or running, by run."""
        contents = self.contents()
        jobs, names = contents.slurm_jobs, contents.job_names
        queue = slurm("squeue", "--noheader", "--format=%i %j").splitlines() if jobs else []
        return {run: job for run, job in jobs.items() if f"{job} {names.get(run, run)}" in queue}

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
    """Every record that holds anything, whole or not."""
    records = (SweepRecord(path.name) for path in sorted(runs_root().glob(".sweeps/[!.]*")))
    return [r for r in records if any(map(os.path.exists, (r.grid_path, r.contents_path)))]


def find_sweep(name: str) -> SweepRecord | None:
    return next((record for record in list_sweeps() if record.name == name), None)
