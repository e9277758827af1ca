"""A table that draws only the rows in sight, and leaves out columns as it narrows."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.actions import SkipAction
from textual.binding import Binding, BindingType
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.widget import Widget

from deceiver.console.tui.drawing import repaint_changes
from deceiver.console.tui.text import Span, fitted, line
from deceiver.console.tui.theme import Palette, palette_of

Row = TypeVar("Row")
_GAP = 2


@dataclass(frozen=True)
class Column(Generic[Row]):
    title: str
    width: int  # one of 0 is left out unless a row needs it
    cell: Callable[[Row, Palette], Sequence[Span]]
    right: bool = False
    widest: int = 0  # that it grows to, given room
    from_width: int = 0  # of the table, below which it is left out
    until_width: int = 1 << 30
    needs: Callable[[Row], int] | None = None  # it grows no wider than any row needs


def _row(cells: Sequence[Sequence[Span]], widths: Sequence[tuple[Column[Row], int]], room: int) -> Strip:
    margin, segments = Segment(" "), []
    for cell, (column, width) in zip(cells, widths, strict=True):
        segments += [margin, *fitted(line(*cell), width, right=column.right), margin]
    return Strip(segments).adjust_cell_length(room)


class Table(ScrollView, Generic[Row], can_focus=True):
    """Textual's `DataTable` measures every cell when its rows change, and repaints them all when one does."""

    ALLOW_SELECT = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "move(-1)", show=False),
        Binding("down,j", "move(1)", show=False),
        Binding("pageup", "page(-1)", show=False),
        Binding("pagedown", "page(1)", show=False),
        Binding("home", "move(-1000000000)", show=False),
        Binding("end", "move(1000000000)", show=False),
        Binding("enter", "choose", show=False),
    ]

    @dataclass
    class _Event(Message):
        table: Widget

        @property
        def control(self) -> Widget:
            return self.table

    class Moved(_Event):
        """The user has put the cursor on another row."""

    class Chosen(_Event):
        """Enter, or a double click."""

    @dataclass
    class HeaderClicked(_Event):
        title: str

    def __init__(self, columns: Sequence[Column[Row]], key: Callable[[Row], str], *, id: str) -> None:
        super().__init__(id=id)
        self.columns, self._key = columns, key
        self.rows: Sequence[Row] = []
        self.cursor = 0
        self.sorted_by: tuple[str, bool] = "", False  # a title, and whether descending
        self.empty_text = ""
        self._painted: list[Strip] = []
        self._joined: dict[Hashable, Strip] = {}
        self._widest: dict[str, int] = {}

    @property
    def current(self) -> Row | None:
        return self.rows[self.cursor] if self.rows else None

    @property
    def titles(self) -> list[str]:
        """Of the columns that there is room for."""
        return [column.title for column, _ in self._widths()]

    def show(self, rows: Sequence[Row], select: str | None = None) -> None:
        """The cursor goes to the row whose key is `select`, or stays with the row that it is on."""
        wanted = select or (self._key(self.rows[self.cursor]) if self.rows else None)
        before, self.rows = self.cursor, rows
        stay = max(0, min(before, len(rows) - 1))
        self.cursor = next((index for index, row in enumerate(rows) if self._key(row) == wanted), stay)
        self._widest = {
            column.title: min(column.widest, max(map(column.needs, rows), default=0))
            for column in self.columns
            if column.needs
        }
        self.virtual_size = Size(0, len(rows) + 1)
        if self.cursor != before:
            self.call_after_refresh(self._reveal)
        self.redraw()

    def redraw(self) -> None:
        repaint_changes(self, self._painted, self._lines_in_sight(), self.scroll_offset.y)

    def action_move(self, rows: int) -> None:
        target = max(0, min(self.cursor + rows, len(self.rows) - 1))
        if target != self.cursor:
            self.cursor = target
            self._reveal()
            self.redraw()
            self.post_message(self.Moved(self))

    def action_page(self, direction: int) -> None:
        self.action_move(direction * max(1, self.size.height - 1))

    def action_choose(self) -> None:
        if not self.rows:
            raise SkipAction
        self.post_message(self.Chosen(self))

    def _reveal(self) -> None:
        top = min(max(self.scroll_offset.y, self.cursor + 2 - self.size.height), self.cursor)
        self.scroll_to(y=top, animate=False, immediate=True)

    def on_resize(self) -> None:
        self._reveal()

    def on_focus(self) -> None:
        self.refresh()

    on_blur = on_focus

    def on_click(self, event: events.Click) -> None:
        at = event.get_content_offset(self)
        if at is None:
            return
        if at.y == 0:
            edge = 0
            for column, width in self._widths():
                if edge <= at.x < (edge := edge + width + _GAP):
                    self.post_message(self.HeaderClicked(self, column.title))
        elif (index := at.y - 1 + self.scroll_offset.y) < len(self.rows):
            self.action_move(index - self.cursor)
            if event.chain == 2:
                self.action_choose()

    def _widths(self) -> list[tuple[Column[Row], int]]:
        room = self.scrollable_content_region.width
        shown = [column for column in self.columns if column.from_width <= room < column.until_width]
        shown = [column for column in shown if column.width or self._widest.get(column.title)]
        spare = max(0, room - sum(column.width + _GAP for column in shown))
        widths = []
        for column in shown:
            grown = min(spare, max(0, self._widest.get(column.title, column.widest) - column.width))
            widths.append((column, column.width + grown))
            spare -= grown
        return widths

    def _lines_in_sight(self) -> list[Strip]:
        palette, widths, room = palette_of(self.app), self._widths(), self.scrollable_content_region.width
        base, known, self._joined = self.rich_style, self._joined, {}
        layout = (room, *(width for _, width in widths))

        def joined(cells: Sequence[Sequence[Span]], style: Style) -> Strip:
            key = layout, base + style, *map(tuple, cells)
            self._joined[key] = known.get(key) or _row(cells, widths, room).apply_style(base + style)
            return self._joined[key]

        title, descending = self.sorted_by
        lines = [
            joined(
                [
                    [(title + "▴▾"[descending], palette.heading) if c.title == title else (c.title, Style())]
                    for c, _ in widths
                ],
                palette.header,
            )
        ]
        cursor, top = palette.cursor if self.has_focus else palette.resting_cursor, self.scroll_offset.y
        for index, row in enumerate(self.rows[top : top + self.size.height - 1], top):
            cells = [column.cell(row, palette) for column, _ in widths]
            lines.append(joined(cells, cursor if index == self.cursor else palette.text))
        if not self.rows:
            lines.append(
                line((f" {self.empty_text}", palette.muted)).adjust_cell_length(room).apply_style(base)
            )
        return lines + [Strip.blank(room, base)] * (self.size.height - len(lines))

    def render_lines(self, crop: Region) -> list[Strip]:
        self._painted = self._lines_in_sight()
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        return self._painted[y]
