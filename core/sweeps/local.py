"""Carry a sweep out on this machine, in a pool bounded by its cores, memory and GPUs."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from deceiver.core import machine
from deceiver.core.runs.store import runs_root
from deceiver.core.sweeps.grid import Member, Sweep
from deceiver.core.sweeps.kinds import KINDS
from deceiver.core.sweeps.plan import already_shared, in_charge, unfinished, wants_gpu
from deceiver.core.sweeps.record import status_of

_POLL_SECONDS = 0.25


class Event(NamedTuple):
    run: str
    status: str  # `started`, or how the run ended
    error: str = ""


class _Slot(NamedTuple):
    member: Member
    process: "subprocess.Popen[bytes] | None"  # None for a run that something else started
    gpu: str | None


def visible_gpus() -> list[str]:
    import torch

    count = torch.cuda.device_count()
    return (os.environ.get("CUDA_VISIBLE_DEVICES") or ",".join(map(str, range(count)))).split(",")[:count]


class _Pool:
    def __init__(self, sweep: Sweep, waiting: list[Member], jobs: int | None, runs_per_gpu: int) -> None:
        self.sweep, self.kind, self.waiting, self.jobs = sweep, KINDS[sweep.kind], waiting, jobs
        self.cores, self.memory = machine.cores(), machine.free_memory_bytes()
        self.free_gpus = visible_gpus() * runs_per_gpu if any(map(wants_gpu, waiting)) else []
        self.has_gpus = bool(self.free_gpus)
        self.slots: list[_Slot] = []

    def has_room_for(self, member: Member) -> bool:
        """One run alone always gets its turn, and says for itself if it does not fit."""
        together = [member, *(slot.member for slot in self.slots)]
        if self.has_gpus and wants_gpu(member) and not self.free_gpus:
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
        record = self.sweep.record
        gpu = self.free_gpus.pop(0) if self.has_gpus and wants_gpu(member) else None
        environment = {"DECEIVER_RUNS": str(runs_root())} | ({"CUDA_VISIBLE_DEVICES": gpu} if gpu else {})
        with record.log_path(member.run).open("wb") as log:
            process = subprocess.Popen(
                [
                    sys.executable,
                    "-Pm",
                    "deceiver.core.sweeps.worker",
                    self.sweep.kind,
                    record.config_path(member.run),
                ],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=os.environ | environment,
                start_new_session=True,  # Ctrl-C reaches the sweep, which stops its runs in good order
            )
        self.slots.append(_Slot(member, process, gpu))

    def reap(self, stopping: bool) -> Iterator[Event]:
        for slot in list(self.slots):
            member, process, gpu = slot
            if process.poll() is None if process else status_of(member.run) == "running":
                if stopping and status_of(member.run) == "running":
                    member.run.request_stop()
                continue
            self.slots.remove(slot)
            self.free_gpus += [gpu] if gpu else []
            if process and process.returncode:
                words = (
                    self.sweep.record.log_path(member.run).read_text(errors="replace").strip().splitlines()
                )
                error = "\n".join(words[-2:]) or f"Its process ended with status {process.returncode}."
                yield Event(member.run.name, "failed", error)
            elif process or status_of(member.run) != "interrupted":
                yield Event(member.run.name, status_of(member.run))
            else:
                self.waiting.append(member)


def run_locally(
    sweep: Sweep, *, jobs: int | None = None, runs_per_gpu: int = 2, stop: Callable[[], bool] = lambda: False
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
            time.sleep(_POLL_SECONDS)
