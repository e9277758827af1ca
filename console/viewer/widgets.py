"""The parts that the windows are built from."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

from pygame import Rect

from deceiver.console.viewer.canvas import BACKGROUND, MUTED, ORANGE, PANEL, RAISED, TEXT, Canvas, Colour

Choice = TypeVar("Choice")

GAP = 12
_ARROWS = {"←": (-1, 0), "→": (1, 0), "↑": (0, -1), "↓": (0, 1)}


class Bar(NamedTuple):
    label: str
    share: float  # of the full length
    figure: str
    colour: Colour
    marked: bool = False
    on_click: Callable[[], object] | None = None


def cut(area: Rect, *, left: int = 0, top: int = 0, gap: int = GAP) -> tuple[Rect, Rect]:
    """Two parts with a gap between them. The first is `left` wide or `top` high; below 0, the second is."""
    first, second = area.copy(), area.copy()
    if left:
        first.width = left if left > 0 else area.width + left - gap
        second.left, second.width = first.right + gap, area.width - first.width - gap
    else:
        first.height = top if top > 0 else area.height + top - gap
        second.top, second.height = first.bottom + gap, area.height - first.height - gap
    return first, second


def tiles(area: Rect, count: int, aspect: float, gap: int = GAP) -> list[Rect]:
    """The largest that fit side by side, spread over the area's width. `aspect` is width over height."""
    width = min((area.width - gap * (count - 1)) // count, round(area.height * aspect))
    stride, height = (area.width - width) / max(count - 1, 1), min(round(width / aspect), area.height)
    return [Rect(area.left + round(place * stride), area.top, width, height) for place in range(count)]


def panel(canvas: Canvas, rect: Rect, title: str, aside: str = "") -> Rect:
    """Returns the room inside."""
    canvas.box(rect, PANEL, radius=8)
    used = canvas.text(title, (rect.left + GAP, rect.top + 19), size=13, bold=True)
    room = rect.width - used - 3 * GAP
    canvas.text(aside, (rect.right - GAP, rect.top + 19), MUTED, size=13, align="right", room=room)
    return Rect(rect.left + GAP, rect.top + 36, rect.width - 2 * GAP, rect.height - 36 - GAP)


def bars(canvas: Canvas, area: Rect, rows: Sequence[Bar]) -> None:
    pitch = min(area.height / max(len(rows), 1), 40)
    label_width = max((canvas.width(row.label, size=12) for row in rows), default=0) + 10
    for place, bar in enumerate(rows):
        row = Rect(area.left, area.top + round(place * pitch), area.width, round(pitch))
        if bar.marked:
            canvas.box(row.inflate(10, 0), RAISED, radius=4)
        ink = TEXT if bar.marked else MUTED
        canvas.text(bar.label, row.midleft, ink, size=12)
        canvas.text(bar.figure, row.midright, ink, size=12, align="right", room=48)
        track = Rect(row.left + label_width, row.centery - 4, row.width - label_width - 52, 8)
        canvas.box(track, BACKGROUND, radius=3)
        if length := round(track.width * bar.share):
            canvas.box(Rect(track.topleft, (length, track.height)), bar.colour, radius=3)
        if bar.on_click:
            canvas.on_click(row, bar.on_click)


def switch(
    canvas: Canvas,
    at: tuple[int, int],
    labels: Mapping[Choice, str],
    chosen: Choice,
    choose: Callable[[Choice], object],
) -> int:
    """A row of choices, from the middle of its left edge. Returns its right edge."""
    x, y = at
    canvas.box(Rect(x, y - 13, switch_width(canvas, labels.values()), 26), PANEL, radius=6)
    for choice, label in labels.items():
        cell = Rect(x, y - 13, switch_width(canvas, [label]), 26)
        if choice == chosen:
            canvas.box(cell, RAISED, radius=6)
        canvas.text(label, cell.center, ORANGE if choice == chosen else MUTED, size=13, align="centre")
        canvas.on_click(cell, partial(choose, choice))
        x = cell.right
    return x


def switch_width(canvas: Canvas, labels: Iterable[str]) -> int:
    return sum(canvas.width(label, size=13) + 20 for label in labels)


def keycaps(canvas: Canvas, at: tuple[int, int], caps: str, *, lit: bool = False) -> int:
    """One cap for each word, from the middle of the left edge. Returns the right edge."""
    x, y = at
    ink = BACKGROUND if lit else TEXT
    for word in caps.split():
        cap = Rect(x, y - 10, 20 if len(word) == 1 else canvas.width(word, size=11, bold=True) + 12, 20)
        canvas.box(cap, ORANGE if lit else RAISED, radius=4)
        if word in _ARROWS:
            (dx, dy), (cx, cy) = _ARROWS[word], cap.center
            base = [(cx - 3 * dx + side * dy, cy - 3 * dy + side * dx) for side in (-4, 4)]
            canvas.polygon([(cx + 3 * dx, cy + 3 * dy), *base], ink)
        else:
            canvas.text(word, cap.center, ink, size=11, bold=True, align="centre")
        x = cap.right + 3
    return x - 3


def banner(canvas: Canvas, area: Rect, title: str, detail: str = "", colour: Colour = TEXT) -> None:
    width = max(canvas.width(title, size=22, bold=True), canvas.width(detail)) + 56
    card = Rect(0, 0, min(width, area.width), 84 if detail else 58)
    card.center = area.center
    canvas.box(card, (*BACKGROUND, 225), radius=10)
    room = card.width - 24
    canvas.text(title, (card.centerx, card.top + 29), colour, size=22, bold=True, align="centre", room=room)
    canvas.text(detail, (card.centerx, card.top + 59), MUTED, align="centre", room=room)
