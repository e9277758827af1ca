"""What is left of a sweep, what that costs, and taking charge of it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import msgspec

from deceiver.core import machine
from deceiver.core.errors import InputError
from deceiver.core.runs.files import write_whole
from deceiver.core.runs.kinds import kind_called
from deceiver.core.sweeps import RUNS_PER_GPU
from deceiver.core.sweeps.grid import Member, Sweep
from deceiver.core.sweeps.record import Contents, status_of


class Cost(NamedTuple):
    runs: int
    runs_left: int
    runs_at_once: int  # on this machine
    memory_bytes: int  # of the largest run
    disk_bytes: int  # at most, since a finished run drops its checkpoints
    run_seconds: float | None  # summed over runs
    seconds: float | None  # on this machine, from start to end


def unfinished(sweep: Sweep) -> list[Member]:
    return [member for member in sweep.members if status_of(member.run) != "finished"]


def already_shared(sweep: Sweep) -> set[str]:
    return {m.shares for m in sweep.members if m.shares and kind_called(sweep.kind).has_shared(m.run)}


def cost_of(sweep: Sweep, jobs: int | None = None, runs_per_gpu: int = RUNS_PER_GPU) -> Cost:
    """Tries each distinct run for a moment. Shared work counts once, and work that is done not at all."""
    kind, left = kind_called(sweep.kind), unfinished(sweep)
    needs = [kind.needs(member.config) for member in left]
    memory = max((need.memory_bytes for need in needs), default=0)
    threads = max((member.threads or machine.cores() for member in left), default=1)
    at_once = max(
        1, min(len(left), jobs or machine.cores() // threads, machine.free_memory_bytes() // max(memory, 1))
    )
    if all(map(wants_gpu, left)) and (gpus := gpus_for(left)):
        at_once = min(at_once, len(gpus) * runs_per_gpu)
    disk = sum(need.disk_bytes for need in needs)
    untimed = Cost(len(sweep.members), len(left), at_once, memory, disk, None, None)
    if not kind.timer:
        return untimed
    timer, shared, times = kind.timer(), already_shared(sweep), [0.0]
    for member in left:
        started = status_of(member.run) not in ("waiting", "damaged") and member.run.state().seconds_left
        if (seconds := started or timer(member.config, member.shares in shared)) is None:
            return untimed
        times.append(seconds)
        shared |= {member.shares} - {""}
    return untimed._replace(run_seconds=sum(times), seconds=max(*times, sum(times) / at_once))


@contextmanager
def in_charge(sweep: Sweep) -> Iterator[dict[str, str]]:
    """Hold the sweep's lock and record its runs. Gives the Slurm jobs that it still has, by run."""
    record = sweep.record
    try:
        record.folder.path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{record.folder.path} cannot be made: {error.strerror}.") from None
    with record.held():
        record.folder.stop_path.unlink(missing_ok=True)
        before, jobs = record.contents(), record.queued_jobs()
        # Runs that the grid no longer has stay in the record, and so in the sweep's reports.
        earlier = [run.name for run in before.folders if run.path.exists() or run.name in jobs]
        names = dict.fromkeys(member.run.name for member in sweep.members)
        dropped = [name for name in earlier if name not in names]
        inputs = {run: planned for run, planned in before.inputs.items() if run in jobs}
        inputs |= {member.run.name: member.inputs for member in sweep.members if member.inputs}
        job_names = {run: name for run, name in before.job_names.items() if run in jobs}
        source = sweep.source or before.source
        record.write(
            sweep.grid, Contents([*names, *dropped], jobs, dropped, source, sweep.defaults, inputs, job_names)
        )
        for member in unfinished(sweep):
            record.refusal_path(member.run).unlink(missing_ok=True)
            write_whole(record.config_path(member.run), msgspec.toml.encode(member.config), durable=False)
        yield jobs


def wants_gpu(member: Member) -> bool:
    return getattr(member.config, "device", "cpu") != "cpu"


def gpus_for(members: Sequence[Member]) -> list[str]:
    """Those that this process may use, as `CUDA_VISIBLE_DEVICES` names them, if any member wants one."""
    if not any(map(wants_gpu, members)):
        return []
    import torch

    count = torch.cuda.device_count()
    return (os.environ.get("CUDA_VISIBLE_DEVICES") or ",".join(map(str, range(count)))).split(",")[:count]
