"""Runs overlaid, seeds as mean and spread, beside the settings that tell them apart."""

from collections.abc import Hashable, Sequence

from textual import on
from textual.app import ComposeResult
from textual.containers import Horizontal, ScrollableContainer
from textual.strip import Strip

from deceiver.console.tui import keys
from deceiver.console.tui.chart import Chart, trace_of
from deceiver.console.tui.drawing import Drawing
from deceiver.console.tui.key_bar import KeyBar
from deceiver.console.tui.plot import Trace
from deceiver.console.tui.table import Column, Table
from deceiver.console.tui.text import Span, aligned, hint, line
from deceiver.console.tui.theme import Palette, palette_of
from deceiver.console.tui.top_bar import TopBar
from deceiver.console.tui.workspace import LiveScreen, Workspace
from deceiver.console.units import number
from deceiver.core.runs.comparison import Group, differing_settings, grouped, task_of
from deceiver.core.runs.curves import mean_and_spread
from deceiver.core.runs.listing import STICKY_ACTIONS, Entry

_FIRST_METRICS = ("train/score", "eval/score")
_NOT_SMOOTHED = ("eval/", "collect/", "samples/", "train/epsilon")
_LONGEST_VALUE = 24


def _place(metric: str) -> tuple[bool, str]:
    """The agent's metrics come before its generators'."""
    return metric.startswith(("collect/", "predictor/", "diffusion/", "eval/")), metric


class CompareScreen(LiveScreen):
    AUTO_FOCUS = "#metrics"
    BINDINGS = keys.bound([keys.LEAVE], keys.COMPARISON, keys.CURVES, keys.EVERYWHERE)

    def __init__(self, workspace: Workspace, names: Sequence[str]) -> None:
        super().__init__(workspace)
        self._names, self._by_seed = names, True
        self._entries: list[Entry] = []
        self.groups: list[Group] = []
        self._drawn: Hashable = None
        self._chosen: str | None = None
        self._table: list[Strip] = []
        columns: list[Column[str]] = [Column("metric", 8, lambda name, p: [(name, p.text)], widest=40)]
        self.metrics, self.chart = Table(columns, str, id="metrics"), Chart()
        self.chart.can_focus = False
        self._top_bar, self._differences = TopBar(), Drawing(lambda palette, width: self._table)
        self._hints = Drawing(self._keys, classes="hints")

    def compose(self) -> ComposeResult:
        yield self._top_bar
        with Horizontal():
            yield self.metrics
            yield self.chart
        yield self._hints
        with ScrollableContainer(self._differences, id="differences", classes="framed") as frame:
            frame.border_title = "Settings that differ"
        yield KeyBar()

    def on_mount(self) -> None:
        self.catch_up()

    def catch_up(self) -> None:
        known = self.workspace.listing.entries
        entries = [known[name] for name in self._names if name in known and known[name].state]
        if entries != self._entries:
            self._entries = entries
            self._regroup()
        self.follow(entries)

    def _regroup(self) -> None:
        self.groups = grouped(self._entries, by_seed=self._by_seed)
        count, groups = len(self._entries), len(self.groups)
        caption = f"Comparing {count:,} run{'s' * (count != 1)}"
        caption += f" in {groups:,} group{'s' * (groups != 1)}" * (groups < count)
        if (tasks := len(set(map(task_of, self._entries)))) > 1:
            caption += f", on {tasks:,} different tasks"
        self._top_bar.show_caption(caption)
        self._table = self._difference_table(palette_of(self.app))
        self._differences.styles.width = self._table[0].cell_length
        self._differences.redraw()

    @on(Table.Moved)
    def _choose_metric(self) -> None:
        self._chosen = self.metrics.current
        self.redraw()

    def redraw(self) -> None:
        readers = {entry.name: self.workspace.histories.of(entry) for entry in self._entries}
        names = {metric for reader in readers.values() for metric in reader.series}
        first = [metric for metric in _FIRST_METRICS if metric in names]
        self.metrics.show(
            [*first, *sorted(names - set(first), key=_place)], self._chosen or next(iter(first), None)
        )
        metric, lens = self.metrics.current or "", self.workspace.lens
        offsets = tuple((reader, reader.offset) for reader in readers.values())
        if (drawn := (metric, lens, self._by_seed, offsets, self.app.theme)) == self._drawn:
            return
        self._drawn, traces = drawn, []
        for colour, group in enumerate(self.groups):
            series = (readers[entry.name].series.get(metric) for entry in group.entries)
            exact = metric.startswith(_NOT_SMOOTHED)
            curves = [trace_of("", colour, one, lens, exact=exact).curve for one in series if one]
            traces.append(Trace(group.label, colour, mean_and_spread(curves)))
        self.chart.show(metric, traces, lens)
        self._hints.redraw()

    def _keys(self, palette: Palette, width: int) -> list[Strip]:
        grouping = hint(
            "g", "mean ± sd of seeds" if self._by_seed else "each run", "screen.switch_grouping", palette
        )
        return [Strip.join([line(*grouping), self.workspace.lens.hints(palette)])]

    def _difference_table(self, palette: Palette) -> list[Strip]:
        sticky = [STICKY_ACTIONS] * any(entry.sticky_actions is not None for entry in self._entries)
        differing = list(dict.fromkeys([*sticky, *differing_settings(self._entries)]))
        titles = ["sticky" if key == STICKY_ACTIONS else key for key in differing]
        rows: list[list[Span]] = [[(title, palette.muted) for title in ("  run", "score", *titles)]]
        for colour, group in enumerate(self.groups):
            mean, spread = group.score
            score = number(mean, ",.1f") + ("" if spread is None else f" ± {spread:,.1f}")
            values = [group.setting(key) for key in differing]
            rows.append(
                [
                    (f"━ {group.label}", palette.pen(palette.colour(colour)) + palette.bold),
                    (score, palette.bold),
                    *(
                        (v if len(v) <= _LONGEST_VALUE else f"{v[: _LONGEST_VALUE - 1]}…", palette.text)
                        for v in values
                    ),
                ]
            )
        return aligned(rows)

    def action_switch_grouping(self) -> None:
        self._by_seed = not self._by_seed
        self.restyle()

    def restyle(self) -> None:
        self._regroup()
        self.redraw()

    def action_leave(self) -> None:
        self.dismiss()
