"""Levels as text, in the format of the Video Game Level Corpus or of the Mario AI Framework."""

import re
from collections import Counter
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from deceiver.core.errors import InputError
from deceiver.core.mario.levels.heading import Line, heading_length
from deceiver.core.mario.levels.level import Cell, Level, check_size
from deceiver.core.mario.levels.tiles import IS_PIPE, Tile, Tiles, table_of


class Format(StrEnum):
    VGLC = "vglc"
    FRAMEWORK = "framework"


FRAMEWORK_ROWS = 16

# For each tile: the framework's symbols, of which we write the first, and the corpus's nearest symbol.
_SPELLINGS = {
    Tile.EMPTY: ("-MF", "-"),
    Tile.GROUND: ("X", "X"),
    Tile.PYRAMID: ("#", "X"),
    Tile.USED_BLOCK: ("D", "X"),
    Tile.PLATFORM: ("%", "X"),
    Tile.BACKDROP: ("|", "-"),
    Tile.BRICK: ("S", "S"),
    Tile.COIN_BRICK: ("C", "Q"),
    Tile.MUSHROOM_BRICK: ("U", "?"),
    Tile.LIFE_BRICK: ("L", "?"),
    Tile.COIN_BLOCK: ("Q!", "Q"),
    Tile.MUSHROOM_BLOCK: ("?@", "?"),
    Tile.HIDDEN_COIN: ("2", "-"),
    Tile.HIDDEN_LIFE: ("1", "-"),
    Tile.PIPE_TOP_LEFT: ("<t", "<"),
    Tile.PLANT_PIPE: ("T", "<"),
    Tile.PIPE_TOP_RIGHT: (">", ">"),
    Tile.PIPE_LEFT: ("[", "["),
    Tile.PIPE_RIGHT: ("]", "]"),
    Tile.CANNON: ("B*", "B"),
    Tile.CANNON_BASE: ("b", "b"),
    Tile.COIN: ("o", "o"),
    Tile.GOOMBA: ("gE", "E"),
    Tile.GREEN_KOOPA: ("k", "E"),
    Tile.RED_KOOPA: ("r", "E"),
    Tile.SPINY: ("y", "E"),
    Tile.WINGED_GOOMBA: ("G", "E"),
    Tile.WINGED_GREEN_KOOPA: ("K", "E"),
    Tile.WINGED_RED_KOOPA: ("R", "E"),
    Tile.WINGED_SPINY: ("Y", "E"),
}
_TILE_OF = {symbol: tile for tile, (symbols, _) in _SPELLINGS.items() for symbol in symbols}
_DECODE = np.array([_TILE_OF.get(chr(code), 0) for code in range(128)], np.uint8)
_ENCODE_FRAMEWORK = np.array([ord(_SPELLINGS[tile][0][0]) for tile in Tile], np.uint8)
_ENCODE_VGLC = np.array([ord(_SPELLINGS[tile][1]) for tile in Tile], np.uint8)
IS_VGLC = table_of([*_DECODE[_ENCODE_VGLC], Tile.PLANT_PIPE])
_UNKNOWN = re.compile(f"[^{re.escape(''.join(_TILE_OF))}]")

Symbols = NDArray[np.uint8]
"""ASCII codes as (row, column)."""


def parse_level(text: str, name: str = "level", *, source: str | None = None) -> Level:
    """Read either format, or a mix: a symbol means the same in any file. Messages name `source` or `name`."""
    source = source or name
    lines = _rows(text, source)
    symbols = np.array([np.frombuffer(line.text.encode(), np.uint8) for line in lines])
    level = Level(
        _with_plants(_from_framework_symbols(symbols), symbols),
        name,
        _mark("M", lines, source),
        _mark("F", lines, source),
    )
    if level.finish_column <= level.start.column:
        place = lines[level.start.row].place(source, level.start.column)
        raise InputError(
            f"{place}: Mario starts at or past the finish.",
            "Levels run from left to right: put the start (M) to the left of the finish (F).",
        )
    return level


def format_level(level: Level, text_format: Format = Format.VGLC) -> str:
    """The corpus's format has no marks and fewer symbols: each tile takes the nearest one."""
    symbols = _to_vglc_symbols(level.tiles) if text_format == Format.VGLC else _to_framework_symbols(level)
    return "".join(row.tobytes().decode() + "\n" for row in symbols)


def as_vglc(tiles: Tiles) -> Tiles:
    """The tiles that a reader gets back from a file of these in the corpus's format."""
    symbols = _to_vglc_symbols(tiles)
    return _with_plants(_DECODE[symbols], symbols)


def _with_plants(tiles: Tiles, symbols: Symbols) -> Tiles:
    """`E` on either half of `<>` is the pipe's plant. A goomba there is written `g`."""
    is_pipe = (symbols[1:, :-1] == ord("<")) & (symbols[1:, 1:] == ord(">"))
    for half in (np.s_[:-1, :-1], np.s_[:-1, 1:]):
        is_plant = is_pipe & (symbols[half] == ord("E"))
        tiles[half][is_plant] = Tile.EMPTY
        tiles[1:, :-1][is_plant] = Tile.PLANT_PIPE
    return tiles


