"""The console: it reads the run folders once a second, and starts commands that outlive it."""

import asyncio
import importlib
import os
import pkgutil
import time
from collections.abc import Iterable
from functools import partial
from typing import Any

from textual import events
from textual.app import App, SystemCommand
from textual.command import Hit, Hits, Provider
from textual.content import Content
from textual.screen import Screen
from textual.theme import Theme

from deceiver.console import tui
from deceiver.console.tui import keys
from deceiver.console.tui.dialogs import Help
from deceiver.console.tui.notices import reporting_errors, tell
from deceiver.console.tui.runs_screen import RunsScreen
from deceiver.console.tui.text import printable
from deceiver.console.tui.theme import DARK, LIGHT, WIDE_COLUMNS
from deceiver.console.tui.top_bar import TopBar
from deceiver.console.tui.workspace import Launch, LiveScreen, Workspace
from deceiver.core.errors import InputError
from deceiver.core.runs import usage
from deceiver.core.runs.detached import Detached, command_line
from deceiver.core.runs.listing import Entry

POLL_SECONDS = 1.0
LOAD_SECONDS = 3.0


class RunFinder(Provider):
    async def search(self, query: str) -> Hits:
        if isinstance(screen := self.screen, RunsScreen):
            matcher = self.matcher(query)
            for name, entry in screen.workspace.listing.entries.items():
                if score := matcher.match(name):
                    shown = Content(printable(name))
                    yield Hit(
                        score, shown, partial(screen.select, name), help=f"Go to this {entry.status} run"
                    )


class SweepFinder(Provider):
    async def search(self, query: str) -> Hits:
        from deceiver.core.sweeps.sources import known_sweeps

        if isinstance(screen := self.screen, RunsScreen):
            matcher = self.matcher(query)
            for name in known_sweeps():
                if score := matcher.match(name):
                    go = partial(screen.action_sweeps, name)
                    yield Hit(score, Content(printable(name)), go, help="Go to this sweep")


