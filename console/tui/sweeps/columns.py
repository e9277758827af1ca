"""The columns of the table of sweeps, and of the table of one sweep's runs."""

from collections.abc import Callable
from dataclasses import replace
from itertools import accumulate

from rich.cells import cell_len

from deceiver.console.tui.run_columns import run_columns, status_span
from deceiver.console.tui.table import Column
from deceiver.console.tui.text import Span
from deceiver.console.tui.theme import Palette
from deceiver.console.units import duration
from deceiver.core.runs.listing import Entry
from deceiver.core.sweeps.survey import SweepEntry

_ORDER = ("finished", "running", "stopped", "crashed", "damaged", "foreign", "queued", "waiting")


def tally(sweep: SweepEntry, palette: Palette) -> list[Span]:
    """How many runs have each status."""
    counts = [(sweep.counts[status], status) for status in _ORDER if sweep.counts[status]]
    return [(f"{count:,} {status}  ", status_span(status, palette)[1]) for count, status in counts]


def segments(sweep: SweepEntry, width: int, palette: Palette) -> list[Span]:
    """A bar with a stretch for each status."""
    total = max(len(sweep.members), 1)
    edges = [-(-width * count // total) for count in accumulate((sweep.counts[s] for s in _ORDER), initial=0)]
    return [
        ("━" * (end - start), palette.faint if status == "waiting" else status_span(status, palette)[1])
        for status, start, end in zip(_ORDER, edges, edges[1:], strict=False)
    ]


def _progress(width: int) -> Callable[[SweepEntry, Palette], list[Span]]:
    def cell(sweep: SweepEntry, palette: Palette) -> list[Span]:
        done = f"{sweep.counts['finished']}/{len(sweep.members)}"
        return [*segments(sweep, width, palette), (done.rjust(8), palette.muted)] if sweep.members else []

    return cell


def _shape(sweep: SweepEntry) -> str:
    axes = sweep.grid.axes if sweep.grid else {}
    counts = {key: len(values) for key, values in axes.items() if len(values) > 1}
    return " × ".join(f"{count} {key.rpartition('.')[2].removesuffix('s')}s" for key, count in counts.items())


def sweep_columns() -> list[Column[SweepEntry]]:
    return [
        Column(
            "sweep",
            10,
            lambda sweep, p: [(sweep.name, p.bold if sweep.started else p.text)],
            widest=24,
            needs=lambda sweep: cell_len(sweep.name),
        ),
        Column("status", 10, lambda sweep, p: [status_span(sweep.status, p)]),
        Column("finished", 16, _progress(8), until_width=110),
        Column("finished", 28, _progress(20), from_width=110),
        Column(
            "left", 7, lambda s, p: [(duration(s.seconds_left), p.text)] * bool(s.seconds_left), right=True
        ),
        Column("grid", 5, lambda sweep, p: [(_shape(sweep), p.muted)], widest=200),
    ]


def member_columns(sweep: Callable[[], SweepEntry | None]) -> list[Column[Entry]]:
    """Those of the table of runs, with a shorter name and the Slurm job."""

    def label(member: Entry) -> str:
        return shown.label(member) if (shown := sweep()) else member.name

    def job(member: Entry, palette: Palette) -> list[Span]:
        return [(shown.jobs.get(member.name, ""), palette.text)] if (shown := sweep()) else []

    def job_width(member: Entry) -> int:
        return 9 if (shown := sweep()) and shown.jobs else 0

    name: Column[Entry] = Column(
        "run",
        10,
        lambda member, p: [(label(member), p.bold if member.state else p.muted)],
        widest=60,
        needs=lambda member: cell_len(label(member)),
    )
    shared = [
        replace(column, from_width=104) if column.title == "speed" else column
        for column in run_columns(())
        if column.title not in ("name", "game", "method")
    ]
    return [name, shared[0], Column("job", 0, job, widest=9, needs=job_width), *shared[1:]]
