"""Submit a sweep to Slurm through submitit: one job a run, saved and requeued when its time is up."""

import math
import os
import signal
from collections.abc import Iterator, Mapping
from pathlib import Path

import submitit
from msgspec.structs import replace
from submitit.core.utils import FailedJobError

from deceiver.core import machine
from deceiver.core.errors import InputError
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.kinds import kind_called
from deceiver.core.runs.state import RunState
from deceiver.core.runs.store import runs_root
from deceiver.core.settings import flatten
from deceiver.core.sweeps.grid import Member, Sweep
from deceiver.core.sweeps.plan import already_shared, in_charge, unfinished
from deceiver.core.sweeps.record import SweepRecord, slurm, status_of
from deceiver.core.sweeps.sbatch import Options, checked_options, merged
from deceiver.core.sweeps.worker import carry_out

_WARNING_SECONDS = 90  # before the time limit
_MOST_REQUEUES = 1000


class _Job:
    def checkpoint(self, *arguments: object) -> submitit.helpers.DelayedSubmission:
        """What a requeued job runs: the same again, which resumes."""
        return submitit.helpers.DelayedSubmission(self, *arguments)

    def __call__(self, kind: str, config_path: Path, root: Path) -> None:
        """submitit's signal handler requeues and exits at once, so it is put off until the run has saved."""
        os.environ["DECEIVER_RUNS"] = str(root)
        run, warnings = RunFolder(root / config_path.stem), list[int]()

        def watch(state: RunState) -> None:
            if warnings or RunFolder(config_path.parent).stop_path.exists():
                run.request_stop()

        warning = signal.Signals[f"SIG{submitit.JobEnvironment.USR_SIG}"]
        requeue = signal.signal(warning, lambda number, frame: warnings.append(number))
        carry_out(kind, config_path, watch)
        if warnings and callable(requeue) and run.state().status == "stopped":
            requeue(warning, None)


def _needed(sweep: Sweep, member: Member, leader: str | None) -> Options:
    memory = kind_called(sweep.kind).needs(member.config).memory_bytes
    options: Options = {
        "job_name": member.run.name,
        "ntasks": 1,
        "cpus_per_task": member.threads or machine.cores(),
        "mem": f"{math.ceil(memory * 1.25 / 2**20) + 500}M",
        "requeue": True,
    }
    options |= {"gpus_per_node": 1} if flatten(member.config).get("device") == "cuda" else {}
    return options | ({"dependency": f"afterany:{leader}"} if leader else {})


def _executor(record: SweepRecord, options: Options) -> submitit.SlurmExecutor:
    executor = submitit.SlurmExecutor(record.folder.path / "slurm", max_num_timeout=_MOST_REQUEUES)
    minutes, cpus = int(options["time"]), options.get("cpus_per_task")
    executor.update_parameters(
        time=minutes,
        signal_delay_s=min(_WARNING_SECONDS, minutes * 20),
        stderr_to_stdout=True,
        srun_args=[f"--cpus-per-task={cpus}"] if cpus else [],  # Slurm 22.05's srun does not inherit it
        additional_parameters=options,
    )
    return executor


def submit(
    sweep: Sweep, *, minutes: int, options: Mapping[str, str] | None = None
) -> Iterator[tuple[str, str]]:
    """Yields each run and its new job's id. `options` are sbatch's, and stand before our own.

    A run that shares its generators waits for the job that trains them.
    """
    slurm("sbatch", "--version")
    asked: Options = {"time": minutes, **checked_options(options or {})}
    if not str(root := runs_root()).isprintable() or set("%\\") & set(str(root)):
        raise InputError(
            f"Slurm cannot write to {str(root)!r}: it gives % and \\ and line breaks a meaning of its own.",
            "Point DECEIVER_RUNS at another folder.",
        )
    record, shared = sweep.record, already_shared(sweep)
    sharing = [member.shares for member in sweep.members if member.shares and member.shares not in shared]
    if "?" in str(asked.get("dependency")) and len(set(sharing)) < len(sharing):
        raise InputError(
            "A dependency with ? cannot be joined to that of the runs that wait for shared generators.",
            "Join its parts with commas.",
        )
    with in_charge(sweep) as jobs:
        left = unfinished(sweep)
        leaders = {m.shares: jobs[m.run.name] for m in reversed(left) if m.run.name in jobs}
        for member in left:
            if member.run.name in jobs or status_of(member.run) == "running":
                continue
            leader = leaders.get(member.shares) if member.shares and member.shares not in shared else None
            executor = _executor(record, merged(_needed(sweep, member, leader), asked))
            try:
                job = executor.submit(_Job(), sweep.kind, record.config_path(member.run), runs_root())
            except FailedJobError as error:
                raise InputError(f"Slurm refused {member.run.name}: {error}") from None
            jobs[member.run.name] = job.job_id
            leaders.setdefault(member.shares, job.job_id)
            contents = replace(record.contents(), slurm_jobs=jobs)
            contents.job_names |= {member.run.name: str(asked["job_name"])} if "job_name" in asked else {}
            record.write(sweep.grid, contents)
            yield member.run.name, job.job_id
