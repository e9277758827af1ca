"""The form that starts a run: checked as it is typed, with the cost and the command shown first."""

from functools import partial
from importlib import import_module
from typing import Any

from textual import on
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.strip import Strip
from textual.widget import Widget
from textual.widgets import Input

from deceiver.console.tui.command_form import CommandForm
from deceiver.console.tui.drawing import Drawing
from deceiver.console.tui.fields import Choice, FieldGrid, text_field
from deceiver.console.tui.setting_columns import SettingRow, settings_table
from deceiver.console.tui.table import Table
from deceiver.console.tui.text import paragraph, printable
from deceiver.console.tui.theme import Palette
from deceiver.console.units import duration, size
from deceiver.core.games.names import game_names, short_name
from deceiver.core.methods.draft import RunDraft
from deceiver.core.runs.draft import Draft
from deceiver.core.runs.store import free_name
from deceiver.core.settings import as_text


class RunForm(CommandForm):
    def __init__(self, title: str, draft: Draft) -> None:
        super().__init__()
        self._title, self.draft, self._defaults = title, draft, draft.defaults()
        self._needs = ""
        self._fields = {key: self._field(key) for key in draft.fields}
        self._name_field = text_field("name")
        self._find, self._value = text_field("find", placeholder="find a setting"), text_field("value")
        self._about = Drawing(self._about_setting, id="about")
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
            yield self.foot

    def on_mount(self) -> None:
        self.check()
        self._load_value()
        if "game" in self._fields:  # a name that is half typed is looked up among Gymnasium's too
            self.run_worker(partial(import_module, "gymnasium"), thread=True)

    def _set(self, key: str, text: str) -> None:
        if text.strip():
            self.draft.values[key] = text.strip()
        else:
            self.draft.values.pop(key, None)

    def on_choice_changed(self, event: Choice.Changed) -> None:
        self._set(event.key, event.value)
        self.check()
        self._load_value()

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
            self.check()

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
        else:
            super().action_step(rows)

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
        self._offered = {**self.draft.settings, **self.draft.options(self._find.value)}
        rows = [
            SettingRow(
                key,
                values.get(key) or as_text(self._defaults.get(key, "")),
                key in values,
                setting.description,
            )
            for key, setting in self._offered.items()
            if (
                key not in self._fields or (key in ("method", "view") and words)
            )  # where one's own can be typed
            and all(word in f"{key} {setting.description}".lower() for word in words)
        ]
        self.table.show(sorted(rows, key=lambda row: not all(word in row.key for word in words)))

    def commands(self) -> tuple[list[str], list[str]]:
        draft = self.draft
        self._defaults = draft.defaults()
        arguments = draft.arguments()
        if not isinstance(draft, RunDraft):
            return arguments, []
        needs = draft.needs()
        self._needs = f"memory {size(needs.memory_bytes)} · disk {size(needs.disk_bytes)}"
        return arguments, draft.timing_arguments()

    def cost(self, document: Any) -> list[str]:
        time = "being measured…" if document is None else f"about {duration(document['seconds'])}"
        return [f"{self._needs} · time {time}"]

    def check(self) -> None:
        super().check()
        for key, field in self._fields.items():
            if isinstance(field, Input):
                field.placeholder = as_text(self._defaults[key])
            elif isinstance(field, Choice):  # whose default can depend on the others
                field.value = self.draft.values.get(key, self._defaults[key])
                field.choices = tuple(dict.fromkeys([*self.draft.choices(key), field.value]))
                field.redraw()
        self._name_field.placeholder = free_name(
            short_name(self._defaults.get(self.draft.named_after, "gan"))
        )
        self._list()

    def _about_setting(self, palette: Palette, width: int) -> list[Strip]:
        if self.table.current is None:
            return []
        setting = self._offered[self.table.current.key]
        return paragraph(f"{setting.description} It takes {setting.accepts}.", palette.muted, width)
