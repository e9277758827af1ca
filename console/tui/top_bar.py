"""The top line: where you are, and how busy the machine is."""

from textual.strip import Strip

from deceiver.console.tui.drawing import Drawing
from deceiver.console.tui.text import Span, bar, fitted, justified, line
from deceiver.console.tui.theme import Palette
from deceiver.core.runs.usage import Load


class TopBar(Drawing):
    def __init__(self, caption: str = "") -> None:
        super().__init__()
        self._caption = caption
        self._loads: dict[str, Load] = {}

    def show_caption(self, caption: str) -> None:
        if caption != self._caption:
            self._caption = caption
            self.redraw()

    def show_loads(self, loads: dict[str, Load]) -> None:
        self._loads = loads
        self.redraw()

    def draw(self, palette: Palette, width: int) -> list[Strip]:
        meters: list[Span] = []
        for name, (percent, used, total) in self._loads.items():
            meters += [
                (f"{name} ", palette.muted),
                *bar(percent / 100, 6 * (width >= 120), palette.primary, palette),
            ]
            meters += [(f"{percent:4.0f}% {used / 1e9:.1f}/{total / 1e9:.0f} GB  ", palette.text)]
        right = line(*meters)
        left = line((" ◆ Deceiver  ", palette.heading), (self._caption, palette.muted))
        return [justified(fitted(left, max(20, width - right.cell_length - 1)), right, width)]
