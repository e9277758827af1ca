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
from deceiver.core.runs.state import RunState
from deceiver.core.runs.store import runs_root
from deceiver.core.settings import flatten
from deceiver.core.sweeps.grid import Sweep
from deceiver.core.sweeps.kinds import KINDS
from deceiver.core.sweeps.plan import already_shared, in_charge, unfinished
from deceiver.core.sweeps.record import slurm, status_of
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


def submit(
    sweep: Sweep, *, minutes: int, options: Mapping[str, str] | None = None
) -> Iterator[tuple[str, str]]:
    """Yields each run and its new job's id. `options` are sbatch's, such as `partition` and `gres`.

    A run that shares its generators waits for the job that trains them.
    """
    slurm("sbatch", "--version")
    for key, value in (options or {}).items():
        if not (key + value).isprintable() or not key.replace("_", "").isalnum():
            raise InputError(f"{key!r}={value!r} cannot be an option of sbatch.")
    if not str(root := runs_root()).isprintable() or set("%\\") & set(str(root)):
        raise InputError(
            f"Slurm cannot write to {str(root)!r}: it gives % and \\ and line breaks a meaning of its own.",
            "Point DECEIVER_RUNS at another folder.",
        )
    record, shared = sweep.record, already_shared(sweep)
    with in_charge(sweep) as jobs:
        left = unfinished(sweep)
        leaders = {m.shares: jobs[m.run.name] for m in reversed(left) if m.run.name in jobs}
        for member in left:
            if member.run.name in jobs or status_of(member.run) == "running":
                continue
            leader = leaders.get(member.shares) if member.shares and member.shares not in shared else None
            executor = submitit.SlurmExecutor(record.folder.path / "slurm", max_num_timeout=_MOST_REQUEUES)
            executor.update_parameters(
                job_name=member.run.name,
                time=minutes,
                cpus_per_task=member.threads or machine.cores(),
                mem=f"{math.ceil(KINDS[sweep.kind].needs(member.config).memory_bytes * 1.25 / 2**20) + 500}M",
                gpus_per_node=1 if flatten(member.config).get("device") == "cuda" else None,
                signal_delay_s=min(_WARNING_SECONDS, minutes * 20),
                dependency=f"afterany:{leader}" if leader else None,
                stderr_to_stdout=True,
                additional_parameters={"requeue": True, **(options or {})},
            )
            try:
                job = executor.submit(_Job(), sweep.kind, record.config_path(member.run), runs_root())
            except FailedJobError as error:
                raise InputError(f"Slurm refused {member.run.name}: {error}") from None
            jobs[member.run.name] = job.job_id
            leaders.setdefault(member.shares, job.job_id)
            record.write(sweep.grid, replace(record.contents(), slurm_jobs=jobs))
            yield member.run.name, job.job_id
