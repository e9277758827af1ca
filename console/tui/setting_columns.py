"""The columns of a table of settings, for a run's own and for the form's."""

from typing import NamedTuple

from deceiver.console.tui.table import Column, Table


class SettingRow(NamedTuple):
    key: str
    value: str
    changed: bool  # from the preset
    about: str


def settings_table() -> Table[SettingRow]:
    columns: list[Column[SettingRow]] = [
        Column("setting", 28, lambda row, p: [(row.key, p.warning if row.changed else p.text)]),
        Column("value", 11, lambda row, p: [(row.value, p.warning + p.bold if row.changed else p.bold)]),
        Column("about", 5, lambda row, p: [(row.about, p.muted)], widest=200),
    ]
    return Table(columns, lambda row: row.key, id="settings")
