"""The table of sweeps, above the selected one's overview or its runs."""

import asyncio
import time
from collections.abc import Callable

import msgspec
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical, VerticalScroll
from textual.strip import Strip

from deceiver.console.tui import keys
from deceiver.console.tui.detail import tab_titles
from deceiver.console.tui.dialogs import Confirm
from deceiver.console.tui.drawing import Drawing
from deceiver.console.tui.key_bar import KeyBar
from deceiver.console.tui.notices import reporting_errors, tell
from deceiver.console.tui.sweeps.columns import member_columns, sweep_columns
from deceiver.console.tui.sweeps.forms import ReportForm, SweepForm
from deceiver.console.tui.sweeps.summary import grid_lines, progress_lines, score_lines, trouble
from deceiver.console.tui.table import Table
from deceiver.console.tui.text import beside, hint, justified, line, paragraph
from deceiver.console.tui.theme import WIDE_COLUMNS, Palette
from deceiver.console.tui.top_bar import TopBar
from deceiver.console.tui.workspace import LiveScreen, Workspace
from deceiver.core.errors import DeceiverError
from deceiver.core.reports.standings import Standings
from deceiver.core.runs.comparison import task_of
from deceiver.core.runs.detached import document_of
from deceiver.core.sweeps.commands import SweepDraft, scores_arguments
from deceiver.core.sweeps.record import SweepRecord
from deceiver.core.sweeps.survey import Survey, SweepEntry

QUEUE_SECONDS = 15.0
SCORES_SECONDS = (
    10.0  # at least, between two scorings of a sweep that is under way: each takes seconds of CPU
)
_TABS = ("Overview", "Runs")


