"""The form that starts a run: checked as it is typed, with the cost and the command shown first."""

import asyncio
from functools import partial
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.strip import Strip
from textual.widget import Widget
from textual.widgets import Input

from deceiver.console.tui.drawing import Drawing
from deceiver.console.tui.fields import Choice, FieldGrid, text_field
from deceiver.console.tui.notices import tell
from deceiver.console.tui.setting_columns import SettingRow, settings_table
from deceiver.console.tui.table import Table
from deceiver.console.tui.text import clickable, fitted, hint, line, paragraph, printable
from deceiver.console.tui.theme import Palette
from deceiver.console.tui.workspace import Launch
from deceiver.console.units import duration, size
from deceiver.core.atari.games import game_names
from deceiver.core.errors import DeceiverError, InputError
from deceiver.core.runs.detached import command_line, document_of
from deceiver.core.runs.draft import AtariDraft, Draft
from deceiver.core.runs.store import free_name
from deceiver.core.settings import as_text

TIMING_DELAY_SECONDS = 0.8  # a trial takes seconds of CPU, so it waits for a pause in the typing


class RunForm(ModalScreen[None]):
    AUTO_FOCUS = "Input"
    HORIZONTAL_BREAKPOINTS = []  # noqa: RUF012 (it needs none, and they cost a second layout)
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss"),
        Binding("ctrl+s", "start"),
        Binding("ctrl+y", "copy"),
        Binding("up", "step(-1)"),
        Binding("down", "step(1)"),
    ]

    def __init__(self, title: str, draft: Draft) -> None:
        super().__init__()
        self._title, self.draft, self._defaults = title, draft, draft.defaults()
        self.arguments: list[str] = []
        self.problem = ""
        self._cost = ""
        self._timing: tuple[str, ...] = ()
        self._timed: dict[tuple[str, ...], float | DeceiverError] = {}
        self._fields = {key: self._field(key) for key in draft.flags}
        self._name_field = text_field("name")
        self._find, self._value = text_field("find", placeholder="find a setting"), text_field("value")
        self._about, self._verdict = (
            Drawing(self._about_setting, id="about"),
            Drawing(self._foot, id="verdict"),
        )
        self.table = settings_table()
        self.table.can_focus, self.table.empty_text = False, "No setting matches."

    def _field(self, key: str) -> Widget:
        value = self.draft.values.get(key, "")
        if choices := self.draft.choices(key):
            return Choice(key, value or self._defaults[key], choices)
        return text_field(key, value, suggestions=game_names() if key == "game" else ())

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title = Content(printable(self._title))
            if self.draft.named:
                main = {key.rpartition(".")[2].capitalize(): field for key, field in self._fields.items()}
                yield FieldGrid(main | {"Name": self._name_field}, id="main")
            yield FieldGrid({"Setting": self._find, "Value": self._value}, id="setting")
            yield self.table
            yield self._about
            yield self._verdict

    def on_mount(self) -> None:
        self._check()
        self._load_value()

    def _set(self, key: str, text: str) -> None:
        if text.strip():
            self.draft.values[key] = text.strip()
        else:
            self.draft.values.pop(key, None)

    def on_choice_changed(self, event: Choice.Changed) -> None:
        self._set(event.key, event.value)
        self._check()

    def on_input_changed(self, event: Input.Changed) -> None:
        if event.input is self._find:
            self._list()
            self.table.action_move(-self.table.cursor)
            self._load_value()
            return
        before = dict(self.draft.values), self.draft.name
        if event.input is self._name_field:
            self.draft.name = event.value.strip()
        elif event.input is not self._value:
            self._set(str(event.input.name), event.value)
        elif self.table.current:
            self._set(self.table.current.key, event.value)
        if (self.draft.values, self.draft.name) != before:
            self._check()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if event.input is self._find:
            self._edit_value()
        elif event.input is self._value:
            self.set_focus(self._find)
        else:
            self.action_start()

    def action_step(self, rows: int) -> None:
        if self.focused in (self._find, self._value):
            self.table.action_move(rows)
        elif rows > 0:
            self.focus_next()
        else:
            self.focus_previous()

    @on(Table.Chosen)
    def _edit_value(self) -> None:
        self.set_focus(self._value)

    @on(Table.Moved)
    def _load_value(self) -> None:
        key = self.table.current.key if self.table.current else ""
        with self._value.prevent(Input.Changed):
            self._value.value = self.draft.values.get(key, "")
        self._value.placeholder = as_text(self._defaults.get(key, ""))
        self._about.redraw()

    def _list(self) -> None:
        words, values = self._find.value.lower().split(), self.draft.values
        rows = [
            SettingRow(
                key, values.get(key) or as_text(self._defaults[key]), key in values, setting.description
            )
            for key, setting in self.draft.settings.items()
            if key not in self._fields
            and all(word in f"{key} {setting.description.lower()}" for word in words)
        ]
        self.table.show(sorted(rows, key=lambda row: not all(word in row.key for word in words)))

    def _check(self) -> None:
        draft = self.draft
        try:
            self._defaults = draft.defaults()
            self.arguments, self.problem = draft.arguments(), ""
        except InputError as error:
            self.arguments, self.problem = [], f"{error.cause} {error.remedy}"
        for key, field in self._fields.items():
            if isinstance(field, Input):
                field.placeholder = as_text(self._defaults[key])
        self._name_field.placeholder = free_name(self._defaults.get("game", "gan"))
        timing: tuple[str, ...] = ()
        if self.arguments and isinstance(draft, AtariDraft):
            needs, timing = draft.needs(), tuple(draft.timing_arguments())
            self._cost = f"memory {size(needs.memory_bytes)} · disk {size(needs.disk_bytes)}"
        if timing != self._timing:
            self._timing = timing
            self.run_worker(partial(self._time, timing), group="timing", exclusive=True)  # type: ignore[arg-type]
        self._list()
        self._verdict.redraw()

    async def _time(self, arguments: tuple[str, ...]) -> None:
        if not arguments or arguments in self._timed:
            return
        await asyncio.sleep(TIMING_DELAY_SECONDS)
        try:
            self._timed[arguments] = (await document_of(arguments))["seconds"]
        except DeceiverError as error:
            self._timed[arguments] = error
        self._verdict.redraw()

    def _about_setting(self, palette: Palette, width: int) -> list[Strip]:
        if self.table.current is None:
            return []
        setting = self.draft.settings[self.table.current.key]
        return paragraph(f"{setting.description} It takes {setting.accepts}.", palette.muted, width)

    def _foot(self, palette: Palette, width: int) -> list[Strip]:
        start = palette.cursor + palette.bold if self.arguments else palette.faint
        buttons = line(
            *hint("esc", "Cancel", "screen.dismiss", palette),
            *hint("ctrl+y", "Copy the command", "screen.copy", palette),
            ("  ctrl+s Start  ", clickable(start, "screen.start")),
        )
        outcome = self._outcome(palette, width)
        return [*outcome, *[line()] * (2 - len(outcome)), fitted(buttons, width, right=True)]

    def _outcome(self, palette: Palette, width: int) -> list[Strip]:
        if self.problem:
            return paragraph(self.problem, palette.error, width)
        command, timed = (
            paragraph(f"$ {command_line(self.arguments)}", palette.live, width),
            self._timed.get(self._timing),
        )
        if not self._timing:
            return command
        if isinstance(timed, DeceiverError):
            return [*paragraph(" ".join(str(timed).split()), palette.error, width), *command]
        time = "being measured…" if timed is None else f"about {duration(timed)}"
        return [line((f"{self._cost} · time {time}", palette.bold)), *command]

    def action_start(self) -> None:
        self._check()
        if self.arguments and self.is_active:
            self.app.post_message(Launch(self.arguments, "Starting"))
            self.dismiss()

    def action_copy(self) -> None:
        if self.arguments:
            self.app.copy_to_clipboard(command_line(self.arguments))
            tell(self, "The command was sent to the terminal's clipboard.")
