"""The columns of the table of runs."""

import time
from collections.abc import Callable, Container

from rich.cells import cell_len
from rich.style import Style

from deceiver.console.tui.table import Column
from deceiver.console.tui.text import Span, bar, short
from deceiver.console.tui.theme import Palette
from deceiver.console.units import duration, number
from deceiver.core.runs.listing import Entry

_SIGNS = {"running": "●", "stopping": "●", "finished": "✓", "stopped": "■", "crashed": "✗", "failed": "✗"}
_SIGNS |= {"vanished": "○", "waiting": "○", "new": "○", "queued": "◔"}


def status_span(status: str, palette: Palette) -> Span:
    """Of a run or a sweep."""
    styles = {"finished": palette.good, "stopped": palette.warning, "queued": palette.primary}
    styles |= dict.fromkeys(("running", "stopping"), palette.live)
    styles |= dict.fromkeys(("crashed", "failed", "damaged"), palette.error)
    return f"{_SIGNS.get(status, '?')} {status}", styles.get(status, palette.muted)


def status_of(entry: Entry, palette: Palette) -> Span:
    return status_span(
        "crashed" if entry.crashed else "stopping" if entry.stopping else entry.status, palette
    )


def status_style(entry: Entry, palette: Palette) -> Style:
    return status_of(entry, palette)[1]


def _stage(entry: Entry, palette: Palette) -> list[Span]:
    starting = "starting" if entry.status == "running" else ""
    return [(entry.stage or starting, palette.text if starting else palette.muted)]


def _progress(width: int) -> Callable[[Entry, Palette], list[Span]]:
    def cell(entry: Entry, palette: Palette) -> list[Span]:
        if entry.state is None:
            return []
        share = min(1.0, max(0.0, entry.state.progress))
        style = palette.muted if entry.status == "finished" else status_style(entry, palette)
        return [*bar(share, width, style, palette), (f"{int(100 * share):4}%", palette.muted)]

    return cell


def _speed(entry: Entry) -> str:
    speed = entry.state.speed if entry.state else None
    return "" if not speed else f"{short(speed)}/s" if speed >= 1 else f"{short(60 * speed, 2)}/min"


def _left(entry: Entry) -> str:
    return duration(entry.state.seconds_left) if entry.state and entry.state.seconds_left else ""


def _sticky(entry: Entry) -> str:
    return "" if entry.sticky_actions is None else f"{entry.sticky_actions:g}"


def _age(entry: Entry) -> str:
    if entry.created is None:
        return ""
    seconds = time.time() - entry.created
    return f"{duration(seconds).split()[0]} ago" if seconds >= 60 else "just now"


def _plain(text: Callable[[Entry], object]) -> Callable[[Entry, Palette], list[Span]]:
    return lambda entry, palette: [
        (str(text(entry)), palette.text if entry.status == "running" else palette.muted)
    ]


def run_columns(marked: Container[str]) -> list[Column[Entry]]:
    """Each title is one of the listing's orders."""

    def name(entry: Entry, palette: Palette) -> list[Span]:
        mark = [("◆ ", palette.primary)] if entry.name in marked else []
        return [*mark, (entry.name, palette.bold if entry.state else palette.muted)]

    def score(entry: Entry, palette: Palette) -> list[Span]:
        wide = abs(entry.score or 0) >= 1000
        figure = short(entry.score or 0) if wide else number(entry.score, ".1f")
        return [(figure, palette.text)] if entry.state else []

    return [
        Column("name", 10, name, widest=34, needs=lambda entry: cell_len(entry.name) + 2),
        Column("status", 10, lambda entry, palette: [status_of(entry, palette)]),
        Column(
            "game",
            12,
            _plain(lambda entry: entry.game),
            widest=18,
            from_width=132,
            needs=lambda entry: len(entry.game),
        ),
        Column("method", 11, _plain(lambda entry: entry.method), from_width=104),
        Column("stage", 9, _stage, widest=18),
        Column("progress", 10, _progress(5), from_width=60, until_width=150),
        Column("progress", 25, _progress(20), from_width=150),
        Column("speed", 7, _plain(_speed), right=True, from_width=88),
        Column("score", 6, score, right=True),
        Column("sticky", 6, _plain(_sticky), right=True),
        Column("left", 7, _plain(_left), right=True),
        Column("started", 8, _plain(_age), right=True, from_width=118),
    ]
