"""A level: its tiles, and the places that follow from them."""

import hashlib
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from deceiver.core.errors import InputError
from deceiver.core.mario.levels.tiles import IS_FLOOR, IS_SOLID, MAX_COLUMNS, MAX_ROWS, Tiles

MIN_ROWS = 2
MIN_COLUMNS = 4


class Cell(NamedTuple):
    row: int
    column: int


class Gap(NamedTuple):
    """Columns `first` to `first + width - 1` are open at the bottom."""

    first: int
    width: int


@dataclass(frozen=True, eq=False)
class Level:
    """`tiles` is never changed: what a game collects or breaks is kept in the game's state."""

    tiles: Tiles
    name: str = "level"
    start_mark: Cell | None = None
    finish_mark: Cell | None = None

    def __post_init__(self) -> None:
        check_size(self.name, *self.tiles.shape)
        if IS_SOLID[self.tiles].all():
            raise InputError(f"{self.name} is solid throughout.", "Leave Mario an empty cell to start in.")

    @property
    def rows(self) -> int:
        return int(self.tiles.shape[0])

    @property
    def columns(self) -> int:
        return int(self.tiles.shape[1])

    @cached_property
    def course(self) -> Tiles:
        """The tiles as the engine reads them: (column, `MAX_ROWS`), so that levels can lie end to end."""
        course = np.zeros((self.columns, MAX_ROWS), np.uint8)
        course[:, : self.rows] = self.tiles.T
        return course

    @cached_property
    def footing(self) -> NDArray[np.bool_]:
        """The cells in which Mario can stand."""
        footing = np.zeros(self.tiles.shape, np.bool_)
        footing[:-1] = IS_FLOOR[self.tiles[1:]] & ~IS_SOLID[self.tiles[:-1]]
        return footing

    @cached_property
    def start(self) -> Cell:
        """The mark, or the lowest footing of the first column that has any. With none, he falls."""
        column, row = divmod(int(np.argmin(IS_SOLID[self.tiles.T])), self.rows)
        return self.start_mark or self._first_footing(0, self.finish_column) or Cell(row, column)

    @property
    def finish_column(self) -> int:
        """Mario finishes when he touches this column, at any height."""
        return self.finish_mark.column if self.finish_mark else self.columns - 1

    @cached_property
    def checkpoint(self) -> Cell | None:
        """The first footing from half way on."""
        return self._first_footing((self.start.column + self.finish_column + 1) // 2, self.finish_column)

    @cached_property
    def gaps(self) -> list[Gap]:
        return find_gaps(self.tiles)

    @cached_property
    def widest_gap(self) -> Gap | None:
        """The first of the widest gaps that lie between start and finish."""
        ahead = [g for g in self.gaps if self.start.column < g.first <= self.finish_column - g.width]
        return max(ahead, key=lambda gap: gap.width, default=None)

    def _first_footing(self, first: int, stop: int) -> Cell | None:
        # Footing in the top quarter is the roof of an underground level, unless there is no other.
        for top in (self.rows // 4, 0):
            for column in first + np.flatnonzero(self.footing[top:, first:stop].any(axis=0)):
                for row in top + np.flatnonzero(self.footing[top:, column])[::-1]:
                    if not self._is_walled_in(int(row), int(column)):
                        return Cell(int(row), int(column))
        return None

    def _is_walled_in(self, row: int, column: int) -> bool:
        """Whether the cell lies in a sealed shaft one tile wide, as some do in real levels' masonry."""
        above = np.flatnonzero(IS_SOLID[self.tiles[:row, column]])
        sides = [column - 1, column + 1] if column else [1]
        return bool(above.size and IS_SOLID[self.tiles[above[-1] + 1 : row + 1, sides]].all())


def packed(levels: Iterable[Level]) -> list[Any]:
    """As a tree that `save_tree` stores."""
    return [[level.tiles, level.name, level.start_mark, level.finish_mark] for level in levels]


def unpacked(rows: list[Any]) -> list[Level]:
    return [Level(tiles, name, *(mark and Cell(*mark) for mark in marks)) for tiles, name, *marks in rows]


def fingerprint(level: Level) -> Hashable:
    """The same for levels that play the same, whatever their names."""
    return level.tiles.shape, level.tiles.tobytes(), level.start, level.finish_column


def digest_of(levels: Iterable[Level]) -> str:
    """Of their fingerprints, and short enough to show."""
    return hashlib.sha256(repr(list(map(fingerprint, levels))).encode()).hexdigest()[:6]


def find_gaps(tiles: Tiles) -> list[Gap]:
    """Each run of columns whose bottom cell is no floor."""
    is_open = np.concatenate(([False], ~IS_FLOOR[tiles[-1]], [False]))
    edges = np.flatnonzero(is_open[1:] != is_open[:-1]).tolist()
    return [Gap(first, stop - first) for first, stop in zip(edges[::2], edges[1::2], strict=True)]


def check_size(name: str, rows: int, columns: int) -> None:
    if not (MIN_ROWS <= rows <= MAX_ROWS and MIN_COLUMNS <= columns <= MAX_COLUMNS):
        raise InputError(
            f"{name} is {rows:,} rows by {columns:,} columns.",
            f"A level has {MIN_ROWS} to {MAX_ROWS} rows and {MIN_COLUMNS} to {MAX_COLUMNS:,} columns.",
        )
