"""Clips of sprites as tracks: one sprite's rows in all the frames of one clip."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deceiver.agents.replay import STACK
from deceiver.agents.sprites.layout import AGE, AREA, BOTTOM, COLOUR, FINE, LEFT, SLOTS, Numbers, X, Y

Floats = NDArray[np.float32]
Indices = NDArray[np.int64]

NOW = STACK - 1  # the frame in which the action is taken
PLACE, EXTENTS = slice(X, Y + 1), slice(LEFT, BOTTOM + 1)
PLAYER = -1  # its kind
_SMALL = 12  # pixels, as of a ball or a shot


class Tracks(NamedTuple):
    """In the order of their clips. Each clip's first is its player."""

    rows: Numbers  # (track, frame, column). A sprite's first and last rows stand for when it is not there.
    present: NDArray[np.bool_]  # (track, frame)
    clips: Indices
    kinds: Indices  # by colour, and whether it is small

    @property
    def players(self) -> Numbers:
        """For each track, the rows of its clip's player."""
        return np.asarray(self.rows[self.kinds == PLAYER][self.clips])


def tracks_of(clips: Numbers) -> Tracks:
    slots, frames = np.asarray(clips[:, :, :SLOTS]).swapaxes(1, 2), np.arange(clips.shape[1])
    held = slots[..., AGE] > 0
    held[:, 0] = True
    # An episode's first frame repeats, with all its sprites new.
    replaced = (slots[:, :, 1:, AGE] == 1) & (slots[:, :, 1:, PLACE] != slots[:, :, :-1, PLACE]).any(axis=3)
    replaced[:, 0] = False
    goes_on = np.pad(held[..., 1:] & held[..., :-1] & ~replaced, ((0, 0), (0, 0), (1, 1)))
    clip, slot, first = np.nonzero(held & ~goes_on[..., :-1])
    last = np.nonzero(held & ~goes_on[..., 1:])[2]
    nearest = frames.clip(first[:, None], last[:, None])
    rows = slots[clip[:, None], slot[:, None], nearest]
    kinds = 2 * rows[:, NOW, COLOUR].astype(np.int64) + (rows[..., AREA].max(axis=1) <= _SMALL)
    return Tracks(rows, (nearest == frames) & (rows[..., AGE] > 0), clip, np.where(slot, kinds, PLAYER))


def ranks(groups: Indices, by: NDArray[np.generic]) -> Indices:
    """Each one's place in its group, from 0."""
    order, found = np.lexsort((by, groups)), np.empty(len(groups), np.int64)
    found[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return found


def places(rows: Numbers) -> Floats:
    """(..., 2), in pixels."""
    return rows[..., PLACE].astype(np.float32) / np.float32(FINE)


def outlines(rows: Numbers) -> Floats:
    """(..., 5), in pixels: the four extents, and the side of a square of the same area."""
    side = np.sqrt(rows[..., [AREA]].clip(0), dtype=np.float32)
    return np.concatenate([rows[..., EXTENTS] / np.float32(FINE), side], axis=-1)


def edges(rows: Numbers) -> Floats:
    """(..., axis, 2), in pixels: the first and last column, and the first and last row."""
    extents = rows[..., EXTENTS].reshape(*rows.shape[:-1], 2, 2) * np.array([-1, 1], np.float32) / FINE
    return np.asarray(places(rows)[..., None] + extents)
