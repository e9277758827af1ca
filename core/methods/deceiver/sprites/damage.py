"""Tell clips of sprites that hold something which real ones never do."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from deceiver.agents.sprites.layout import COLOURS
from deceiver.core.methods.deceiver.sprites.tracks import (
    PLAYER,
    Indices,
    Tracks,
    edges,
    outlines,
    places,
    tracks_of,
)
from deceiver.generators.damage import APART, Clips, Family, Strangeness

_FAR = 8  # pixels of distance on the screen that count as one pixel of shape or of motion

_SORTS = COLOURS + 1  # the last is the player


def _sorts(tracks: Tracks) -> Indices:
    return np.where(tracks.kinds == PLAYER, COLOURS, tracks.kinds // 2 % COLOURS)


class StrangeSprites(Strangeness):
    """A sprite is compared with real ones of its colour, and the player with real players, in pixels."""

    passing, least_tolerance, most_clips, chunk = 0.992, 1.5, 4000, 1024

    def __init__(self, real: Clips) -> None:
        tracks = tracks_of(real)
        turns = np.abs(np.diff(places(tracks.rows), 2, axis=1)).sum(axis=2)
        whole = tracks.present[:, 2:] & tracks.present[:, :-2]
        sorts = _sorts(tracks)[np.nonzero(whole)[0]]
        usual = np.bincount(sorts, turns[whole], _SORTS) / np.bincount(sorts, minlength=_SORTS).clip(1)
        self._move_units = usual.clip(1)  # so that an erratic paddle does not excuse an erratic ball
        super().__init__(real)

    def _families(self, clips: Clips) -> list[Family]:
        tracks = tracks_of(clips)
        rows, present, player = tracks.rows, tracks.present, tracks.kinds == PLAYER
        sorts = _sorts(tracks)

        def family(where: NDArray[np.bool_], *parts: NDArray[Any]) -> Family:
            track = np.nonzero(where)[0]
            return np.column_stack([APART * sorts[track], *(part[where] for part in parts)]), tracks.clips[
                track
            ]

        path, own, players = places(rows), edges(rows), edges(tracks.players)
        moves = np.diff(path, axis=1) / self._move_units[sorts, None, None]
        lasts = present[:, 1:] & present[:, :-1]
        shared = np.minimum(own[..., 1], players[..., 1]) - np.maximum(own[..., 0], players[..., 0]) + 1
        comes, goes = present[:, 1:] & ~lasts, present[:, :-1] & ~lasts
        counts = np.zeros((*clips.shape[:2], _SORTS), np.int8)
        track, frame = np.nonzero(present)
        np.add.at(counts, (tracks.clips[track], frame, sorts[track]), 1)
        extremes = np.stack([counts.max(axis=1), counts.min(axis=1)], axis=2)
        clip, sort = np.indices(extremes.shape[:2])
        return [
            family(present, outlines(rows), path / _FAR),
            family(lasts[:, 1:] & lasts[:, :-1], moves[:, 1:], moves[:, :-1]),
            family(comes | goes, APART * comes, path[:, 1:] / _FAR),
            family(present & ~player[:, None], shared.min(axis=2).clip(0)),
            (np.column_stack([APART * sort.ravel(), 2 * extremes.reshape(-1, 2)]), clip.ravel()),
        ]
