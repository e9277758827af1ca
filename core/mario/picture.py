"""Draw a level, or a game as it stands, as RGB arrays. Needs no display."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from deceiver.core.mario.art.scenery import scenery
from deceiver.core.mario.art.sprites import OUTLINE, PALETTE, Indices, character, sheet, stamp
from deceiver.core.mario.levels.level import Cell, Level
from deceiver.core.mario.levels.tiles import IS_WALKER, TILE_PX, Tile, Tiles
from deceiver.core.mario.state import SMALL_HEIGHT, Kind, State, Status, initial_state

if TYPE_CHECKING:
    from deceiver.core.mario.game import Game

Picture = NDArray[np.uint8]
"""(y, x, RGB)."""

FRAME_ROWS, FRAME_COLUMNS = 15, 16
_FLAG_POLE_PX = 56

_TILE_ART = {
    "stone": [Tile.PYRAMID],
    "used": [Tile.USED_BLOCK],
    "platform": [Tile.PLATFORM],
    "trellis": [Tile.BACKDROP],
    "brick": [Tile.BRICK, Tile.COIN_BRICK, Tile.MUSHROOM_BRICK, Tile.LIFE_BRICK],
    "prize": [Tile.COIN_BLOCK, Tile.MUSHROOM_BLOCK],
    "pipe top left": [Tile.PIPE_TOP_LEFT, Tile.PLANT_PIPE],
    "pipe top right": [Tile.PIPE_TOP_RIGHT],
    "pipe left": [Tile.PIPE_LEFT],
    "pipe right": [Tile.PIPE_RIGHT],
    "cannon": [Tile.CANNON],
    "cannon base": [Tile.CANNON_BASE],
}
# After the tiles' own codes, the atlas holds a platform on its trellis, ground for each set of open sides,
# and what grows on the ground.
_PROPPED, _GROUND, _GROWTH = len(Tile), len(Tile) + 1, len(Tile) + 17
_OPEN_ABOVE, _OPEN_BELOW, _OPEN_LEFT, _OPEN_RIGHT = 1, 2, 4, 8
_GROWTH_BY_COLUMN = np.array([{".": 0, "t": _GROWTH, "f": _GROWTH + 1}[c] for c in "..t...f.t....t..f...t.."])
_ANIMATED = {
    Kind.GOOMBA: "slime",
    Kind.GREEN_KOOPA: "snail",
    Kind.RED_KOOPA: "snail",
    Kind.SPINY: "urchin",
    Kind.PLANT: "eel",
    Kind.BULLET: "cannonball",
}
_STILL = {Kind.SHELL: "shell", Kind.MUSHROOM: "mushroom", Kind.LIFE: "heart"}

Figure = tuple[int, float, float, int, bool]
"""An entity's kind, x, y, direction and whether it has wings."""


def level_picture(level: Level) -> Picture:
    """The whole level before play begins, at 16 pixels a tile."""
    walkers = np.argwhere(IS_WALKER[level.tiles]).tolist()
    figures: list[Figure] = [
        (code % 4, (column + 0.5) * TILE_PX, (row + 1) * TILE_PX, -1, code >= 4)
        for row, column in walkers
        for code in [int(level.tiles[row, column]) - Tile.GOOMBA]
    ]
    plants = np.argwhere(level.tiles == Tile.PLANT_PIPE).tolist()
    figures += [(Kind.PLANT, (column + 1) * TILE_PX, row * TILE_PX, 0, False) for row, column in plants]
    view = _View(0, 0, scenery(0, 0, level.columns * TILE_PX, level.rows * TILE_PX))
    tiles = np.pad(level.tiles, ((0, 0), (1, 1)), "edge")
    return view.draw(level, tiles, figures, initial_state(level).view(np.recarray)[0])


