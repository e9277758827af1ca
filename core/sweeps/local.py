"""Carry a sweep out on this machine, in a pool bounded by its cores, memory and GPUs."""

import subprocess
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from deceiver.core import machine
from deceiver.core.runs.kinds import kind_called
from deceiver.core.runs.processes import start_python
from deceiver.core.runs.store import runs_root
from deceiver.core.sweeps import RUNS_PER_GPU
from deceiver.core.sweeps.grid import Member, Sweep
from deceiver.core.sweeps.plan import already_shared, gpus_for, in_charge, unfinished, wants_gpu
from deceiver.core.sweeps.record import status_of

_POLL_SECONDS, _NAP_SECONDS = 0.25, 0.01


class Event(NamedTuple):
    run: str
    status: str  # `started`, or how the run ended
    error: str = ""


class _Slot(NamedTuple):
    member: Member
    process: "subprocess.Popen[bytes] | None"  # None for a run that something else started
    gpu: str | None


class _Pool:
    def __init__(self, sweep: Sweep, waiting: list[Member], jobs: int | None, runs_per_gpu: int) -> None:
        self.sweep, self.kind, self.waiting, self.jobs = sweep, kind_called(sweep.kind), waiting, jobs
        self.cores, self.memory = machine.cores(), machine.free_memory_bytes()
        self.gpus, self.runs_per_gpu = gpus_for(waiting), runs_per_gpu
        self.slots: list[_Slot] = []

    def runs_on(self, gpu: str) -> int:
        return sum(slot.gpu == gpu for slot in self.slots)

    def gpu_for(self, member: Member) -> str | None:
        """The least busy."""
        return min(self.gpus, key=self.runs_on) if self.gpus and wants_gpu(member) else None

    def has_room_for(self, member: Member) -> bool:
        """One run alone always gets its turn, and says for itself if it does not fit."""
        together = [member, *(slot.member for slot in self.slots)]
        if (gpu := self.gpu_for(member)) and self.runs_on(gpu) >= self.runs_per_gpu:
            return False
        cores = sum(each.threads or self.cores for each in together) <= self.cores
        memory = sum(self.kind.needs(each.config).memory_bytes for each in together) <= self.memory
        return not self.slots or (memory and (len(together) <= self.jobs if self.jobs else cores))

    def fill(self) -> Iterator[Event]:
        shared = None
        for member in list(self.waiting):
            if not self.has_room_for(member):
                return
            if member.shares and any(slot.member.shares == member.shares for slot in self.slots):
                shared = already_shared(self.sweep) if shared is None else shared
                if member.shares not in shared:
                    continue
            self.waiting.remove(member)
            if status_of(member.run) == "running":
                self.slots.append(_Slot(member, None, None))
            else:
                self.start(member)
                yield Event(member.run.name, "started")

    def start(self, member: Member) -> None:
        record, gpu = self.sweep.record, self.gpu_for(member)
        environment = {"DECEIVER_RUNS": str(runs_root())} | ({"CUDA_VISIBLE_DEVICES": gpu} if gpu else {})
        with record.log_path(member.run).open("wb") as log:
            # Ctrl-C reaches only the sweep, which stops its runs in good order.
            worker = ("-m", "deceiver.core.sweeps.worker", self.sweep.kind, record.config_path(member.run))
            process = start_python(worker, environment, stdout=log, stderr=log)
        self.slots.append(_Slot(member, process, gpu))

    def wait(self) -> None:
        """For a moment, or until a run's process ends, so that its core does not idle."""
        for _ in range(round(_POLL_SECONDS / _NAP_SECONDS)):
            if any(slot.process and slot.process.poll() is not None for slot in self.slots):
                return
            time.sleep(_NAP_SECONDS)

    def reap(self, stopping: bool) -> Iterator[Event]:
        for slot in list(self.slots):
            member, process, _ = slot
            if process.poll() is None if process else status_of(member.run) == "running":
                if stopping and status_of(member.run) == "running":
                    member.run.request_stop()
                continue
            self.slots.remove(slot)
            if process and process.returncode:
                log = self.sweep.record.log_path(member.run).read_text(encoding="utf-8", errors="replace")
                words = log.strip().splitlines()
                error = "\n".join(words[-2:]) or f"Its process ended with status {process.returncode}."
                yield Event(member.run.name, "failed", error)
            elif process or status_of(member.run) != "interrupted":
                yield Event(member.run.name, status_of(member.run))
            else:
                self.waiting.append(member)


def run_locally(
    sweep: Sweep,
    *,
    jobs: int | None = None,
    runs_per_gpu: int = RUNS_PER_GPU,
    stop: Callable[[], bool] = lambda: False,
) -> Iterator[Event]:
    """Run what is missing, each run once. `jobs` replaces the bound that the cores set."""
    with in_charge(sweep) as queued:
        pool = _Pool(sweep, [m for m in unfinished(sweep) if m.run.name not in queued], jobs, runs_per_gpu)
        while True:
            stopping = stop() or sweep.record.folder.stop_path.exists()
            yield from pool.reap(stopping)
            if not stopping:
                yield from pool.fill()
            if not pool.slots:
                return
            pool.wait()
