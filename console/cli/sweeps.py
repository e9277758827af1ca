"""Commands that run many runs and compare them."""

import shlex
import signal
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from deceiver.console.cli.options import Assignments, Force, complete_run
from deceiver.console.cli.output import STATUS_STYLES, JsonFlag, print_json, print_table, say, terminal
from deceiver.console.phrases import cost_lines, interval
from deceiver.console.units import number
from deceiver.core.errors import InputError, JobError
from deceiver.core.sweeps import MOST_MINUTES, MOST_RUNS, RUNS_PER_GPU, SLURM_MINUTES

if TYPE_CHECKING:
    from deceiver.core.sweeps.grid import Sweep
    from deceiver.core.sweeps.record import SweepRecord

app = typer.Typer()


class Executor(StrEnum):
    local = "local"
    slurm = "slurm"


ExecutorOption = Annotated[Executor, typer.Option(help="Where the runs go.", case_sensitive=False)]
DryRun = Annotated[bool, typer.Option("--dry-run", help="List the runs and their cost.")]
Jobs = Annotated[
    int | None, typer.Option(min=1, max=MOST_RUNS, help="Local runs at once. The default fits the cores.")
]
Minutes = Annotated[
    int, typer.Option(min=1, max=MOST_MINUTES, help="Each Slurm job's time limit. It then requeues.")
]
Sbatch = Annotated[
    list[str] | None, typer.Option(metavar="KEY=VALUE", help="An option of sbatch. May be repeated.")
]


def _sweep_names() -> list[str]:
    from deceiver.core.sweeps.record import list_sweeps

    return [record.name for record in list_sweeps()]


def _tell_of_changes(sweep: "Sweep") -> None:
    from deceiver.core.settings import as_text

    if kept := " ".join(f"{key}={as_text(value)}" for key, value in sweep.kept.items()):
        say(f"{sweep.name} keeps the defaults that it began with: {kept}. --set changes them.", "yellow")
    if outdated := sweep.outdated:
        say(f"Its game, levels or GAN have been edited, so runs that start again: {outdated:,}.", "yellow")


def print_cost(sweep: "Sweep", jobs: int | None, as_json: bool, runs_per_gpu: int = RUNS_PER_GPU) -> None:
    from deceiver.core.sweeps.plan import cost_of, wants_gpu
    from deceiver.core.sweeps.record import status_of

    with terminal(stderr=True).status("Trying each kind of run for a moment"):
        cost = cost_of(sweep, jobs, runs_per_gpu)
    _tell_of_changes(sweep)
    if cost.seconds is None and any(map(wants_gpu, sweep.members)):
        say("The time is unknown: these runs need CUDA, and there is none here to try them on.")
    members = [{"name": m.run.name, "status": status_of(m.run)} for m in sweep.members]
    if as_json:
        print_json({"name": sweep.name, **cost._asdict(), "members": members})
        return
    print_table((tuple(member.values()) for member in members), header=("run", "status"))
    terminal().print("\n".join(["", *cost_lines(cost._asdict())]), style="bold")


def _print_scores(record: "SweepRecord", as_json: bool) -> None:
    from deceiver.core.reports.standings import standings_of

    standings = standings_of(record.runs())
    for name, why in standings.left_out.items():
        say(f"Left out {name}: {why}.", "yellow")
    if as_json:
        print_json(standings)
    elif standings.scores:
        rows = ((s.task, s.arm, str(s.runs), number(s.value), interval(s)) for s in standings.scores)
        header = ("task", "arm", "runs", standings.scores[0].measure, "95% interval")
        print_table(rows, header=header, numeric=(2, 3, 4))
        terminal().print("\n".join(["", *standings.verdicts]), soft_wrap=True)
    else:
        say(f"{record.name} has no finished run with a score yet.")


def _started(source: str) -> "SweepRecord":
    """By name, its grid is not read, so that a damaged one does not keep a sweep from stopping."""
    from deceiver.core.sweeps.record import find_sweep
    from deceiver.core.sweeps.sources import find_grid, read_grid

    if record := find_sweep(source) or find_sweep(read_grid(find_grid(source)).name):
        return record
    raise InputError(f"The sweep {source} has never been started here.")


def _print_progress(record: "SweepRecord", as_json: bool) -> None:
    from deceiver.core.sweeps.record import status_of

    counts = record.counts()
    if as_json:
        members = [{"name": run.name, "status": status_of(run)} for run in record.runs()]
        print_json({"name": record.name, "counts": dict(counts), "members": members})
    else:
        terminal().print(f"{record.name}: " + ", ".join(f"{n:,} {status}" for status, n in counts.items()))


