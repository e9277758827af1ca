"""A run in one look: how it stands, its stages, and the chart of the stage that it is in."""

from collections.abc import Hashable, Iterable, Iterator
from functools import partial

from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.strip import Strip
from textual.widget import Widget

from deceiver.console.phrases import games_played, score_beside
from deceiver.console.tui.chart import Chart
from deceiver.console.tui.drawing import Drawing
from deceiver.console.tui.panes.metrics import headline
from deceiver.console.tui.panes.pane import Pane
from deceiver.console.tui.panes.previews import Previews
from deceiver.console.tui.run_columns import status_of, status_style
from deceiver.console.tui.text import bar, fitted, hint, labelled, line, near, paragraph, short
from deceiver.console.tui.theme import Palette
from deceiver.console.units import duration, number, size, stickiness
from deceiver.core.imports import is_sample_file
from deceiver.core.runs.histories import log_tail
from deceiver.core.runs.listing import Entry
from deceiver.core.runs.scores import score_context
from deceiver.core.runs.state import RunState

_LOG_LINES = 12
_MOST_CHARACTERS = 2000
_MOST_ROWS = 40


def _facts(entry: Entry, state: RunState) -> Iterator[tuple[str, str]]:
    if entry.status == "running":
        gpu = f" · GPU {size(state.gpu_memory_bytes)}" if state.gpu_memory_bytes else ""
        yield "using", f"CPU {state.cpu_percent:.0f}% · {size(state.memory_bytes)}{gpu}"
    if entry.kind != "atari":
        numbers = [(key, value) for key in state.results if (value := entry.result(key)) is not None]
        yield from (
            ("results" * (not i), f"{k.replace('_', ' ')} {short(v)}") for i, (k, v) in enumerate(numbers)
        )
        return
    context = score_context(entry.settings, state.results, entry.format)
    if context["view"]:
        yield "sees", str(context["view"])[:_MOST_CHARACTERS]
    if entry.score is not None:
        yield "score", f"{number(entry.score)} at step {number(entry.result('evaluated_at'), ',.0f')}"
        if (chance := entry.sticky_actions) is not None:
            yield "", stickiness(chance)
        games, distinct = entry.result("games"), entry.result("distinct_games")
        if games and distinct and distinct < games:
            yield "", games_played(games, distinct)
        for words in score_beside(entry.result("score_random"), context["score_normalised"]):
            yield "", words
    yield "steps", f"{entry.result('env_steps') or 0:,} · {entry.result('updates') or 0:,} updates"
    kept, generated, threshold = (
        entry.result("synthetic", key) for key in ("kept", "generated", "threshold")
    )
    if is_sample_file(str(entry.settings.get("method"))):
        yield "synthetic", f"{kept or 0:,} from a file"
    elif kept or generated:
        of = f" of {generated:,} kept at {number(threshold)}" if generated else " real clips"
        yield "synthetic" if generated else "repeated", f"{kept or 0:,}{of}"


def _stages(entry: Entry, state: RunState, palette: Palette, width: int) -> Iterator[Strip]:
    for stage in [stage for stage in state.stages if stage.total > 0][:_MOST_ROWS]:
        current, whole = stage.name == entry.stage, stage.done >= stage.total
        style = status_style(entry, palette) if current else palette.good if whole else palette.muted
        count = f"{short(stage.done)}/{short(stage.total)}".rjust(12)
        seconds = duration(stage.seconds) if whole else f"~{duration(stage.seconds_left)}"
        tail = f"{count}{seconds:>10}" if width >= 52 else count
        room = max(0, width - 19 - len(tail))
        name = fitted(line((stage.name, palette.bold if current else palette.muted)), 19)
        yield Strip.join(
            [name, line(*bar(stage.done / stage.total, room, style, palette), (tail, palette.muted))]
        )


def _crash(entry: Entry, state: RunState, palette: Palette, width: int) -> Iterator[Strip]:
    silent = "Interrupted: its process died without a word, as when it is killed or memory runs out."
    cause = f"Failed: {state.error[:_MOST_CHARACTERS]}" if entry.status == "failed" else silent
    yield from paragraph(cause, palette.error, width)
    yield line(
        *hint("r", "resume", "screen.resume", palette),
        *hint("R", "resume with changes", "screen.resume_changed", palette),
    )
    yield line()
    yield line(("The end of its log", palette.heading))
    for text in log_tail(entry.run)[-_LOG_LINES:]:
        yield from paragraph(text[:_MOST_CHARACTERS], palette.muted, width)


def _summary(entry: Entry, palette: Palette, width: int) -> list[Strip]:
    state, (status, style) = entry.state, status_of(entry, palette)
    if state is None:
        way_out = {"vanished": "take it off the list", "damaged": "delete it"}.get(entry.status)
        clear = [line(*hint("d", way_out, "screen.delete", palette))] if way_out else []
        return [line((status, style + palette.bold)), *paragraph(entry.problem, palette.text, width), *clear]
    running = entry.status == "running" and state.seconds_left
    times = duration(state.seconds) + (f", about {duration(state.seconds_left)} left" if running else "")
    setup = filter(None, (entry.game, str(entry.settings.get("preset", "")), entry.method))
    lines = [
        line((status, style + palette.bold), (f"  {times}", palette.text)),
        line((" · ".join([*setup, f"seed {entry.settings.get('seed', '–')}"]), palette.muted)),
    ]
    if entry.crashed:
        lines += _crash(entry, state, palette, width)
    lines += [line(), *labelled(list(_facts(entry, state))[:_MOST_ROWS], palette, width), line()]
    lines += _stages(entry, state, palette, width)
    for note in state.notes[:_MOST_ROWS]:
        lines += [line(), *paragraph(note[:_MOST_CHARACTERS], palette.warning, width)]
    where = [("folder", near(entry.run.path))]
    if entry.status == "running":
        where.append(("process", f"{state.process.pid} on {state.process.host}"))
    return [*lines, line(), *labelled(where, palette, width)]


class Overview(Pane):
    def parts(self) -> Iterable[Widget]:
        self._summary, self._chart, self._previews = Drawing(), Chart(), Previews()
        self._figures = Vertical(self._chart, self._previews, id="figures")
        self._charted: Hashable = None
        yield Horizontal(VerticalScroll(self._summary, id="summary"), self._figures)

    def depends_on(self, entry: Entry) -> Hashable:
        return entry, self.history_mark(entry)

    def show(self, entry: Entry) -> None:
        self._summary.paint(partial(_summary, entry))
        self._figures.display = entry.state is not None and not entry.crashed
        series, model = self.series(entry), entry.stage.partition("diffusion ")[2]
        figure = headline(entry, series)
        if (charted := (figure, self.history_mark(entry), self._chart.palette)) != self._charted:
            self._charted = charted
            figure.show(self._chart, series, self.workspace.lens)
        self._previews.display = bool(model)
        if model:
            self._previews.show(entry, model)
