"""Drawing for the Mario window: the game, its figures and the map."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pygame import Rect

from deceiver.console.viewer import mario_overlay
from deceiver.console.viewer.canvas import BACKGROUND, GOLD, MUTED, ORANGE, PANEL, ROSE, TEAL, Canvas
from deceiver.console.viewer.widgets import cut, keycaps
from deceiver.core.mario.art.sprites import Indices, character, rgba, sheet
from deceiver.core.mario.attempt import Attempt
from deceiver.core.mario.levels.level import Level
from deceiver.core.mario.levels.tiles import IS_FLOOR, IS_PIPE, IS_PRIZE, IS_WALKER, TILE_PX, Tile
from deceiver.core.mario.picture import FRAME_COLUMNS, FRAME_ROWS, frame
from deceiver.core.mario.state import TICKS_PER_SECOND, Button

_MOST_COLUMNS = 30  # enemies start 18 columns ahead, and a wider view would show them appear
_MAP_COLUMNS = 1000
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
        mario_overlay.draw(canvas, view, attempt, columns)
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
