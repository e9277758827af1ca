"""The selected run's tabs. A pane is built when it is first opened, and only the open one is kept up."""

from collections.abc import Sequence
from pkgutil import resolve_name

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.strip import Strip

from deceiver.console.tui.drawing import Drawing
from deceiver.console.tui.panes.pane import Pane
from deceiver.console.tui.text import Span, clickable, justified, line
from deceiver.console.tui.theme import WIDE_COLUMNS, Palette
from deceiver.console.tui.workspace import Workspace
from deceiver.console.units import size
from deceiver.core.runs.listing import Entry

_PANES = {
    "Overview": "overview:Overview",
    "Agent": "training:Training",
    "Training": "training:Training",
    "Generators": "generators:Generators",
    "Samples": "samples:Samples",
    "Quality": "quality:Quality",
    "Levels": "gan_levels:GanLevels",
    "Settings": "settings:Settings",
    "Log": "log:Log",
}
_TABS = {
    "atari": ("Overview", "Agent", "Generators", "Samples", "Quality", "Settings", "Log"),
    "mario-gan": ("Overview", "Training", "Levels", "Settings", "Log"),
    "": ("Overview", "Log"),  # what is left of a folder that cannot be read
}
_OTHER_TABS = ("Overview", "Training", "Settings", "Log")


def tab_titles(tabs: Sequence[str], opened: int, palette: Palette, width: int) -> Strip:
    spans: list[Span] = []
    pad = " " * (width >= WIDE_COLUMNS)
    for index, tab in enumerate(tabs):
        action = f"screen.open_tab({index})"
        back = palette.cursor + palette.bold if index == opened else palette.muted
        spans.append((f"{pad} {index + 1} ", clickable(back + palette.primary, action)))
        spans.append((f"{tab} {pad}", clickable(back, action)))
    return line(*spans)


class Detail(Vertical):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._bar = workspace, Drawing(self._tab_bar, id="tabs")
        self._panes: dict[str, Pane] = {}
        self._entry: Entry | None = None
        self._wanted = _PANES["Overview"]  # outlasts a run that has no such tab
        self.pane: Pane | None = None

    def compose(self) -> ComposeResult:
        yield self._bar

    @property
    def tabs(self) -> tuple[str, ...]:
        return _TABS.get(self._entry.kind if self._entry else "", _OTHER_TABS)

    @property
    def index(self) -> int:
        return next((index for index, tab in enumerate(self.tabs) if _PANES[tab] == self._wanted), 0)

    def open(self, index: int, *, focus: bool) -> None:
        if index < len(self.tabs) and self._entry:
            self._wanted = _PANES[self.tabs[index]]
            self.screen.minimize()
            self.show(self._entry)
            if focus:
                self.take_focus()

    def take_focus(self) -> None:
        self.call_after_refresh(lambda: self.pane.take_focus() if self.pane else None)

    def show(self, entry: Entry | None) -> None:
        self._entry = entry
        pane = self._pane(_PANES[self.tabs[self.index]]) if entry else None
        if pane is not self.pane:
            for other in self._panes.values():
                other.display = other is pane
            self.pane = pane
        if pane and entry:
            pane.follow(entry)
        self._bar.redraw()

    def _pane(self, place: str) -> Pane:
        if place not in self._panes:
            self._panes[place] = resolve_name(f"deceiver.console.tui.panes.{place}")(self._workspace)
            self.mount(self._panes[place])
        return self._panes[place]

    def _tab_bar(self, palette: Palette, width: int) -> list[Strip]:
        if self._entry is None:
            return []
        unread = self._workspace.histories.unread_bytes
        caption = line(
            (f"{size(unread)} to read ", palette.warning)
            if unread
            else (f"{self._entry.name} ", palette.bold)
        )
        tabs = tab_titles(self.tabs, self.index, palette, width)
        return [justified(tabs.crop(0, width - caption.cell_length - 1) if unread else tabs, caption, width)]