def _run_here(sweep: "Sweep", jobs: int | None, runs_per_gpu: int) -> list[str]:
    """Returns the runs that failed."""
    from deceiver.core.sweeps.local import run_locally

    signals, failed = [], []
    for code in (signal.SIGINT, signal.SIGTERM):
        signal.signal(code, lambda code, frame: signals.append(code))
    say(f"{sweep.name}: {len(sweep.members):,} runs. Watch them with deceiver tui. Ctrl-C saves and stops.")
    for run, status, error in run_locally(
        sweep, jobs=jobs, runs_per_gpu=runs_per_gpu, stop=lambda: bool(signals)
    ):
        say(f"{status:>9}  {run}" + (f"\n{error}" if error else ""), STATUS_STYLES.get(status, "dim"))
        failed += [run] * (status in ("failed", "damaged", "interrupted"))
    return failed


def launch(
    sweep: "Sweep",
    executor: Executor,
    *,
    jobs: int | None,
    minutes: int,
    sbatch: list[str] | None,
    runs_per_gpu: int = RUNS_PER_GPU,
) -> list[str]:
    """Run or submit what is missing. Returns the runs that failed."""
    _tell_of_changes(sweep)
    if executor is Executor.local:
        return _run_here(sweep, jobs, runs_per_gpu)
    from deceiver.core.settings import parse_assignments
    from deceiver.core.sweeps.slurm import submit

    for run, job in submit(sweep, minutes=minutes, options=parse_assignments(sbatch or [])):
        say(f"job {job}  {run}")
    return []


def raise_for(failed: list[str]) -> None:
    if failed:
        raise JobError(f"Runs that failed: {len(failed)}.", "Running the sweep again retries them.")


@app.command(
    epilog="Examples:\n\n"
    "deceiver sweep does-it-help --dry-run\n\n"
    "deceiver sweep mine.toml\n\n"
    "deceiver sweep table1 --executor slurm --set device=cuda --sbatch partition=gpu"
)
def sweep(
    source: Annotated[
        str,
        typer.Argument(
            metavar="FILE.toml|NAME",
            help="A file, a sweep that has run before, or does-it-help, table1, threshold-weight "
            "or mario-paper.",
        ),
    ],
    executor: ExecutorOption = Executor.local,
    assignments: Assignments = None,
    dry_run: DryRun = False,
    stop: Annotated[bool, typer.Option("--stop", help="Have the sweep's runs save and exit.")] = False,
    scores: Annotated[bool, typer.Option("--scores", help="Show the scores and verdicts so far.")] = False,
    jobs: Jobs = None,
    runs_per_gpu: Annotated[
        int, typer.Option(min=1, max=MOST_RUNS, help="Local runs that share each GPU.")
    ] = RUNS_PER_GPU,
    minutes: Minutes = SLURM_MINUTES,
    sbatch: Sbatch = None,
    as_json: JsonFlag = False,
) -> None:
    """Run a grid of games, methods, seeds and settings. Run again, it does only what is missing."""
    from deceiver.core.settings import parse_assignments
    from deceiver.core.sweeps.grid import load_sweep

    if scores:
        _print_scores(_started(source), as_json)
        return
    if stop and not dry_run:
        (record := _started(source)).stop()
        say(f"{record.name} was asked to stop.")
        _print_progress(record, as_json)
        return
    chosen = load_sweep(source, parse_assignments(assignments or []))
    if dry_run:
        print_cost(chosen, jobs, as_json, runs_per_gpu)
        return
    failed = launch(chosen, executor, jobs=jobs, minutes=minutes, sbatch=sbatch, runs_per_gpu=runs_per_gpu)
    _print_progress(chosen.record, as_json)
    if chosen.record.counts()["finished"] and chosen.kind != "mario-gan":
        say(f"Compare them: deceiver report {shlex.quote(chosen.record.argument)} --out report")
    raise_for(failed)


@app.command(
    epilog="Examples:\n\n"
    "deceiver report does-it-help --out report\n\n"
    "deceiver report pong-1 pong-2 --out report --tensorboard"
)
def report(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write.", show_default=False)],
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="RUN|SWEEP",
            help="Left out, every run. sweep:NAME is a sweep that shares its name with a run.",
            autocompletion=lambda incomplete: _sweep_names() + complete_run(incomplete),
        ),
    ] = None,
    tensorboard: Annotated[bool, typer.Option("--tensorboard", help="Also export every metric.")] = False,
    force: Force = False,
    as_json: JsonFlag = False,
) -> None:
    """Compare methods over seeds: an HTML page with verdicts, and its CSV and figure files."""
    from deceiver.core.reports.report import check_report_folder, export_tensorboard, write_report
    from deceiver.core.reports.results import runs_named

    runs = runs_named(names or [])
    check_report_folder(out, force=force)
    if tensorboard:
        export_tensorboard(runs, out / "tensorboard", force=force)
        say(f"Exported: tensorboard --logdir {shlex.quote(str(out / 'tensorboard'))}")
    written = write_report(runs, out, force=force)
    for name, why in written.left_out.items():
        say(f"Left out {name}: {why}.", "yellow")
    if as_json:
        print_json({"page": str(written.page), "left_out": written.left_out, **written.tables})
    else:
        terminal().print("\n".join([*written.verdicts, f"Wrote {written.page}"]), soft_wrap=True)
