"""Commands that work on runs of any kind."""

import shlex
from typing import Annotated, Any

import typer

from deceiver.console.cli.options import Assignments, RunName
from deceiver.console.cli.output import STATUS_STYLES, JsonFlag, print_json, print_table, say
from deceiver.console.units import duration, number
from deceiver.core.errors import InputError

app = typer.Typer()


@app.command(epilog="Examples:\n\ndeceiver resume\n\ndeceiver resume boxing-3 --set synthetic.threshold=0.5")
def resume(name: RunName = None, assignments: Assignments = None, as_json: JsonFlag = False) -> None:
    """Carry a stopped, interrupted or failed run on from its last checkpoint."""
    from deceiver.console.cli.progress import run_in_foreground
    from deceiver.core.runs.store import find_run
    from deceiver.core.settings import parse_assignments

    try:
        run = find_run(name, lambda run: run.state().status not in ("running", "finished"))
    except InputError:
        run = find_run(name)
    run_in_foreground(run, parse_assignments(assignments or []), as_json=as_json)


@app.command(epilog="Examples:\n\ndeceiver stop\n\ndeceiver stop pong-1 --timeout 0")
def stop(
    name: RunName = None,
    timeout: Annotated[float, typer.Option(min=0, help="Seconds to wait for it. 0 only asks.")] = 300,
    as_json: JsonFlag = False,
) -> None:
    """Ask a run, on this host or another, to save and exit."""
    from deceiver.core.runs.store import find_run

    run = find_run(name, lambda run: run.state().status == "running", "running run")
    asked = run.request_stop()
    status = (run.wait(timeout) if timeout else run.state()).status
    if as_json:
        print_json(run.summary())
    elif not asked:
        say(f"{run.name} is not running: it is {status}.")
    elif status == "stopped":
        say(f"{run.name} has stopped. Carry on: deceiver resume {shlex.quote(run.name)}")
    else:
        say(f"{run.name} was asked to stop, and is {status}.")


@app.command(epilog="Examples:\n\ndeceiver show\n\ndeceiver show pong-1 --json")
def show(name: RunName = None, as_json: JsonFlag = False) -> None:
    """Describe a run: its score, its predictor and the quality of its samples."""
    from deceiver.console.cli.summary import generator_details, print_summary
    from deceiver.core.runs.store import find_run

    run = find_run(name)
    if as_json:
        print_json(run.summary() | generator_details(run))
    else:
        print_summary(run)


@app.command(epilog="Examples:\n\ndeceiver runs\n\nDECEIVER_RUNS=/scratch/runs deceiver runs --json")
def runs(as_json: JsonFlag = False) -> None:
    """List the runs in ./runs, or in $DECEIVER_RUNS, oldest first."""
    from rich.text import Text

    from deceiver.core.runs.listing import method_of
    from deceiver.core.runs.store import list_runs, runs_root

    summaries: list[dict[str, Any]] = []
    for run in list_runs():
        try:
            summaries.append(run.summary())
        except InputError as error:
            say(f"Left out: {error.cause}", "yellow")
    summaries.sort(key=lambda summary: summary["created"])
    if as_json:
        print_json(summaries)
    elif not summaries:
        say(f"There are no runs in {runs_root()}. Start one: deceiver run pong")
    else:
        rows = (
            (
                summary["name"],
                Text(summary["status"], STATUS_STYLES[summary["status"]]),
                str(summary["config"].get("game", summary["kind"])),
                method_of(summary["config"]) or "–",
                number(summary["progress"], ".0%"),
                number(summary.get("score"), ",.1f"),
                number(summary.get("sticky_actions"), "g"),
                duration(summary["seconds"]),
                duration(summary["seconds_left"] or None),
            )
            for summary in summaries
        )
        header = ("name", "status", "game", "method", "done", "score", "sticky", "time", "left")
        print_table(rows, header=header, numeric=range(4, 9))
