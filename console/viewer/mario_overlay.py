"""Drawing for the Mario window: the observation over the game, and the agent's next moves."""

from typing import NamedTuple

import numpy as np
from pygame import Rect

from deceiver.console.viewer.canvas import BACKGROUND, BLUE, GOLD, ORANGE, ROSE, TEAL, TEXT, Canvas
from deceiver.core.mario.attempt import Attempt, sight
from deceiver.core.mario.deep.pilot import DeepPilot
from deceiver.core.mario.engine import centred
from deceiver.core.mario.engine.observe import Seen
from deceiver.core.mario.game import Game
from deceiver.core.mario.levels.tiles import TILE_PX
from deceiver.core.mario.picture import camera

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


class Layer(NamedTuple):
    """A grid of tiles whose top left is at (`x`, `y`) in the level, in pixels."""

    x: float
    y: float
    shares: centred.Floats  # (row, column): how much of each cell it fills


def rich_layers(game: Game) -> dict[Seen, Layer]:
    corner, grid = sight(game)
    x, y = corner.column * TILE_PX, corner.row * TILE_PX
    return {kind: Layer(x, y, np.asarray(grid == kind, np.float32)) for kind in _SEEN_COLOURS}


def centred_layers(game: Game) -> dict[Seen, Layer]:
    """What the deep agent sees. An enemy's cell is drawn around one whose feet would fill it."""
    view, state = centred.centred_views(game.level.course[None], game.states)[0], game.state
    shares = view.astype(np.float32) / centred.FULL
    terrain = shares[: centred.TERRAIN_SIZE].reshape(centred.COLUMNS, -1)[:, : centred.ROWS]
    plain, spiky = shares[centred.TERRAIN_SIZE : centred.FIRST_FEATURE].reshape(2, centred.ENEMY_COLUMNS, -1)

    def layer(columns: centred.Floats, behind: float, above: float) -> Layer:
        return Layer(state.x - behind * TILE_PX, state.y - above * TILE_PX, columns.T)

    around = centred.ENEMY_BEHIND + 0.5, centred.ENEMY_ABOVE + 1
    return {
        Seen.SOLID: layer(terrain, centred.BEHIND, centred.ABOVE),
        Seen.ENEMY: layer(plain, *around),
        Seen.SPIKY_ENEMY: layer(spiky, *around),
    }


def draw(canvas: Canvas, view: Rect, attempt: Attempt, columns: int) -> None:
    (left, top), tile = camera(attempt.game, columns=columns), view.width // columns

    def place(x: float, y: float) -> tuple[float, float]:
        return view.left + (x - left) * tile / TILE_PX, view.top + (y - top) * tile / TILE_PX

    deep = isinstance(attempt.agent, DeepPilot)
    layers = centred_layers(attempt.game) if deep else rich_layers(attempt.game)
    x, y, solid = layers[Seen.SOLID]
    field = Rect(place(x, y), (solid.shape[1] * tile, len(solid) * tile))
    _dim_around(canvas, view, field.clip(view))
    for row, column in np.argwhere(solid == 0).tolist():
        centre = field.left + column * tile + tile // 2, field.top + row * tile + tile // 2
        canvas.box(Rect(centre, (2, 2)), TEXT)
    for kind, (x, y, shares) in layers.items():
        for row, column in np.argwhere(shares).tolist():
            cell = Rect(place(x, y), (tile, tile)).move(column * tile, row * tile).inflate(-2, -2)
            share = float(shares[row, column])
            canvas.box(cell, (*_SEEN_COLOURS[kind], round(50 * share)), radius=4)
            canvas.box(cell, (*_SEEN_COLOURS[kind], round(255 * share)), radius=4, border=2)
    canvas.box(field, TEXT, border=1)
    for move in attempt.moves:
        dot = place(move.x, move.y - 6)
        canvas.dot(dot, 4, BACKGROUND)
        canvas.dot(dot, 3, GOLD)
    _legend(canvas, view, "Centred view" if deep else "Observation", list(layers))


def _dim_around(canvas: Canvas, view: Rect, seen: Rect) -> None:
    for unseen in (
        Rect(view.topleft, (seen.left - view.left, view.height)),
        Rect(seen.right, view.top, view.right - seen.right, view.height),
        Rect(seen.left, view.top, seen.width, seen.top - view.top),
        Rect(seen.bottomleft, (seen.width, view.bottom - seen.bottom)),
    ):
        if unseen.width and unseen.height:
            canvas.box(unseen, (*BACKGROUND, 150))


def _legend(canvas: Canvas, view: Rect, title: str, kinds: list[Seen]) -> None:
    key = Rect(view.right - 136, view.top + 10, 126, 18 * len(kinds) + 54)
    canvas.box(key, (*BACKGROUND, 215), radius=8)
    canvas.text(title, (key.left + 10, key.top + 16), size=12, bold=True)
    for line, kind in enumerate(kinds):
        y = key.top + 37 + 18 * line
        canvas.box(Rect(key.left + 10, y - 6, 12, 12), _SEEN_COLOURS[kind], radius=2, border=2)
        canvas.text(kind.name.replace("_", " ").lower(), (key.left + 30, y), size=12)
    canvas.dot((key.left + 16, key.bottom - 17), 3, GOLD)
    canvas.text("next moves", (key.left + 30, key.bottom - 17), size=12)
