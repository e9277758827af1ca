"""An agent's sprites in the watch window: outlines over the game, and its frame and maps beside it."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pygame import Rect

from deceiver.console.viewer.canvas import BACKGROUND, BLUE, GOLD, MUTED, ORANGE, RAISED, TEAL, TEXT, Canvas
from deceiver.console.viewer.widgets import cut, panel, tiles
from deceiver.core.views.sprites.sight import Role, Sight

PANEL_HEIGHT = 172
_PENS = {"player": (GOLD, 3), "moving": (TEAL, 2), "still": (TEXT, 1)}  # colour and width
_PLAYER = {
    "in sight": "the player is in sight",
    "out of sight": "the player is out of sight",
    "not found": "it found no player in this game",
}


def _outline(canvas: Canvas, box: Rect, role: Role) -> None:
    """A dark edge keeps it visible on any colour."""
    colour, width = _PENS[role]
    canvas.box(box.inflate(2 * width + 4, 2 * width + 4), BACKGROUND, border=width + 1)
    canvas.box(box.inflate(2 * width + 2, 2 * width + 2), colour, border=width)


def _last_seen(canvas: Canvas, at: tuple[float, float]) -> None:
    canvas.dot(at, 6, BACKGROUND)
    canvas.dot(at, 4, GOLD)


def draw_outlines(canvas: Canvas, screen: Rect, legend: Rect, sight: Sight) -> None:
    """The legend stands at the bottom of its area."""

    def point(across: float, down: float) -> tuple[int, int]:
        return screen.left + round(across * screen.width), screen.top + round(down * screen.height)

    for outline in sight.outlines:
        left, top = point(outline.left, outline.top)
        right, bottom = point(outline.right, outline.bottom)
        _outline(canvas, Rect(left, top, right - left, bottom - top), outline.role)
    roles: tuple[Role, ...] = "still", "moving", "player"
    for place, role in enumerate(roles[: 2 if sight.player == "not found" else 3]):
        swatch, words = Rect(legend.left + 5, legend.bottom - 14 - 24 * place, 8, 8), str(role)
        if role == "player" and sight.player == "out of sight":
            _last_seen(canvas, point(*sight.place))
            _last_seen(canvas, swatch.center)
            words = "last seen"
        else:
            _outline(canvas, swatch, role)
        canvas.text(words, (legend.left + 26, swatch.centery), MUTED, size=13)


def _map(shares: NDArray[np.float64], colours: ArrayLike) -> NDArray[np.uint8]:
    """The root lets a cell with a few pixels show."""
    strength = np.sqrt(shares)[..., None]
    return np.asarray(np.multiply(RAISED, 1 - strength) + np.multiply(colours, strength), np.uint8)


def draw_sight(canvas: Canvas, area: Rect, sight: Sight, painted: NDArray[np.uint8], aspect: float) -> None:
    inside = panel(canvas, area, "What it sees")
    ink = GOLD if sight.player == "out of sight" else MUTED
    canvas.text(_PLAYER[sight.player], (inside.right, area.top + 19), ink, size=13, align="right")
    near = _map(np.abs(sight.near), np.where(sight.near[..., None] < 0, BLUE, ORANGE))
    pictures = {
        "its frame, painted": painted,
        "map of what is near": near,
        "map of the screen": _map(sight.far, sight.far_colours),
    }
    room, captions = cut(inside, top=-12, gap=6)
    width = (room.width - 16) // 3
    for place, (words, picture) in enumerate(pictures.items()):
        (tile,) = tiles(Rect(0, 0, width, room.height), 1, aspect)
        tile.center = room.left + place * (width + 8) + width // 2, room.centery
        canvas.picture(picture, tile)
        canvas.text(words, (tile.centerx, captions.centery), MUTED, size=12, align="centre", room=width + 6)
        if picture is near:
            canvas.dot(tile.center, 2, GOLD)