class SweepsScreen(LiveScreen):
    AUTO_FOCUS = "#sweeps"
    ANNOUNCES_RUNS = False
    BINDINGS = [  # noqa: RUF012
        *keys.bound([keys.LEAVE], keys.SWEEPS, keys.EVERYWHERE),
        *(Binding(str(index + 1), f"open_tab({index})", show=False) for index in range(len(_TABS))),
        Binding("right,l,left,h", "switch_tab", show=False),
        Binding("enter", "enter", show=False),
    ]

    def __init__(self, workspace: Workspace, open_run: Callable[[str], None], file: str = "") -> None:
        super().__init__(workspace)
        self._open_run, self._file, self.survey = open_run, file, Survey()
        self.table = Table(sweep_columns(), lambda sweep: sweep.name, id="sweeps")
        self.members = Table(member_columns(lambda: self.table.current), lambda run: run.name, id="members")
        self.members.empty_text = "It has no runs yet. r shows its cost and starts it."
        self._top_bar, self._tab_bar = TopBar("Sweeps"), Drawing(self._tabs, id="tabs")
        self._overview, self._member = Drawing(self._summary), Drawing(self._about_member, id="member")
        self._panes = VerticalScroll(self._overview, id="sweep-summary"), Vertical(self.members, self._member)
        self._tab, self._panes[1].display = 0, False
        self._offered: object = None
        self._selected = ""
        self._stale = asyncio.Event()

    def compose(self) -> ComposeResult:
        yield self._top_bar
        yield self.table
        yield self._tab_bar
        yield from self._panes
        yield KeyBar()

    def on_mount(self) -> None:
        self.run_worker(self._keep_surveying())
        if self._file:
            self.action_from_file(self._file)

    def on_screen_resume(self) -> None:
        self.catch_up()

    def on_resize(self) -> None:
        self.table.styles.height = 1 + min(len(self.table.rows), max(4, self.app.size.height // 4 - 1))

    def catch_up(self) -> None:
        self._stale.set()

    async def _keep_surveying(self) -> None:
        await self._survey()
        self.run_worker(self._keep_asking_slurm())
        self.run_worker(self._keep_scoring())
        while await self._stale.wait():
            self._stale.clear()
            await self._survey()

    async def _survey(self) -> None:
        before = self.survey.entries
        sweeps = await asyncio.to_thread(self.survey.refresh, self.workspace.listing.entries)
        for name, sweep in sweeps.items():
            if name in before and before[name].active and sweep.status in ("finished", "stopped"):
                tell(self, f"{name} has {sweep.status}.")
        wanted = self.workspace.sweep if self.workspace.sweep != self._selected else None
        self.table.show(list(sweeps.values()), wanted)
        self._selected = wanted if wanted and wanted in sweeps else self._selected
        running = sum(sweep.active for sweep in sweeps.values())
        self._top_bar.show_caption(f"{len(sweeps):,} sweeps" + f" · {running:,} under way" * bool(running))
        self.on_resize()
        self.redraw()

    async def _keep_asking_slurm(self) -> None:
        while True:
            await asyncio.to_thread(self.survey.ask_slurm)
            self.catch_up()
            await asyncio.sleep(QUEUE_SECONDS)

    async def _keep_scoring(self) -> None:
        """In a command of its own, since the statistics would hold up the keys."""
        scored_at: dict[str, float] = {}
        while True:
            await asyncio.sleep(0.3)
            sweep = self.table.current
            if not (self.is_active and sweep and (sweep.counts["finished"] or sweep.dropped)):
                continue
            if (
                sweep.active
                and time.monotonic() < scored_at.get(sweep.name, -SCORES_SECONDS) + SCORES_SECONDS
            ):
                continue
            if self.workspace.standings.get(sweep.name, (None,))[0] != sweep.scored:
                standings: Standings | DeceiverError
                try:
                    standings = msgspec.convert(await document_of(scores_arguments(sweep.name)), Standings)
                except DeceiverError as error:
                    standings = error
                except msgspec.ValidationError:  # JSON has null for a number that is not finite
                    standings = DeceiverError("Some of its scores are not numbers.")
                self.workspace.standings[sweep.name], scored_at[sweep.name] = (
                    (sweep.scored, standings),
                    time.monotonic(),
                )
                self.redraw()

    @on(Table.Moved, "#sweeps")
    def _choose(self) -> None:
        self.workspace.sweep = self._selected = self.table.current.name if self.table.current else ""
        self.members.show([])
        self._panes[0].scroll_home(animate=False)
        self.redraw()

    @on(Table.Moved, "#members")
    def redraw(self) -> None:
        sweep = self.table.current
        self.members.show(sweep.members if sweep else [])
        for drawing in (self._tab_bar, self._member if self._tab else self._overview):
            drawing.redraw()
        offered = [self.check_action(binding.action, ()) for binding in keys.SWEEPS]
        if offered != self._offered:
            self._offered = offered
            self.refresh_bindings()

    def _tabs(self, palette: Palette, width: int) -> list[Strip]:
        name = line((f"{self.table.current.name} " if self.table.current else "", palette.bold))
        return [justified(tab_titles(_TABS, self._tab, palette, width), name, width)]

    def _summary(self, palette: Palette, width: int) -> list[Strip]:
        if (sweep := self.table.current) is None:
            return []
        left = width if self.app.size.width < WIDE_COLUMNS else max(48, width // 3)
        right = width - left - 4 if left < width else width
        standings = self.workspace.standings.get(sweep.name, (None, None))[1]
        scores = [*score_lines(sweep, standings, palette, right), line()] if sweep.started else []
        progress = [*progress_lines(sweep, palette, left), line()]
        grid = grid_lines(sweep.grid, palette, left) if sweep.grid else []
        if left < width and scores:
            return beside([progress + grid, [], scores], [left, 4, right], gap=0)
        return progress + scores + grid

    def _about_member(self, palette: Palette, width: int) -> list[Strip]:
        if (member := self.members.current) is None:
            return []
        if cause := trouble(member):
            return paragraph(cause, palette.error, width)
        opens = hint("enter", "open", "screen.open_member", palette) if member.state else []
        return [line(*opens, (member.name, palette.muted))]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Leaves the keys that do nothing for this sweep out of the footer."""
        if (sweep := self.table.current) is None:
            return action not in ("start", "stop", "report", "compare", "forget")
        return {
            "start": sweep.grid is not None and not sweep.driven,
            "stop": sweep.active,
            "report": bool(sweep.counts["finished"] or sweep.dropped),
            "compare": any(member.state for member in sweep.members),
            "forget": sweep.started and not sweep.active,
        }.get(action, True)

    def action_open_tab(self, index: int) -> None:
        inside, self._tab = self.focused is not self.table, index
        for place, pane in enumerate(self._panes):
            pane.display = place == index
        if inside:
            self.set_focus(self.members if index else self.table)
        self.redraw()

    def action_switch_tab(self) -> None:
        self.action_open_tab(1 - self._tab)

    @on(Table.Chosen, "#sweeps")
    def action_enter(self) -> None:
        if self.members.rows:
            self.action_open_tab(1)
            self.set_focus(self.members)
        elif self.check_action("start", ()):
            self.action_start()

    @on(Table.Chosen, "#members")
    def action_open_member(self) -> None:
        if (member := self.members.current) and member.run.path.exists():
            self._open_run(member.name)
            self.dismiss()
        elif member:
            tell(self, f"{member.name} has not started.", "warning")

    def action_leave(self) -> None:
        if self.focused is self.table:
            self.dismiss()
        else:
            self.set_focus(self.table)

    def action_start(self) -> None:
        if sweep := self.table.current:
            draft = SweepDraft(sweep.name, executor="slurm" if sweep.on_slurm else "local")
            title = f"{'Continue' if sweep.started else 'Start'} {sweep.name}"
            self.app.push_screen(SweepForm(self.workspace, title, draft))

    def action_from_file(self, path: str = "") -> None:
        self.app.push_screen(SweepForm(self.workspace, "Start a sweep from a file", SweepDraft(path)))

    def action_report(self) -> None:
        if sweep := self.table.current:
            self.app.push_screen(ReportForm(sweep.name))

    def action_compare(self) -> None:
        from deceiver.console.tui.compare import CompareScreen

        readable = [member for member in self.members.rows if member.state]
        chosen = self.members.current if self.members.current in readable else readable[0]
        names = sorted(member.name for member in readable if chosen and task_of(member) == task_of(chosen))
        self.app.push_screen(CompareScreen(self.workspace, names))

    def action_stop(self) -> None:
        if sweep := self.table.current:
            self.run_worker(self._stop(sweep))

    async def _stop(self, sweep: SweepEntry) -> None:
        with reporting_errors(self):
            await asyncio.to_thread(SweepRecord(sweep.name).stop)
            tell(self, f"The runs of {sweep.name} are saving, and will stop.")
            await asyncio.to_thread(self.survey.ask_slurm)
        self.catch_up()

    def action_forget(self) -> None:
        if sweep := self.table.current:
            self.run_worker(self._forget(sweep))

    async def _forget(self, sweep: SweepEntry) -> None:
        question = f"Forget {sweep.name}?\n\nIts saved grid and its logs go. Its runs stay, as ordinary runs."
        if await self.app.push_screen_wait(Confirm("Forget", question)):
            with reporting_errors(self):
                await asyncio.to_thread(SweepRecord(sweep.name).forget)
            self.catch_up()
