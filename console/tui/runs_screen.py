"""The first screen: the table of runs, above the tabs of the selected one."""

from collections import Counter

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.strip import Strip
from textual.widgets import Input

from deceiver.console.tui import keys
from deceiver.console.tui.control import RunControl
from deceiver.console.tui.detail import Detail
from deceiver.console.tui.drawing import Drawing
from deceiver.console.tui.key_bar import KeyBar
from deceiver.console.tui.notices import tell
from deceiver.console.tui.run_columns import run_columns
from deceiver.console.tui.table import Table
from deceiver.console.tui.text import hint, line, near, paragraph
from deceiver.console.tui.theme import Palette
from deceiver.console.tui.top_bar import TopBar
from deceiver.console.tui.workspace import Workspace
from deceiver.core.runs.listing import Entry, in_order
from deceiver.core.runs.store import runs_root

_LARGEST_FIRST = ("started", "progress", "speed", "score")


def _welcome(palette: Palette, width: int) -> list[Strip]:
    return [
        line(("Deceiver", palette.heading)),
        line(("Train agents on generated experience, and see if it helps.", palette.text)),
        line(),
        *paragraph(f"There are no runs in {near(runs_root())} yet.", palette.muted, width),
        line(),
        line(*hint("n", "Start an Atari run (or press enter)", "screen.new", palette)),
        line(*hint("N", "Train a Mario agent", "screen.new_agent", palette)),
        line(*hint("S", "Run a sweep of methods and seeds", "screen.sweeps", palette)),
        line(*hint("L", "Generate Mario levels", "screen.levels", palette)),
        line(*hint("?", "See every key", "app.help", palette)),
    ]