def _to_vglc_symbols(tiles: Tiles) -> Symbols:
    symbols: Symbols = _ENCODE_VGLC[tiles]
    symbols[:-1][(tiles[1:] == Tile.PLANT_PIPE) & (symbols[:-1] == ord("-"))] = ord("E")
    return symbols


def _from_framework_symbols(symbols: Symbols) -> Tiles:
    """`t`, `T` and `*` stand for any part of a pipe or cannon; their neighbours say which."""
    tiles: Tiles = _DECODE[symbols]
    is_pipe = np.isin(symbols, list(b"tT"))
    is_right = np.zeros_like(is_pipe)
    for column in np.flatnonzero(is_pipe[:, 1:].any(axis=0)):
        is_right[:, column + 1] = is_pipe[:, column + 1] & is_pipe[:, column] & ~is_right[:, column]
    is_body = np.zeros_like(is_pipe)
    is_body[1:] = is_pipe[1:] & IS_PIPE[tiles[:-1]]
    tiles[is_right] = Tile.PIPE_TOP_RIGHT
    tiles[is_body] = np.where(is_right[is_body], Tile.PIPE_RIGHT, Tile.PIPE_LEFT)
    tiles[1:][(symbols[1:] == ord("*")) & (symbols[:-1] == ord("*"))] = Tile.CANNON_BASE
    return tiles


def _to_framework_symbols(level: Level) -> Symbols:
    symbols = _ENCODE_FRAMEWORK[level.tiles]
    symbols[:, 1:][(symbols[:, :-1] == ord("T")) & (symbols[:, 1:] == ord(">"))] = ord("T")
    # A mark takes a whole cell, so it is left out where it would replace something.
    finish = level.finish_mark or _lowest_empty(level, level.finish_column)
    for cell, mark in ((level.start, "M"), (finish, "F")):
        if cell and symbols[cell] == ord("-"):
            symbols[cell] = ord(mark)
    return np.pad(symbols, ((max(FRAMEWORK_ROWS - level.rows, 0), 0), (0, 0)), constant_values=ord("-"))


def _lowest_empty(level: Level, column: int) -> Cell | None:
    rows = np.flatnonzero(level.tiles[:, column] == Tile.EMPTY)
    return Cell(int(rows[-1]), column) if rows.size else None


def _rows(text: str, source: str) -> list[Line]:
    """The lines that are rows of tiles, checked to be a rectangle of known symbols."""
    lines = [
        Line(number, len(line) - len(line.lstrip()), line.strip())
        for number, line in enumerate(re.split(r"\r\n|\r|\n", text), start=1)
        if line.strip()
    ]
    # A tie goes to the lower line, since titles stand at the top.
    widths = Counter(len(line.text) for line in reversed(lines) if " " not in line.text)
    width = max(widths, key=widths.__getitem__, default=0)
    rows = lines[heading_length(lines, width, "".join(_TILE_OF)) :]
    if not rows:
        raise InputError(f"{source} holds no rows of tiles.", "A level has one line of symbols for each row.")
    for line in rows:
        if fault := _fault(line, width, source):
            or_title = "\nIf that line is a title, start it with '# '." * (line is rows[0])
            raise InputError(fault.cause, fault.remedy + or_title)
    check_size(source, len(rows), width)
    return rows


def _fault(line: Line, width: int, source: str) -> InputError | None:
    if unknown := _UNKNOWN.search(line.text):
        symbol = unknown.group()
        remedy = f"The symbols are {' '.join(_TILE_OF)}"
        if symbol.swapcase() in _TILE_OF:
            remedy = (
                f"Letter case matters (B is a cannon and b its base): did you mean {symbol.swapcase()!r}?"
            )
        elif symbol in "\0\ufffd":
            remedy = f"Save the level as plain UTF-8 text. {remedy}"
        return InputError(f"{line.place(source, unknown.start())}: unknown symbol {symbol!r}.", remedy)
    if len(line.text) != width:
        return InputError(
            f"{line.place(source, min(len(line.text), width))}: "
            f"this row has {len(line.text):,} columns and the others have {width:,}.",
            "Make every row the same length; an empty cell is '-'.",
        )
    return None


def _mark(symbol: str, lines: list[Line], source: str) -> Cell | None:
    cells = [
        Cell(row, found.start()) for row, line in enumerate(lines) for found in re.finditer(symbol, line.text)
    ]
    if len(cells) > 1:
        raise InputError(
            f"{lines[cells[1].row].place(source, cells[1].column)}: a second {symbol!r}.",
            "A level has at most one start (M) and one finish (F).",
        )
    return cells[0] if cells else None