def frame(game: Game, *, columns: int = FRAME_COLUMNS, plain: bool = False) -> Picture:
    """The view around Mario, 240 pixels high and `columns` tiles wide. `plain` has no scenery."""
    left, top = camera(game, columns=columns)
    height, width = FRAME_ROWS * TILE_PX, columns * TILE_PX
    bottom = game.level.rows * TILE_PX - top - height
    canvas = np.full((height, width), OUTLINE, np.uint8) if plain else scenery(left, bottom, width, height)
    view = _View(left, top, canvas)
    figures = game.states["entities"][0, : game.states["entity_count"].item()]
    return view.draw(
        game.level,
        game.tiles(left // TILE_PX - 1, columns + 3),
        figures[["kind", "x", "y", "direction", "winged"]].tolist(),
        game.state,
    )


def camera(game: Game, *, columns: int = FRAME_COLUMNS) -> tuple[int, int]:
    """The level's x and y, in pixels, at the top left of `frame`."""
    x, y, width = round(game.states["x"].item()), round(game.states["y"].item()), columns * TILE_PX
    left = max(min(x - width * 3 // 8, game.level.columns * TILE_PX - width), 0)
    return left, min((game.level.rows - FRAME_ROWS) * TILE_PX, max(y - 5 * TILE_PX, 0))


class _View:
    """A canvas whose top left is at (`left`, `top`) in the level."""

    def __init__(self, left: int, top: int, canvas: Indices) -> None:
        self.left, self.top, self.canvas = left, top, canvas

    def draw(self, level: Level, tiles: Tiles, figures: list[Figure], state: State) -> Picture:
        """`tiles` has one spare column on each side of those that show."""
        tick = int(state.tick)
        self._figures((figure for figure in figures if figure[0] == Kind.PLANT), tick)
        layer = _tile_layer(tiles, self.left // TILE_PX, tick)
        stamp(self.canvas, layer, -(self.left % TILE_PX), -self.top)
        self._marks(level, state, tick)
        self._figures((figure for figure in figures if figure[0] != Kind.PLANT), tick)
        self._put(hero(state), state.x, state.y)
        image = Image.fromarray(self.canvas)
        image.putpalette(PALETTE.tobytes())
        return np.array(image.convert("RGB"))

    def _put(self, sprite: Indices, x: float, y: float) -> None:
        """The sprite stands on (`x`, `y`), with its lower outline on that of the floor."""
        height, width = sprite.shape
        stamp(self.canvas, sprite, round(x) - width // 2 - self.left, round(y) - height + 1 - self.top)

    def _marks(self, level: Level, state: State, tick: int) -> None:
        if post := level.checkpoint:
            lit = state.furthest_x >= post.column * TILE_PX
            self._put(character("lantern", recolour=("zS", "Yy") if lit else ("", "")), *_foot_of(post))
        rows = np.flatnonzero(level.footing[:, level.finish_column])
        row = int(rows[-1]) if rows.size else level.rows - 1
        x, y = _foot_of(Cell(row, level.finish_column))
        self._put(_flag(tick // 8 % 2), x, y)

    def _figures(self, figures: Iterable[Figure], tick: int) -> None:
        for kind, x, y, direction, winged in figures:
            phase = tick // 5 % 2
            if winged:
                wing = character(f"wing {phase}")
                self._put(wing[:, ::-1] if direction > 0 else wing, x - 7 * direction, y - 9)
            name = _STILL.get(Kind(kind)) or f"{_ANIMATED[Kind(kind)]} {phase}"
            sprite = character(name, recolour=("gG", "rR") if kind == Kind.RED_KOOPA else ("", ""))
            if kind == Kind.SHELL:
                sprite = np.rot90(sprite, -direction * tick)
            self._put(sprite[:, ::-1] if direction > 0 else sprite, x, y)


def _foot_of(cell: Cell) -> tuple[float, float]:
    return (cell.column + 0.5) * TILE_PX, (cell.row + 1) * TILE_PX


@cache
def _flag(phase: int) -> Indices:
    cloth = character(f"flag {phase}")[:-1, ::-1]
    pole = np.zeros((_FLAG_POLE_PX, cloth.shape[1]), np.uint8)
    pole[:, -4:] = cloth[-1, -4:]
    return np.pad(np.vstack([cloth, pole]), ((0, 0), (0, cloth.shape[1] - 4)))


def hero(state: State) -> Indices:
    if state.status == Status.KILLED:
        return character("fallen fox")
    if not state.on_ground:
        legs = "jumping"
    else:
        legs = f"running {int(state.x) // 9 % 4}" if state.vx else "standing"
    flashes = state.invulnerable_ticks > 3 and state.tick // 2 % 2
    sprite = character(
        "big fox" if state.height > SMALL_HEIGHT else "fox",
        f"legs {legs}",
        recolour=("oO", "ws") if flashes else ("", ""),
    )
    return sprite if state.facing > 0 else sprite[:, ::-1]


def _tile_layer(tiles: Tiles, first_column: int, tick: int) -> Indices:
    is_open = (np.vstack([tiles[:1], tiles, tiles[-1:]]) != Tile.GROUND).view(np.uint8)
    sides = (
        is_open[:-2, 1:-1] * _OPEN_ABOVE
        + is_open[2:, 1:-1] * _OPEN_BELOW
        + is_open[1:-1, :-2] * _OPEN_LEFT
        + is_open[1:-1, 2:] * _OPEN_RIGHT
    )
    codes = np.where(is_open[1:-1, 1:-1], tiles[:, 1:-1], _GROUND + sides)
    codes[:-1][(codes[:-1] == Tile.PLATFORM) & (codes[1:] == Tile.BACKDROP)] = _PROPPED
    rows, columns = codes.shape
    growth = _GROWTH_BY_COLUMN.take(np.arange(first_column, first_column + columns), mode="wrap")
    codes = np.where((codes == Tile.EMPTY) & (is_open[2:, 1:-1] == 0), growth, codes)
    return _atlas(tick // 4 % 6)[codes].swapaxes(1, 2).reshape(rows * TILE_PX, columns * TILE_PX)


@cache
def _atlas(coin_phase: int) -> Indices:
    art = sheet("tiles")
    atlas = np.zeros((_GROWTH + 2, TILE_PX, TILE_PX), np.uint8)
    for name, tiles in _TILE_ART.items():
        atlas[tiles] = art[name]
    atlas[Tile.COIN] = art[f"coin {(0, 0, 0, 1, 2, 1)[coin_phase]}"]
    atlas[_PROPPED] = np.where(art["platform"], art["platform"], art["trellis"])
    atlas[_GROWTH:] = art["tuft"], art["flowers"]
    for sides, ground in enumerate(atlas[_GROUND:_GROWTH]):
        ground[:] = art["earth"]
        if sides & _OPEN_ABOVE:
            stamp(ground, art["grass"], 0, 0)
        if sides & _OPEN_BELOW:
            ground[-1] = OUTLINE
        for side, edge in ((_OPEN_LEFT, 0), (_OPEN_RIGHT, -1)):
            if sides & side:
                ground[:, edge] = OUTLINE
    return atlas
