"""Every setting of the run, those that differ from its preset first, and the command that repeats it."""

from collections.abc import Hashable, Iterable

from textual.widget import Widget

from deceiver.console.tui.drawing import Drawing
from deceiver.console.tui.panes.pane import Pane
from deceiver.console.tui.setting_columns import SettingRow, settings_table
from deceiver.console.tui.text import paragraph
from deceiver.core.errors import InputError
from deceiver.core.runs.detached import command_line
from deceiver.core.runs.listing import Entry, stamp
from deceiver.core.runs.redraft import clone_of
from deceiver.core.settings import as_text


class Settings(Pane):
    def parts(self) -> Iterable[Widget]:
        self._command, self.table = Drawing(id="command"), settings_table()
        return self._command, self.table

    def depends_on(self, entry: Entry) -> Hashable:
        return entry.name, stamp(entry.run.config_path)

    def show(self, entry: Entry) -> None:
        try:
            draft = clone_of(entry.run)
            command, changed = f"$ {command_line(draft.arguments())}", set(draft.values)
            about = {key: setting.description for key, setting in draft.settings.items()}
        except InputError as error:  # a run of another version still shows what it holds
            command, changed, about = error.cause, set(), {}
        self._command.paint(lambda palette, width: paragraph(command, palette.live, width)[:4])
        rows = [SettingRow(k, as_text(v), k in changed, about.get(k, "")) for k, v in entry.settings.items()]
        self.table.show(sorted(rows, key=lambda row: not row.changed))