class RunsScreen(RunControl):
    AUTO_FOCUS = "#runs"
    BINDINGS = [  # noqa: RUF012
        *keys.bound(keys.CONTROL, keys.TABLE, keys.TABS, keys.CURVES, keys.SAMPLES),
        *keys.bound([keys.OPEN_SWEEPS, keys.OPEN_LEVELS], keys.EVERYWHERE),
        *(Binding(str(number), f"open_tab({number - 1})", show=False) for number in range(1, 8)),
        Binding("enter", "start_first", show=False),
        Binding("down", "step_run(1)", show=False),
        Binding("up", "step_run(-1)", show=False),
    ]

    def __init__(self, workspace: Workspace, select: str | None) -> None:
        super().__init__(workspace)
        self.table = Table(run_columns(workspace.marked), lambda entry: entry.name, id="runs")
        self.table.sorted_by, self.table.empty_text = (
            ("started", True),
            "No run matches. Esc clears the filter.",
        )
        self.filter = Input(
            placeholder="pong seed=1 -finished", id="filter", compact=True, select_on_focus=False
        )
        self.filter.cursor_blink = False
        self.top_bar, self.detail = TopBar(), Detail(workspace)
        self._first, self._offered, self._counts = select, "", ""

    def compose(self) -> ComposeResult:
        yield self.top_bar
        yield self.filter
        yield self.table
        yield self.detail
        with Vertical(id="welcome"):
            yield Drawing(_welcome)
        yield KeyBar()

    def on_mount(self) -> None:
        self._list(self._first)

    def on_screen_resume(self) -> None:
        self.catch_up()

    def on_resize(self) -> None:
        self._size_table()

    @property
    def selected(self) -> Entry | None:
        return self.table.current

    def catch_up(self) -> None:
        self._list()

    def redraw(self) -> None:
        self.detail.show(self.selected)

    def select(self, name: str) -> None:
        entry = self.workspace.listing.entries.get(name)
        if entry and not entry.matches(self.filter.value):
            self._clear_filter()
        self._list(name)

    def _list(self, select: str | None = None) -> None:
        entries, (order, descending) = self.workspace.listing.entries.values(), self.table.sorted_by
        query = self.filter.value
        matching = [entry for entry in entries if entry.matches(query)] if query else entries
        self.table.show(in_order(matching, order, descending=descending), select)
        if self.has_class("-empty") != (not entries):
            self.set_class(not entries, "-empty")
            self.set_focus(self.table if entries else None)
        self._size_table()
        counts = Counter("crashed" if entry.crashed else entry.status for entry in entries)
        counts["marked"] = len(self.workspace.marked)
        total = f"{f'{len(matching):,} of ' if query else ''}{len(entries):,} run{'s' * (len(entries) != 1)}"
        parts = [f"{counts[word]:,} {word}" for word in ("running", "crashed", "marked") if counts[word]]
        self._counts = " · ".join([total, *parts])
        self._show_selected()

    def _size_table(self) -> None:
        """By all the runs, so that the tabs stay put while a filter is typed."""
        rows = min(max(2, len(self.workspace.listing.entries)), max(3, self.app.size.height // 4 - 1))
        self.table.styles.height = 1 + rows

    @on(Table.Moved, "#runs")
    def _show_selected(self) -> None:
        entry = self.selected
        zoomed = entry is not None and not self.table.display
        self.top_bar.show_caption(f"{entry.name} · esc for all runs" if entry and zoomed else self._counts)
        self.follow([entry] if entry and entry.state else [])
        offered = "" if entry is None else f"{entry.status == 'running'} {entry.resumable}"
        if offered != self._offered:
            self._offered = offered
            self.refresh_bindings()

    @on(Table.Chosen, "#runs")
    def _zoom(self) -> None:
        self.table.display = False
        self.set_focus(None)
        self.detail.take_focus()
        self._show_selected()

    def action_back(self) -> None:
        if self.focused is self.filter or (self.focused is self.table and self.filter.value):
            self._clear_filter()
        self.table.display = True
        self.set_focus(self.table)
        self._show_selected()

    def action_start_first(self) -> None:
        if not self.workspace.listing.entries:
            self.action_new()

    def action_step_run(self, rows: int) -> None:
        self.table.action_move(rows)

    def action_filter(self) -> None:
        self.filter.display = self.table.display = True
        self.set_focus(self.filter)

    def _clear_filter(self) -> None:
        self.filter.value, self.filter.display = "", False

    @on(Input.Changed, "#filter")
    def _filter_changed(self) -> None:
        self._list()

    @on(Input.Submitted, "#filter")
    def _filter_submitted(self) -> None:
        self.filter.display = bool(self.filter.value)
        self.set_focus(self.table)

    def _sort(self, title: str, descending: bool) -> None:
        self.table.sorted_by = title, descending
        self._list()

    @on(Table.HeaderClicked, "#runs")
    def _header_clicked(self, event: Table.HeaderClicked) -> None:
        title, descending = self.table.sorted_by
        self._sort(event.title, not descending if event.title == title else event.title in _LARGEST_FIRST)

    def action_next_order(self) -> None:
        titles = list(dict.fromkeys([*self.table.titles, "started"]))
        current = self.table.sorted_by[0]
        title = titles[(titles.index(current) + 1) % len(titles) if current in titles else 0]
        self._sort(title, title in _LARGEST_FIRST)

    def action_reverse_order(self) -> None:
        self._sort(self.table.sorted_by[0], not self.table.sorted_by[1])

    def action_mark(self) -> None:
        if self.selected:
            self.workspace.marked ^= {self.selected.name}
            self.table.action_move(1)
            self._list()

    def action_mark_all(self) -> None:
        listed, marked = {entry.name for entry in self.table.rows}, self.workspace.marked
        if listed <= marked:
            marked.clear()
        else:
            marked |= listed
        self._list()

    def action_compare(self) -> None:
        from deceiver.console.tui.compare import CompareScreen
        from deceiver.core.runs.comparison import task_of

        entries, task = self.workspace.listing.entries, self.selected and task_of(self.selected)
        marked = [entry for name, entry in entries.items() if name in self.workspace.marked]
        chosen = [
            entry for entry in marked or self.table.rows if entry.state and (marked or task_of(entry) == task)
        ]
        if chosen:
            names = [entry.name for entry in in_order(chosen, "name")]
            self.app.push_screen(CompareScreen(self.workspace, names))
        else:
            tell(self, "There is no readable run to compare. Space marks one.", "warning")

    def action_sweeps(self, name: str = "", file: str = "") -> None:
        from deceiver.console.tui.sweeps.screen import SweepsScreen

        self.workspace.sweep = name or self.workspace.sweep
        self.app.push_screen(SweepsScreen(self.workspace, self.select, file))

    def action_open_tab(self, index: int) -> None:
        self.detail.open(index, focus=self.focused is not self.table)

    def action_step_tab(self, step: int) -> None:
        self.action_open_tab((self.detail.index + step) % len(self.detail.tabs))

    async def action_pane(self, action: str, *parameters: float) -> None:
        """Keys of the open tab work while the table has the focus too."""
        if self.detail.pane:
            await self.detail.pane.run_action(f"{action}({', '.join(map(str, parameters))})")
