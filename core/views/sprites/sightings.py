"""Every piece and sprite of a game's first random steps, as one table to count in."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deceiver.agents.sprites.layout import COLOURS
from deceiver.core.views.sprites import cutting, tracking
from deceiver.core.views.sprites.cutting import (
    BAND,
    MOST_RUNS,
    PIECE,
    Colours,
    Screen,
    Table,
    count_touches,
    cut,
    join,
)
from deceiver.core.views.sprites.tracking import SIZES, Tracks, follow

HABITS_SHAPE = COLOURS * SIZES, 256 // BAND


class Opening(NamedTuple):
    """Random play in which each action is held for some steps."""

    screens: Sequence[Screen]  # of each step
    actions: NDArray[np.int64]  # that led to them
    first: NDArray[np.bool_]  # the step is an episode's reset


class Sightings(NamedTuple):
    """A row for each piece."""

    steps: NDArray[np.int64]
    pieces: Table
    owners: NDArray[np.int64]  # the same for the pieces of one sprite in one step
    tracks: Tracks  # of that sprite

    @property
    def bands(self) -> NDArray[np.int64]:
        return self.tracks[:, tracking.Y].astype(np.int64) // BAND

    @property
    def kinds(self) -> NDArray[np.int64]:
        """By the piece's colour and its sprite's size."""
        return np.asarray(tracking.kind_of(self.pieces[:, cutting.COLOUR], self.tracks[:, tracking.AREA]))


def _kin(pieces: list[Table]) -> NDArray[np.bool_]:
    """One of the two mostly touches the other, or both are strange."""
    touches = np.zeros((COLOURS, COLOURS), np.int64)
    for before, some in pairwise(pieces):
        count_touches(some, before, touches)
    strange = touches.diagonal() < 10
    usual = (touches > 0.6 * touches.diagonal()[:, None]) & ~strange[:, None]
    return np.asarray((usual | usual.T | np.outer(strange, strange)) & ~np.eye(COLOURS, dtype=bool))


def sightings(
    opening: Opening, background: Screen, own: Colours, worn: Colours
) -> tuple[Sightings, NDArray[np.bool_]]:
    """And the colours that are kin."""
    runs = np.empty((MOST_RUNS, PIECE + 1), np.int32)
    pieces = [cut(screens, background, own, runs)[0].copy() for screens in opening.screens]
    kin, habits, push = _kin(pieces), np.zeros(HABITS_SHAPE, np.int8), np.zeros(2, np.float32)
    tracks = [np.zeros((0, tracking.COLUMNS), np.float32)]
    for some, first in zip(pieces, opening.first, strict=True):
        tracks.append(follow(join(some, kin, own, worn), tracks[0 if first else -1], kin, habits, push))
    every, steps = np.concatenate(pieces), np.arange(len(pieces)).repeat([len(some) for some in pieces])
    owners = every[:, cutting.WHOLE] + np.cumsum([len(some) for some in tracks])[steps]
    return Sightings(steps, every, owners, np.concatenate(tracks)[owners]), kin
