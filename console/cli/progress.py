"""Run a job in the foreground, with a bar for each stage and the time left for the whole run."""

import time

from rich.console import Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from deceiver.console.cli.output import print_json, say, terminal
from deceiver.console.cli.summary import print_summary
from deceiver.console.units import duration, number, stickiness
from deceiver.core.errors import JobError
from deceiver.core.jobs import execute
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.state import RunState, Stage
from deceiver.core.settings import Layer

_LINE_SECONDS = 30


def _count(stage: Stage) -> str:
    return f"{stage.done:,}/{stage.total:,} {stage.unit}"


def _overall(state: RunState) -> str:
    parts = [f"{duration(state.seconds)} so far"]
    if state.seconds_left and state.status == "running":
        parts.append(f"about {duration(state.seconds_left)} left")
    if state.results.get("score") is not None:
        sticky = state.results.get("sticky_actions")
        kind = "" if sticky is None else f" {stickiness(sticky)}"
        parts.append(f"score {number(state.results['score'], ',.1f')}{kind}")
    return ", ".join(parts)


def _bars(name: str, state: RunState) -> RenderableType:
    table = Table.grid(padding=(0, 2))
    for justify in ("left", "left", "right", "right"):
        table.add_column(justify=justify, no_wrap=True)
    for stage in (stage for stage in state.stages if stage.total):
        current = stage is state.current
        speed = f"{state.speed:,.{0 if state.speed >= 10 else 1}f}/s" if current and state.speed else ""
        bar = ProgressBar(stage.total, stage.done, width=max(8, min(40, terminal(stderr=True).width - 58)))
        table.add_row(Text(stage.name, "bold" if current else "dim"), bar, _count(stage), speed)
    hint = ". Ctrl-C saves and stops." if state.status == "running" else ""
    return Group(Text.assemble((name, "bold"), f"  {_overall(state)}{hint}"), table)


class _Watcher:
    """Without a terminal, as under Slurm, it prints a line at each new stage and twice a minute."""

    def __init__(self, name: str, live: Live | None) -> None:
        self.name, self.live = name, live
        self.notes: set[str] = set()
        self.stage, self.printed_at = "", 0.0

    def __call__(self, state: RunState) -> None:
        for note in state.notes:
            if note not in self.notes and state.status == "running":
                self.notes.add(note)
                say(f"Note: {note}", "yellow")
        stage = state.current
        if self.live:
            self.live.update(_bars(self.name, state), refresh=True)
        elif stage and (stage.name != self.stage or time.monotonic() - self.printed_at > _LINE_SECONDS):
            self.stage, self.printed_at = stage.name, time.monotonic()
            say(f"{self.name}: {stage.name} {_count(stage)}, {_overall(state)}")


def carry_on(run: RunFolder, changes: Layer | None = None) -> None:
    """Until `run` ends or is stopped."""
    console = terminal(stderr=True)
    if console.is_terminal:
        with Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False) as live:
            execute(run, changes, _Watcher(run.name, live))
    else:
        execute(run, changes, _Watcher(run.name, None))


def run_in_foreground(run: RunFolder, changes: Layer | None = None, *, as_json: bool) -> None:
    """Carry `run` on, then report it."""
    try:
        carry_on(run, changes)
    except JobError:
        if as_json:
            print_json(run.summary())
        raise
    if as_json:
        print_json(run.summary())
    else:
        print_summary(run)
