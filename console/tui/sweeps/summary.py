"""A sweep in one look: how it stands, its grid, and its scores so far."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from textual.strip import Strip

from deceiver.console.phrases import interval
from deceiver.console.tui.run_columns import status_span
from deceiver.console.tui.sweeps.columns import segments, tally
from deceiver.console.tui.text import Span, aligned, bar, beside, fitted, hint, line, paragraph
from deceiver.console.tui.theme import Palette
from deceiver.console.units import duration, number
from deceiver.core.errors import DeceiverError
from deceiver.core.reports.standings import Standing, Standings
from deceiver.core.runs.listing import Entry
from deceiver.core.settings import as_text
from deceiver.core.sweeps.sources import Grid
from deceiver.core.sweeps.survey import SweepEntry

_MOST_NAMED = 3  # runs that are running, have crashed, or were left out
_MOST_SETTINGS, _MOST_CHARACTERS = 100, 400
_LEAST_PLOT, _WIDEST_PLOT = 10, 60


def grid_lines(grid: Grid, palette: Palette, width: int) -> list[Strip]:
    """The axes, and then the settings that all runs share."""
    axes = sorted(grid.axes.items(), key=lambda axis: len(axis[1]) == 1)[:_MOST_SETTINGS]
    left = min(width // 2, max((len(key) for key, _ in axes), default=0) + 2)
    lines = []
    for key, values in axes:
        text, style = ", ".join(map(as_text, values)), palette.bold if len(values) > 1 else palette.text
        text = text if len(text) <= _MOST_CHARACTERS else f"{text[:_MOST_CHARACTERS]}…"
        blocks = [[line((key, palette.muted))], paragraph(text, style, width - left)]
        lines += beside(blocks, [left, width - left], gap=0)
    return lines


def trouble(member: Entry) -> str:
    """Why a run crashed or cannot be read, or nothing."""
    died = member.state and member.crashed and (member.state.error or "Its process died.")
    return " ".join((member.problem or died or "")[:_MOST_CHARACTERS].split())


def _running(sweep: SweepEntry, palette: Palette, width: int) -> Iterator[Strip]:
    for member in [member for member in sweep.members if member.status == "running"][:_MOST_NAMED]:
        if state := member.state:
            tail = line(
                *bar(state.progress, 8, palette.live, palette), (f"{state.progress:5.0%}", palette.muted)
            )
            name = line((sweep.label(member), palette.text), (f"  {member.stage}", palette.muted))
            yield Strip.join(
                [fitted(name, max(0, width - tail.cell_length - 1)), line((" ", palette.text)), tail]
            )


def _notices(sweep: SweepEntry, palette: Palette, width: int) -> Iterator[Strip]:
    if sweep.problem:
        yield from paragraph(sweep.problem, palette.error, width)
        yield line(
            *hint("d", "forget the record. Starting the sweep again finds its runs", "screen.forget", palette)
        )
    if sweep.queue_problem:
        yield from paragraph(f"Its Slurm jobs are unknown: {sweep.queue_problem}", palette.warning, width)
    if sweep.status == "running" and sweep.counts["waiting"] and not (sweep.driven or sweep.jobs):
        yield from paragraph("Nothing on this host is starting the runs that wait.", palette.warning, width)
    troubled = [member for member in sweep.members if trouble(member)]
    for member in troubled[:_MOST_NAMED]:
        yield fitted(
            line((f"{sweep.label(member)}: ", palette.bold), (trouble(member), palette.error)), width
        )
    if sweep.status in ("new", "stopped", "failed"):
        verb = {"new": "see its cost and start it", "stopped": "continue", "failed": "retry"}[sweep.status]
        yield line(*hint("r", verb, "screen.start", palette))


def progress_lines(sweep: SweepEntry, palette: Palette, width: int) -> list[Strip]:
    status, style = status_span(sweep.status, palette)
    facts = [f"about {duration(sweep.seconds_left)} left"] if sweep.seconds_left else []
    facts += [f"{len(sweep.jobs):,} Slurm job{'s' * (len(sweep.jobs) > 1)}"] * bool(sweep.jobs)
    lines = [line((status, style + palette.bold), (f"  {' · '.join(facts)}", palette.text))]
    if sweep.members:
        lines += [line(*segments(sweep, width, palette)), line(*tally(sweep, palette))]
        lines += _running(sweep, palette, width)
    lines += paragraph(sweep.purpose, palette.text, width) if sweep.purpose else []
    return [*lines, *_notices(sweep, palette, width)]


def _whiskers(scores: Sequence[Standing], width: int, palette: Palette) -> list[Strip]:
    """Each estimate as a dot in its interval, on one scale."""
    ends = [end for score in scores for end in (score.low, score.value, score.high) if end is not None]
    low, span = min(ends), max(ends) - min(ends)
    lines = []
    for colour, score in enumerate(scores):
        left, dot, right = (
            round((width - 1) * ((score.value if end is None else end) - low) / (span or 1))
            for end in (score.low, score.value, score.high)
        )
        whisker = ("─" * (dot - left) + "●" + "─" * (right - dot), palette.pen(palette.colour(colour)))
        lines.append(line((" " * min(left, dot), palette.text), whisker))
    return lines


def _task_lines(scores: Sequence[Standing], palette: Palette, width: int) -> list[Strip]:
    titles = ("runs", scores[0].measure, "95% interval")
    rows: list[list[Span]] = [[(title, palette.muted) for title in titles]]
    rows += [
        [(str(s.runs), palette.muted), (number(s.value), palette.bold), (interval(s), palette.muted)]
        for s in scores
    ]
    figures = aligned(rows, left=0)
    names = [line((scores[0].task, palette.heading)), *(line((s.arm, palette.text)) for s in scores)]
    used = figures[0].cell_length
    widths = [max(1, min(max(name.cell_length for name in names), width - used - 4)), used]
    room = min(_WIDEST_PLOT, width - sum(widths) - 6)
    if room < _LEAST_PLOT or len(scores) == 1:
        return beside([names, figures], widths)
    return beside([names, figures, [line(), *_whiskers(scores, room, palette)]], [*widths, room])


def score_lines(
    sweep: SweepEntry, standings: Standings | DeceiverError | None, palette: Palette, width: int
) -> list[Strip]:
    """`standings` is None until they have been worked out."""
    if not (sweep.counts["finished"] or sweep.dropped):
        return paragraph("Scores and verdicts appear as runs finish.", palette.muted, width)
    if standings is None:
        return paragraph("Working out the scores…", palette.muted, width)
    if isinstance(standings, DeceiverError):
        return paragraph(str(standings), palette.error, width)
    lines = [*paragraph("\n".join(standings.verdicts), palette.bold, width), line()] * bool(
        standings.verdicts
    )
    for _, scores in groupby(standings.scores, lambda score: score.task):
        lines += [*_task_lines(list(scores), palette, width), line()]
    notes = [f"Left out {name}: {why}." for name, why in list(standings.left_out.items())[:_MOST_NAMED]]
    notes += [f"{len(standings.left_out):,} runs are left out in all."] * (
        len(standings.left_out) > _MOST_NAMED
    )
    if standings.scores:
        earlier = ", those of earlier grids included" * bool(sweep.dropped)
        notes.append(f"Interquartile means of the finished runs{earlier}.")
    return lines + paragraph("\n".join(notes) or "No finished run has a score.", palette.muted, width)
