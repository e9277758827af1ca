"""Labelled fields, one line high."""

from collections.abc import Iterable, Sequence

from textual.containers import Horizontal
from textual.suggester import SuggestFromList
from textual.widget import Widget
from textual.widgets import Input, Label, Select


def text_field(name: str, value: str = "", placeholder: str = "", suggestions: Iterable[str] = ()) -> Input:
    """The right arrow takes a suggestion."""
    suggester = SuggestFromList(suggestions, case_sensitive=False)
    field = Input(value, placeholder, name=name, suggester=suggester, compact=True, max_length=1000)
    field.cursor_blink = False
    return field


def choice_field(name: str, value: str, choices: Sequence[str]) -> Select[str]:
    return Select(
        [(choice, choice) for choice in choices], value=value, name=name, allow_blank=False, compact=True
    )


def with_label(label: str, field: Widget) -> Horizontal:
    return Horizontal(Label(label, markup=False), field, classes="field")
