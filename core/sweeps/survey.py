"""Every sweep at a glance, cheap enough to ask for each second."""

import re
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any, TypeVar

from deceiver.core.errors import DeceiverError, InputError
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.listing import Entry, Stamp, stamp
from deceiver.core.sweeps.naming import bundled_sweeps
from deceiver.core.sweeps.record import Contents, SweepRecord, list_sweeps
from deceiver.core.sweeps.sources import Grid, purpose_of, read_grid

Value = TypeVar("Value")


@dataclass(frozen=True, eq=False)
class SweepEntry:
    """A sweep as last read. What a damaged record still holds is here, beside its `problem`."""

    name: str
    grid: Grid | None
    purpose: str = ""
    started: bool = False
    # Beside a run's own statuses there are `waiting`, and `queued` in Slurm.
    members: list[Entry] = field(default_factory=list)
    dropped: int = 0  # runs of earlier grids, which only the scores and the report include
    jobs: Mapping[str, str] = field(default_factory=dict)  # in Slurm's queue, by run
    on_slurm: bool = False  # when it was last started
    driven: bool = False  # a `deceiver sweep` command is in charge of it
    asked_to_stop: bool = False
    problem: str = ""
    queue_problem: str = ""

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter("crashed" if member.crashed else member.status for member in self.members)

    @property
    def active(self) -> bool:
        return bool(self.driven or self.counts["running"] or self.counts["queued"])

    @property
    def status(self) -> str:
        if self.problem:
            return "damaged"
        if self.active:
            working = self.driven or self.counts["running"]
            return "stopping" if self.asked_to_stop else "running" if working else "queued"
        if not self.started:
            return "new"
        if self.counts["crashed"] or self.counts["damaged"]:
            return "failed"
        return "finished" if self.counts["finished"] == len(self.members) else "stopped"

    @cached_property
    def scored(self) -> Hashable:
        """Changes whenever its scores would."""
        finished = (member for member in self.members if member.status == "finished")
        return self.problem, self.dropped, frozenset((member.name, member.created) for member in finished)

    def label(self, member: Entry) -> str:
        """Its name without the sweep's and the digest."""
        return re.sub(r"-[0-9a-f]{8}$", "", member.name.removeprefix(f"{self.name}-"))

    @cached_property
    def seconds_left(self) -> float | None:
        """At the present number of runs at once.

        A run that has yet to start is taken to last as long as its other seeds, or else as the mean run.
        """
        if self.status != "running":
            return None
        left, unstarted, lengths = [0.0], [], defaultdict[str, list[float]](list)
        for member in self.members:
            arm = self.label(member).rpartition("s")[0]
            if member.crashed or member.status == "damaged":
                continue
            if member.state and (seconds := member.state.seconds_left) is not None:
                left.append(seconds)
                lengths[arm].append(member.state.seconds + seconds)
            else:
                unstarted.append(arm)
        if not lengths:
            return None
        means = {arm: fmean(seconds) for arm, seconds in lengths.items()}
        usual = fmean(means.values())
        left += [means.get(arm, usual) for arm in unstarted]
        return max(*left, sum(left) / max(1, self.counts["running"]))


def _member(run: RunFolder, entry: Entry | None, refusal: str | None, queued: bool) -> Entry:
    if entry is None or entry.status == "vanished":
        entry = Entry(run, "waiting") if refusal is None else Entry(run, "failed", problem=refusal)
    return (
        replace(entry, status="queued") if queued and entry.status not in ("running", "finished") else entry
    )


class Survey:
    """Reads a record again only when it has changed. One thread may read while another refreshes."""

    def __init__(self) -> None:
        self.entries: dict[str, SweepEntry] = {}
        self._files: dict[Path, tuple[Stamp, Any]] = {}
        self._left_queue: dict[str, set[str]] = {}  # job ids, by sweep
        self._queue_problems: dict[str, str] = {}
        self._lock = threading.Lock()

    def refresh(self, runs: Mapping[str, Entry]) -> dict[str, SweepEntry]:
        """The started sweeps and then the bundled ones, by name. `runs` come from a `Listing`."""
        with self._lock:
            entries = {record.name: self._started(record, runs) for record in list_sweeps()}
            for name, path in bundled_sweeps().items():
                if name not in entries:
                    entries[name] = self._read(
                        path, lambda p: SweepEntry(p.stem, read_grid(p), purpose_of(p))
                    )
            self.entries = entries
            return entries

    def ask_slurm(self) -> None:
        """Which jobs are still queued. That loads the cluster, so ask seldom: until then, all of them are."""
        for entry in self.entries.values():
            if entry.jobs or entry.queue_problem:
                record = SweepRecord(entry.name)
                try:
                    submitted = set(record.contents().slurm_jobs.values())
                    self._left_queue[entry.name] = submitted - set(record.queued_jobs().values())
                    self._queue_problems.pop(entry.name, None)
                except DeceiverError as error:
                    self._queue_problems[entry.name] = error.cause

    def _read(self, path: Path, read: Callable[[Path], Value]) -> Value:
        version = stamp(path)
        if path not in self._files or self._files[path][0] != version:
            self._files[path] = version, read(path)
        value: Value = self._files[path][1]
        return value

    def _started(self, record: SweepRecord, runs: Mapping[str, Entry]) -> SweepEntry:
        grid, contents, problems, driven = None, Contents([]), [], record.driven()
        try:
            grid = self._read(record.grid_path, read_grid)
        except InputError as error:
            problems.append(error.cause)
        try:
            contents = self._read(record.contents_path, lambda path: record.contents())
        except InputError as error:
            problems.append(error.cause)
        if not (problems or contents.runs or driven):
            problems.append(f"{record.folder.path} is half written: it lists no runs.")
        queue_problem, gone = self._queue_problems.get(record.name, ""), self._left_queue.get(record.name, ())
        jobs = {
            name: job
            for name, job in contents.slurm_jobs.items()
            if not (queue_problem or job in gone or (name in runs and runs[name].status == "finished"))
        }
        refusals, dropped = record.refusals(), set(contents.dropped)
        members = [
            _member(run, runs.get(run.name), refusals.get(run.name), run.name in jobs)
            for run in contents.folders
            if run.name not in dropped
        ]
        return SweepEntry(
            record.name,
            grid,
            started=True,
            members=members,
            dropped=len(dropped),
            jobs=jobs,
            on_slurm=bool(contents.slurm_jobs),
            driven=driven,
            asked_to_stop=stamp(record.folder.stop_path) is not None,
            problem=" ".join(problems),
            queue_problem=queue_problem,
        )