class Console(App[None]):
    TITLE = "Deceiver"
    CSS_PATH = "console.tcss"
    COMMANDS = App.COMMANDS | {RunFinder, SweepFinder}
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (WIDE_COLUMNS, "-wide")]  # noqa: RUF012

    def __init__(self, theme: str = "dark", select: str | None = None, sweep: str = "") -> None:
        """`select` names a run. `sweep` opens the sweeps, with a name or a TOML file's path."""
        super().__init__()
        self.animation_level = "none"
        for name in self.available_themes:
            # Ours replace Textual's own. An ANSI theme does not know its colours, which the drawings blend.
            if name.startswith(("textual-", "ansi-")):
                self.unregister_theme(name)
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        if theme not in self.available_themes:
            names = ", ".join(sorted(self.available_themes))
            raise InputError(f"There is no theme called {theme!r}.", f"There are: {names}.")
        self.theme = theme
        self.workspace = Workspace()
        self.workspace.listing.refresh()
        self.runs = RunsScreen(self.workspace, select)
        self.launched: list[Detached] = []
        self._without_run: set[Detached] = set()
        self._concluding: set[Detached] = set()
        self._sweep = sweep

    def get_default_screen(self) -> Screen[None]:
        return self.runs

    def on_mount(self) -> None:
        self.theme_changed_signal.subscribe(self, self._restyle)
        self.run_worker(self._keep_polling())
        self.run_worker(self._measure_loads())
        self.run_worker(self._import_ahead())
        if "/" in self._sweep or os.sep in self._sweep or self._sweep.endswith(".toml"):
            self.runs.action_sweeps(file=self._sweep)
        elif self._sweep:
            self.runs.action_sweeps(self._sweep)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.MouseDown):
            self.workspace.last_input = time.monotonic()
        await super().on_event(event)

    async def _import_ahead(self) -> None:
        """What the first screen does not need is imported just after it, so that no key waits for that."""
        await asyncio.sleep(0.3)
        for module in pkgutil.walk_packages(tui.__path__, f"{tui.__name__}."):
            await self.workspace.lull()
            importlib.import_module(module.name)

    async def _measure_loads(self) -> None:
        usage.cpu_load()
        await asyncio.sleep(POLL_SECONDS)
        gpu = await asyncio.to_thread(usage.gpu_load)
        while True:
            loads = {"CPU": usage.cpu_load()} | ({"GPU": gpu} if gpu else {})
            for screen in self.screen_stack:
                for bar in screen.query_children(TopBar):
                    bar.show_loads(loads)
            await asyncio.sleep(LOAD_SECONDS)
            gpu = gpu and (await asyncio.to_thread(usage.gpu_load) or gpu)

    async def _keep_polling(self) -> None:
        complaint = ""
        while True:
            await asyncio.sleep(POLL_SECONDS)
            try:
                await self._poll()
                complaint = ""
            except InputError as error:
                if error.cause != complaint:
                    tell(self, complaint := error.cause, "error")

    async def _poll(self) -> None:
        ended = [command for command in self.launched if command.exit_status is not None]
        before = self.workspace.listing.entries
        entries = await asyncio.to_thread(self.workspace.listing.refresh)  # a shared disk may be slow
        announces = all(s.ANNOUNCES_RUNS for s in self.screen_stack if isinstance(s, LiveScreen))
        for name, entry in entries.items():
            if announces and name in before and before[name].status == "running" != entry.status:
                self._announce(entry)
        for command in list(self._without_run):
            if run := command.run_among(entries.values()):
                self._without_run.remove(command)
                self.runs.select(run.name)
        for command in ended:
            self.launched.remove(command)
            # A command that got as far as its run's folder tells of its end there.
            if command in self._without_run and command.exit_status:
                tell(self, command.last_words(), "error", command_line(command.arguments))
            elif command in self._concluding:
                tell(self, command.conclusion(), title="Done", lasting=True)
            self._without_run.discard(command)
            self._concluding.discard(command)
        if isinstance(self.screen, LiveScreen):
            self.screen.catch_up()

    def _announce(self, entry: Entry) -> None:
        if entry.crashed and entry.state:
            tell(self, entry.state.error[:300] or "Its process died.", "error", f"{entry.name} crashed")
        elif entry.state:
            tell(self, f"{entry.name} has {entry.status}.")

    def on_launch(self, request: Launch) -> None:
        with reporting_errors(self):
            command = Detached(request.arguments)
            self.launched.append(command)
            self._without_run.add(command)
            if request.concludes:
                self._concluding.add(command)
            tell(self, command_line(request.arguments), title=request.announcement)

    def get_screen(self, screen: Any, screen_class: Any = None) -> Any:
        """Textual gives a screen its width's class only after a first layout, which is then done twice."""
        found = super().get_screen(screen, screen_class)
        if not found.is_running and not found.is_modal:
            found.add_class("-wide" if self.size.width >= WIDE_COLUMNS else "-narrow", update=False)
        return found

    def action_help(self) -> None:
        self.push_screen(Help(keys.sections_for(self.screen.BINDINGS)))

    def action_switch_theme(self) -> None:
        self.theme = "light" if self.current_theme.dark else "dark"

    def _restyle(self, _theme: Theme) -> None:
        for screen in self.screen_stack:
            if isinstance(screen, LiveScreen):
                screen.restyle()

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for binding in screen.BINDINGS:
            if not isinstance(binding, tuple) and binding.tooltip:
                key = binding.key_display or binding.key.split(",")[0]
                about = f"{binding.tooltip} ({key})".replace("[", r"\[")
                yield SystemCommand(binding.description, about, partial(screen.run_action, binding.action))
        yield SystemCommand("Theme", "Choose among all the themes", self.action_change_theme)
        yield SystemCommand("Screenshot", "Save the screen as an SVG file", self.deliver_screenshot)
