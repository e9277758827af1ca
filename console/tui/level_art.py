"""Mario levels in the terminal: two cells a tile where there is room, and else half a cell."""

import numpy as np
from textual.strip import Strip

from deceiver.console.tui.pixels import cells
from deceiver.core.mario.levels.tiles import Tile, Tiles

_SKY, _EARTH, _BRICK, _GOLD, _PIPE, _IRON = 0x86C5F0, 0x8A5A36, 0xC2653A, 0xF5C242, 0x36A852, 0x33384A
_FOES = {"GOOMBA": 0x9C2F2F, "GREEN_KOOPA": 0x146B3A, "RED_KOOPA": 0xD82A4A, "SPINY": 0x7A2BB0}

# Two characters, their colour, and the colour behind them.
_LOOKS: dict[Tile, tuple[str, int, int]] = {
    Tile.GROUND: (" ·", 0x6B4226, _EARTH),
    Tile.PYRAMID: ("▗▟", 0x8F7250, 0xB8966A),
    Tile.USED_BLOCK: ("  ", _IRON, 0x7D6B5A),
    Tile.PLATFORM: ("▀▀", 0x4F8F3A, _SKY),
    Tile.BACKDROP: ("  ", _SKY, 0x9FD0D8),
    **dict.fromkeys(map(Tile, range(Tile.BRICK, Tile.LIFE_BRICK + 1)), ("┴┬", 0x7A3A1E, _BRICK)),
    **dict.fromkeys((Tile.COIN_BLOCK, Tile.MUSHROOM_BLOCK), ("??", 0x7A4E00, _GOLD)),
    Tile.PIPE_TOP_LEFT: ("▁▁", 0x1B6630, 0x5CCB6E),
    Tile.PLANT_PIPE: ("▁▲", 0xD82A4A, 0x5CCB6E),
    Tile.PIPE_TOP_RIGHT: ("▁▁", 0x1B6630, _PIPE),
    Tile.PIPE_LEFT: ("▌ ", _SKY, 0x5CCB6E),
    Tile.PIPE_RIGHT: (" ▐", _SKY, _PIPE),
    Tile.CANNON: ("◀▶", 0xB8BFD8, _IRON),
    Tile.CANNON_BASE: ("  ", _IRON, 0x555B75),
    Tile.COIN: ("● ", 0xFFE45C, _SKY),
    **{Tile[name]: ("▟▙", colour, _SKY) for name, colour in _FOES.items()},
    **{Tile[f"WINGED_{name}"]: ("▜▛", colour, _SKY) for name, colour in _FOES.items()},
}
_ALL = [_LOOKS.get(tile, ("  ", _SKY, _SKY)) for tile in Tile]
_CHARACTERS = np.array([list(map(ord, text)) for text, _, _ in _ALL], np.uint32)
_PENS, _PAPERS = np.array([colours for _, *colours in _ALL], np.int64).T
_COLOURS = np.where(_PAPERS == _SKY, _PENS, _PAPERS)


def large(tiles: Tiles) -> list[Strip]:
    doubled = tiles.repeat(2, axis=1)
    return cells(_CHARACTERS[tiles].reshape(len(tiles), -1), _PENS[doubled], _PAPERS[doubled])


def small(tiles: Tiles) -> list[Strip]:
    colours = _COLOURS[np.pad(tiles, ((len(tiles) % 2, 0), (0, 0)))]
    upper, lower = colours[0::2], colours[1::2]
    return cells(np.where(upper == lower, ord(" "), ord("▀")).astype(np.uint32), upper, lower)
