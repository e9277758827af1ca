"""Drawing for the Mario window: the game, its figures, the overlay and the map."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pygame import Rect

from deceiver.console.viewer.canvas import (
    BACKGROUND,
    BLUE,
    GOLD,
    MUTED,
    ORANGE,
    PANEL,
    ROSE,
    TEAL,
    TEXT,
    Canvas,
)
from deceiver.console.viewer.widgets import cut, keycaps
from deceiver.core.mario.attempt import Attempt, sight
from deceiver.core.mario.engine.observe import Seen
from deceiver.core.mario.level import Level
from deceiver.core.mario.picture import FRAME_COLUMNS, FRAME_ROWS, camera, frame
from deceiver.core.mario.sprites import Indices, character, rgba, sheet
from deceiver.core.mario.state import TICKS_PER_SECOND, Button
from deceiver.core.mario.tiles import IS_FLOOR, IS_PIPE, IS_PRIZE, IS_WALKER, TILE_PX, Tile

_MOST_COLUMNS = 30  # enemies start 18 columns ahead, and a wider view would show them appear
_MAP_COLUMNS = 1000
_SEEN_COLOURS = {
    Seen.MARIO: ORANGE,
    Seen.SOLID: TEXT,
    Seen.PLATFORM: BLUE,
    Seen.PRIZE_BLOCK: TEAL,
    Seen.COIN: GOLD,
    Seen.MUSHROOM: (155, 229, 100),
    Seen.ENEMY: ROSE,
    Seen.SPIKY_ENEMY: (197, 131, 245),
}
_BUTTON_CAPS = {Button.LEFT: "←", Button.RIGHT: "→", Button.JUMP: "jump", Button.SPRINT: "sprint"}


def draw(canvas: Canvas, area: Rect, attempt: Attempt, *, overlay: bool) -> Rect:
    """Returns the part of `area` that the game fills."""
    columns = min(max(area.width * FRAME_ROWS // area.height, FRAME_COLUMNS), _MOST_COLUMNS)
    tile = min(area.width // columns, area.height // FRAME_ROWS)
    view = Rect(0, 0, columns * tile, FRAME_ROWS * tile)
    view.center = area.center
    canvas.picture(frame(attempt.game, columns=columns), view)
    if overlay:
        canvas.surface.set_clip(canvas.pixels(view))
        _overlay(canvas, view, attempt, columns)
        canvas.surface.set_clip(None)
    _figures(canvas, view, attempt)
    return view


def _figures(canvas: Canvas, view: Rect, attempt: Attempt) -> None:
    state = attempt.game.state
    figures: list[tuple[str | Indices, str]] = [
        ("score", f"{state.score:,}"),
        (sheet("tiles")["coin 0"], f"{state.coins:,}"),
    ]
    if state.extra_lives:
        figures.append((character("heart"), f"{state.extra_lives:,}"))
    figures.append(("time", f"{-(-state.ticks_left // TICKS_PER_SECOND):,}"))
    x, y = view.left + 10, view.top + 25
    for label, figure in figures:
        indent = canvas.width(label, size=13) + 18 if isinstance(label, str) else 34
        chip = Rect(x, y - 15, indent + 10 * len(figure) + 12, 30)
        canvas.box(chip, (*BACKGROUND, 190), radius=8)
        if isinstance(label, str):
            canvas.text(label, (x + 10, y), MUTED, size=13)
        else:
            canvas.picture(rgba(label), Rect(x + 6, y - 12, 24, 24))
        canvas.text(figure, (x + indent, y), size=16, bold=True)
        x = chip.right + 6


def _overlay(canvas: Canvas, view: Rect, attempt: Attempt, columns: int) -> None:
    (left, top), tile = camera(attempt.game, columns=columns), view.width // columns

    def place(x: float, y: float) -> tuple[float, float]:
        return view.left + (x - left) * tile / TILE_PX, view.top + (y - top) * tile / TILE_PX

    corner, grid = sight(attempt.game)
    field = Rect(
        place(corner.column * TILE_PX, corner.row * TILE_PX), (grid.shape[1] * tile, len(grid) * tile)
    )
    seen = field.clip(view)
    for unseen in (
        Rect(view.topleft, (seen.left - view.left, view.height)),
        Rect(seen.right, view.top, view.right - seen.right, view.height),
        Rect(seen.left, view.top, seen.width, seen.top - view.top),
        Rect(seen.bottomleft, (seen.width, view.bottom - seen.bottom)),
    ):
        if unseen.width and unseen.height:
            canvas.box(unseen, (*BACKGROUND, 150))
    for (row, column), code in np.ndenumerate(grid):
        cell = Rect(field.left + column * tile, field.top + row * tile, tile, tile)
        if colour := _SEEN_COLOURS.get(Seen(int(code))):
            canvas.box(cell.inflate(-2, -2), (*colour, 50), radius=4)
            canvas.box(cell.inflate(-2, -2), colour, radius=4, border=2)
        else:
            canvas.box(Rect(cell.center, (2, 2)), TEXT)
    canvas.box(field, TEXT, border=1)
    for move in attempt.moves:
        centre = place(move.x, move.y - 6)
        canvas.dot(centre, 4, BACKGROUND)
        canvas.dot(centre, 3, GOLD)
    key = Rect(view.right - 136, view.top + 10, 126, 18 * len(_SEEN_COLOURS) + 54)
    canvas.box(key, (*BACKGROUND, 215), radius=8)
    canvas.text("Observation", (key.left + 10, key.top + 16), size=12, bold=True)
    for line, (kind, colour) in enumerate(_SEEN_COLOURS.items()):
        y = key.top + 37 + 18 * line
        canvas.box(Rect(key.left + 10, y - 6, 12, 12), colour, radius=2, border=2)
        canvas.text(kind.name.replace("_", " ").lower(), (key.left + 30, y), size=12)
    canvas.dot((key.left + 16, key.bottom - 17), 3, GOLD)
    canvas.text("next moves", (key.left + 30, key.bottom - 17), size=12)


def overview(level: Level) -> NDArray[np.uint8]:
    """The level at a pixel a tile, or less for a very wide one."""
    colours = np.full((len(Tile), 3), PANEL, np.uint8)
    colours[IS_FLOOR] = MUTED
    colours[IS_PIPE], colours[IS_PRIZE & IS_FLOOR], colours[IS_WALKER] = (221, 138, 92), TEAL, ROSE
    colours[Tile.GROUND], colours[Tile.COIN] = (79, 150, 96), GOLD
    image = Image.fromarray(colours[level.tiles])
    return np.asarray(image.resize((min(level.columns, _MAP_COLUMNS), level.rows), Image.Resampling.BOX))


def draw_strip(canvas: Canvas, area: Rect, attempt: Attempt, picture: NDArray[np.uint8]) -> None:
    """The map with Mario's place on it, and the buttons that are down."""
    canvas.box(area, PANEL, radius=8)
    chart, pad = cut(area.inflate(-20, -10), left=-146)
    canvas.picture(picture, chart)
    game = attempt.game
    across = game.state.x / (game.level.columns * TILE_PX)
    down = min(max((game.state.y - 8) / (game.level.rows * TILE_PX), 0), 1)
    centre = chart.left + across * chart.width, chart.top + down * chart.height
    canvas.dot(centre, 6, BACKGROUND)
    canvas.dot(centre, 4, ORANGE)
    x = pad.left
    for button, cap in _BUTTON_CAPS.items():
        x = keycaps(canvas, (x, pad.centery), cap, lit=bool(attempt.buttons & button)) + 4
