"""A question that needs a yes, and the list of keys."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.strip import Strip
from textual.widgets import Button

from deceiver.console.tui.drawing import Drawing
from deceiver.console.tui.text import beside, line, paragraph
from deceiver.console.tui.theme import Palette

_HELP_COLUMN = 56


class Confirm(ModalScreen[bool]):
    """Enter alone says no."""

    AUTO_FOCUS = "#no"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "dismiss(True)"),
        Binding("n,escape", "dismiss(False)"),
        Binding("left,right", "app.focus_next"),
    ]

    def __init__(self, verb: str, question: str) -> None:
        super().__init__()
        self._verb, self._question = verb, question

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title = self._verb
            yield Drawing(lambda palette, width: paragraph(self._question, palette.text, width))
            with Horizontal(classes="buttons"):
                yield Button(f"{self._verb} (y)", "error", id="yes", compact=True)
                yield Button("Keep (n)", id="no", compact=True)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.dismiss(event.button.id == "yes")


class Help(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q,question_mark,f1", "dismiss")]

    def __init__(self, sections: Mapping[str, Sequence[Binding]]) -> None:
        super().__init__()
        self._sections = sections

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="dialog") as dialog:
            dialog.border_title, dialog.border_subtitle = "Keys", "↑↓ scroll · esc close"
            yield Drawing(self._keys)

    def _keys(self, palette: Palette, width: int) -> list[Strip]:
        columns: list[list[Strip]] = [[] for _ in range(max(1, width // _HELP_COLUMN))]
        for title, bindings in self._sections.items():
            column = min(columns, key=len)
            column += [line()] * bool(column) + [line((title, palette.heading))]
            for binding in bindings:
                key = binding.key_display or binding.key.split(",")[0]
                column.append(
                    line((f"{key:>7}  ", palette.live + palette.bold), (binding.tooltip, palette.text))
                )
        return beside(columns, [width // len(columns)] * len(columns), gap=0)
