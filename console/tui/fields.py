"""Labelled fields, one line high."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.geometry import Size
from textual.message import Message
from textual.strip import Strip
from textual.suggester import SuggestFromList
from textual.widget import Widget
from textual.widgets import Input

from deceiver.console.tui.drawing import Drawing
from deceiver.console.tui.text import justified, line
from deceiver.console.tui.theme import Palette


def text_field(name: str, value: str = "", placeholder: str = "", suggestions: Iterable[str] = ()) -> Input:
    """The right arrow takes a suggestion."""
    suggester = SuggestFromList(suggestions, case_sensitive=False)
    field = Input(value, placeholder, name=name, suggester=suggester, compact=True, max_length=1000)
    field.cursor_blink = False
    return field


class Choice(Drawing, can_focus=True):
    """One of a few words. The arrows, space and clicks go through them, and a letter goes to its word."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right,space,enter", "step(1)"),
        Binding("left", "step(-1)"),
    ]

    @dataclass
    class Changed(Message):
        key: str
        value: str

    def __init__(self, key: str, value: str, choices: Sequence[str]) -> None:
        super().__init__()
        self.key, self.value, self.choices = key, value, choices

    def draw(self, palette: Palette, width: int) -> list[Strip]:
        return [justified(line((self.value, palette.text)), line(("◂ ▸", palette.primary)), width)]

    def action_step(self, step: int) -> None:
        self.value = self.choices[(self.choices.index(self.value) + step) % len(self.choices)]
        self.post_message(self.Changed(self.key, self.value))
        self.redraw()

    def on_click(self, event: events.Click) -> None:
        self.action_step(-1 if event.x == self.size.width - 3 else 1)

    def on_key(self, event: events.Key) -> None:
        here, count = self.choices.index(self.value), len(self.choices)
        steps = (
            step for step in range(1, count) if self.choices[(here + step) % count][0] == event.character
        )
        if step := next(steps, 0):
            self.action_step(step)


class FieldGrid(Drawing):
    """Draws each label left of its field: a widget for each would slow the opening of a form."""

    def __init__(self, fields: Mapping[str, Widget], *, id: str) -> None:
        super().__init__(id=id)
        self._fields = fields

    def compose(self) -> ComposeResult:
        yield from self._fields.values()

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return -(-len(self._fields) // self.styles.grid_size_columns)

    def on_resize(self) -> None:
        self.redraw()

    def draw(self, palette: Palette, width: int) -> list[Strip]:
        rows = [""] * self.size.height
        for label, field in self._fields.items():
            x, y = field.virtual_region.offset
            if y < len(rows):
                rows[y] += f"{label} ".rjust(x - len(rows[y]))
        return [line((row, palette.muted)) for row in rows]
