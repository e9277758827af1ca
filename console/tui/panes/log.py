"""The end of the run's log, which stays in sight as it grows."""

from collections.abc import Hashable, Iterable
from functools import partial

from textual.containers import VerticalScroll
from textual.strip import Strip
from textual.widget import Widget

from deceiver.console.tui.drawing import Drawing
from deceiver.console.tui.panes.pane import NothingToShow, Pane
from deceiver.console.tui.text import paragraph
from deceiver.console.tui.theme import Palette
from deceiver.core.runs.histories import log_tail
from deceiver.core.runs.listing import Entry, stamp

_STAMP_CELLS = len("2000-01-01 00:00:00")


def _entries(texts: list[str], palette: Palette, width: int) -> list[Strip]:
    """Lines without a time go on from the one before, as in an error."""
    lines = []
    for text in texts:
        timed = text[:4].isdigit()
        first, *rest = paragraph(text, palette.text if timed else palette.error, width)
        time = first.crop(0, _STAMP_CELLS * timed).apply_style(palette.muted)
        lines += [Strip.join([time, first.crop(time.cell_length)]), *rest]
    return lines


class Log(Pane):
    def parts(self) -> Iterable[Widget]:
        self._text = Drawing()
        self._scroll, self._of = VerticalScroll(self._text), ""
        yield self._scroll

    def depends_on(self, entry: Entry) -> Hashable:
        return entry.name, stamp(entry.run.log_path)

    def show(self, entry: Entry) -> None:
        if not (texts := log_tail(entry.run)):
            raise NothingToShow("This run has no log.")
        self._text.paint(partial(_entries, texts))
        if entry.name != self._of or self._scroll.is_vertical_scroll_end:
            self._scroll.scroll_end(animate=False)
        self._of = entry.name
