"""What surrounds every scene: its header, its keys, notices and the help."""

from collections.abc import Sequence

from pygame import Rect, Surface

from deceiver.console.viewer.canvas import BACKGROUND, GOLD, MUTED, ORANGE, PANEL, RAISED, Canvas
from deceiver.console.viewer.scene import Key, Scene
from deceiver.console.viewer.widgets import GAP, keycaps, panel

HEADER, FOOTER = 50, 40
HELP_KEY = Key("?", "help", "Show this list", {})


def paint(surface: Surface, scene: Scene, keys: Sequence[Key], *, helping: bool = False) -> Canvas:
    """The last of `keys` always has its place in the footer, and the others as far as they fit."""
    canvas = Canvas(surface, scene.size)
    surface.fill(BACKGROUND)
    whole = canvas.rect.inflate(-2 * GAP, 0)
    area = Rect(whole.left, HEADER, whole.width, whole.height - HEADER - FOOTER)
    scene.draw(canvas, area)
    _header(canvas, Rect(whole.left, 0, whole.width, HEADER), scene)
    _footer(canvas, Rect(whole.left, area.bottom, whole.width, FOOTER), keys)
    if scene.notice:
        _notice(canvas, area, scene.notice.splitlines())
    if helping:
        _help(canvas, keys)
    return canvas


def _header(canvas: Canvas, header: Rect, scene: Scene) -> None:
    title, detail = scene.heading()
    right, (x, y) = scene.draw_tools(canvas, header) - GAP, header.midleft
    x += canvas.text(scene.name, (x, y), ORANGE, size=18, bold=True) + GAP
    x += canvas.text(title, (x, y), size=18, bold=True, room=(right - x) * 0.6) + GAP
    canvas.text(detail, (x, y + 1), MUTED, room=right - x)


def _footer(canvas: Canvas, footer: Rect, keys: Sequence[Key]) -> None:
    def hint(key: Key, x: int) -> int:
        right = keycaps(canvas, (x, footer.centery), key.caps) + 6
        right += canvas.text(key.label, (right, footer.centery), MUTED, size=13)
        if len(set(key.actions.values())) == 1:
            canvas.on_click(Rect(x, footer.top, right - x, footer.height), next(iter(key.actions.values())))
        return right + 16

    x, last = footer.left, footer.right - 54
    for key in keys[:-1]:
        width = sum(max(canvas.width(word, size=11, bold=True) + 15, 23) for word in key.caps.split())
        if key.label and x + width + canvas.width(key.label, size=13) + GAP < last:
            x = hint(key, x)
    hint(keys[-1], last)


def _notice(canvas: Canvas, area: Rect, lines: list[str]) -> None:
    width = min(max(map(canvas.width, lines)) + 32, area.width - 2 * GAP)
    card = Rect(0, 0, width, 20 * len(lines) + 20)
    card.midbottom = area.centerx, area.bottom - GAP
    canvas.box(card, RAISED, radius=8)
    canvas.box(card, GOLD, radius=8, border=1)
    for place, line in enumerate(lines):
        canvas.text(line, (card.left + 16, card.top + 20 + 20 * place), room=width - 24)


def _help(canvas: Canvas, keys: Sequence[Key]) -> None:
    canvas.targets.clear()
    canvas.box(canvas.rect, (*BACKGROUND, 200))
    card = Rect(0, 0, 700, 26 * len(keys) + 54)
    card.center = canvas.rect.center
    canvas.box(card.inflate(2, 2), RAISED, radius=9)
    canvas.box(card, PANEL, radius=8)
    inside = panel(canvas, card, "Keys", "any key closes this")
    for place, key in enumerate(keys):
        y = inside.top + 16 + 26 * place
        keycaps(canvas, (inside.left, y), key.caps)
        canvas.text(key.about, (inside.left + 150, y), room=inside.width - 150)
