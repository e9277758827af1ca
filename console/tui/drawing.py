"""Widgets that draw their own lines, and repaint only the ones that changed."""

from collections.abc import Callable

from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from deceiver.console.tui.theme import Palette, palette_of

Painter = Callable[[Palette, int], list[Strip]]  # takes a width


def repaint_changes(widget: Widget, before: list[Strip], after: list[Strip], top: int = 0) -> None:
    if len(before) != len(after):
        widget.refresh()
    elif changed := [row for row, pair in enumerate(zip(before, after, strict=True)) if pair[0] != pair[1]]:
        widget.refresh(*(Region(0, top + row, widget.size.width, 1) for row in changed))


class Drawing(Widget):
    """Shows what a painter returns, or a subclass's `draw`. With `height: auto` it is as tall as that."""

    ALLOW_SELECT = False

    def __init__(
        self, painter: Painter | None = None, *, id: str | None = None, classes: str | None = None
    ) -> None:
        super().__init__(id=id, classes=classes)
        self.auto_links = False
        self._painter = painter
        self._strips: list[Strip] = []
        self._drawn_for: tuple[Palette, int, int] | None = None

    @property
    def palette(self) -> Palette:
        return palette_of(self.app)

    def draw(self, palette: Palette, width: int) -> list[Strip]:
        return self._painter(palette, width) if self._painter else []

    def paint(self, painter: Painter | None) -> None:
        self._painter = painter
        self.redraw()

    def redraw(self) -> None:
        before, self._drawn_for = self._strips, None
        if not self.size.width:
            self.refresh(layout=self.styles.is_auto_height)
        elif len(self._lines(self.size.width)) != len(before) and self.styles.is_auto_height:
            self.refresh(layout=True)
        else:
            repaint_changes(self, before, self._strips)

    def _lines(self, width: int) -> list[Strip]:
        wanted = self.palette, width, 0 if self.styles.is_auto_height else self.size.height
        if wanted != self._drawn_for:
            self._strips, self._drawn_for = self.draw(self.palette, width) if width else [], wanted
        return self._strips

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._lines(width))

    def render_lines(self, crop: Region) -> list[Strip]:
        self._lines(self.size.width)
        self._base, self._width = self.rich_style, self.size.width
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        strip = self._strips[y] if y < len(self._strips) else Strip([])
        return strip.adjust_cell_length(self._width).apply_style(self._base)

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self.refresh()
