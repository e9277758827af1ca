"""What every tab does: draw a run when something has changed, or say why it cannot."""

from collections.abc import Hashable, Iterable

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widget import Widget

from deceiver.console.tui.drawing import Drawing
from deceiver.console.tui.text import paragraph
from deceiver.console.tui.theme import palette_of
from deceiver.console.tui.workspace import Workspace
from deceiver.core.errors import DeceiverError
from deceiver.core.runs.listing import Entry
from deceiver.core.runs.metrics import Series


class NothingToShow(Exception):
    """Its text takes the place of the tab's contents."""


class Pane(Vertical):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self.entry: Entry | None = None
        self._shown: Hashable = None
        self._notice, self._body = Drawing(classes="notice"), Vertical(*self.parts())

    def parts(self) -> Iterable[Widget]:
        """Called as the pane is made: its keys may be pressed before it is on the screen."""
        raise NotImplementedError

    def show(self, entry: Entry) -> None:
        raise NotImplementedError

    def depends_on(self, entry: Entry) -> Hashable:
        """`show` is called when this changes."""
        return entry

    def history_mark(self, entry: Entry) -> Hashable:
        """Changes whenever the run's curves would."""
        reader = self.workspace.histories.of(entry)
        return reader, reader.offset, self.workspace.lens

    def series(self, entry: Entry) -> dict[str, Series]:
        return self.workspace.histories.of(entry).series

    def compose(self) -> ComposeResult:
        yield self._notice
        yield self._body

    def on_mount(self) -> None:
        self.update()

    def follow(self, entry: Entry) -> None:
        self.entry = entry
        if (self.depends_on(entry), palette_of(self.app)) != self._shown:
            self.update()

    def update(self) -> None:
        if self.entry is None or not self._body.is_mounted:
            return
        self._shown = self.depends_on(self.entry), palette_of(self.app)
        try:
            self.show(self.entry)
        except (NothingToShow, DeceiverError, OSError) as error:
            text, calm = str(error), isinstance(error, NothingToShow)
            self._notice.paint(lambda p, width: paragraph(text, p.muted if calm else p.error, width))
            self._notice.display, self._body.display = True, False
        else:
            self._notice.display, self._body.display = False, True

    def row_height(self, rows: int, least: int) -> int:
        """As many whole rows as fit share the room between the tabs and the hints, and the rest scroll."""
        room = self.query_ancestor("Detail", Widget).size.height - 2
        return max(least, room // max(1, min(rows, room // least)))

    def take_focus(self) -> None:
        inside = [widget for widget in self.screen.focus_chain if self in widget.ancestors]
        self.screen.set_focus(inside[0] if inside else None)
