"""A clip of sprites as a fixed list of numbers, in which each of a game's usual sprites has its place."""

import numpy as np
from numpy.typing import NDArray

from deceiver.agents.sprites.layout import AGE, COLOUR, STILL, Numbers
from deceiver.core.methods.deceiver.sprites.tracks import (
    NOW,
    PLAYER,
    Floats,
    Indices,
    Tracks,
    outlines,
    places,
    ranks,
    tracks_of,
)

_MOST_ROLES, _LEAST_SHARE = 10, 0.05  # of the clips, for a role to be kept
_RANKS = 1024  # more than a clip has tracks
_NEAR = 32  # pixels from the player, at which a sprite counts half as much
_WIDEST_MOVE = 3  # pixels: the most that a unit stands for, so that one pixel is not lost in the noise
_FURTHEST = 8  # units from the mean
_LOOK = 6


def looks(rows: Numbers) -> Floats:
    return np.concatenate([outlines(rows), rows[..., [COLOUR]] / np.float32(4)], axis=-1)


class Roles:
    """A role is the player, or the nearest sprite of a kind, or the second nearest, and so on.

    Its numbers are its presence in each frame, its place in frame 3, its moves, its looks, and the roots of
    its AGE and STILL when first seen. A place is from the player's, along an axis where that varies less.
    """

    def __init__(self, real: Numbers) -> None:
        tracks, self.frames = tracks_of(real), real.shape[1]
        keys, distances = self._keys(tracks)
        known, which, counts = np.unique(keys, return_inverse=True, return_counts=True)
        order = np.argsort(-np.bincount(which, 1 / (1 + distances / _NEAR)), kind="stable")
        self.keys = np.sort(known[order[counts[order] >= _LEAST_SHARE * len(real)][:_MOST_ROLES]])
        roles = self.of(tracks)
        members = [roles == role for role in range(len(self.keys))]
        own, players = places(tracks.rows[:, NOW]), places(tracks.players[:, NOW])
        self.relative = np.array([(own - players)[each].std(0) < own[each].std(0) for each in members])
        self.relative[0] = False
        numbers = self._numbers(tracks, roles)
        self._mean = np.array([numbers[each].mean(axis=0) for each in members])
        spread = np.array([numbers[each].std(axis=0) for each in members])
        self._unit, self.varies = spread.clip(1), spread > 1e-3
        presence, _, moves, _, _ = self._split(self._unit)
        presence[:], moves[:] = 0.5, moves.clip(max=_WIDEST_MOVE)
        self._mean[:, : self.frames], self.varies[:, : self.frames] = 0.5, True

    @staticmethod
    def _keys(tracks: Tracks) -> tuple[Indices, Floats]:
        distances = np.linalg.norm(places(tracks.rows[:, NOW]) - places(tracks.players[:, NOW]), axis=1)
        kinds = (tracks.kinds - PLAYER) % _RANKS
        return kinds * _RANKS + ranks(tracks.clips * _RANKS + kinds, distances), distances

    def of(self, tracks: Tracks) -> Indices:
        """Each track's role, of which the player's is 0, or -1."""
        matches = self._keys(tracks)[0][:, None] == self.keys
        return np.where(matches.any(axis=1), matches.argmax(axis=1), -1)

    def _numbers(self, tracks: Tracks, roles: Indices) -> Floats:
        path = places(tracks.rows)
        parts = (
            tracks.present,
            path[:, NOW] - self.relative[roles] * places(tracks.players[:, NOW]),
            np.diff(path, axis=1),
            looks(tracks.rows),
            np.sqrt(tracks.rows[:, 0, [AGE, STILL]].clip(0)),
        )
        return np.concatenate([part.reshape(len(path), -1) for part in parts], axis=1, dtype=np.float32)

    def _split(self, numbers: Floats) -> list[Floats]:
        return np.split(numbers, np.cumsum([self.frames, 2, 2 * self.frames - 2, _LOOK * self.frames]), -1)

    def scores(self, clips: Numbers) -> Floats:
        """(clip, role, number), each from its mean and in its unit. Sprites with no role are left out."""
        roles = self.of(tracks := tracks_of(clips))
        scores = np.zeros((len(clips), *self._mean.shape), np.float32)
        scores[..., : self.frames] = -1
        own = (self._numbers(tracks, roles) - self._mean[roles]) / self._unit[roles]
        scores[tracks.clips[roles >= 0], roles[roles >= 0]] = own[roles >= 0].clip(-_FURTHEST, _FURTHEST)
        return scores

    def parts(self, scores: Floats) -> tuple[NDArray[np.bool_], Floats, Floats, Floats, Floats]:
        """By (clip, role): presence, the place on the screen, moves, looks, and the first AGE and STILL."""
        presence, place, moves, look, counts = self._split(scores * self._unit + self._mean)
        by_frame = (part.reshape(*scores.shape[:2], -1, size) for part, size in ((moves, 2), (look, _LOOK)))
        moves, look = by_frame
        return presence > 0.5, place + self.relative * place[:, :1], moves, look, counts.clip(0) ** 2
