"""Between clips of sprites and the numbers that a diffusion model draws."""

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.spatial import KDTree

from deceiver.agents.sprites.layout import (
    AGE,
    COLUMNS,
    FINE,
    LEFT,
    OLDEST,
    SLOTS,
    STILL,
    TOP,
    Numbers,
    sprite_parts,
)
from deceiver.core.methods.deceiver.sprites.roles import Roles, looks
from deceiver.core.methods.deceiver.sprites.tracks import (
    NOW,
    PLACE,
    Floats,
    Indices,
    edges,
    places,
    ranks,
    tracks_of,
)
from deceiver.generators.damage import OFFSET, distinct
from deceiver.generators.quality import nearest

_PLACE_WEIGHT = 0.5  # of a pixel between two players, beside a unit of any other number


def _nearest(some: Floats, real: Floats) -> Indices:
    with torch.autocast("cpu", enabled=False):
        return nearest(torch.from_numpy(some).flatten(1), torch.from_numpy(real).flatten(1))


class SpriteCodec:
    """Decoding gives each sprite the nearest look that its role has in `real`, and borrows what has no role.

    The maps and the other sprites are those of one real clip, which is near in all and most of all in its
    player's place. The actions are those of the real player whose track is nearest.
    """

    def __init__(self, roles: Roles, real: Numbers) -> None:
        self._roles, self._real, self.size = roles, real, int(roles.varies.sum())
        self._scores, self._actions = roles.scores(real), sprite_parts(real).action
        self._scenes = self._scene(self._scores, real[:, :, 0])
        taken = roles.of(tracks := tracks_of(real))
        self._looks, self._bounds = [], np.zeros((2, len(roles.keys), 2), np.float32)
        for role in range(len(roles.keys)):
            rows = tracks.rows[taken == role].reshape(-1, COLUMNS)
            if len(rows):
                self._bounds[:, role] = places(rows).min(axis=0), places(rows).max(axis=0)
            rows[:, [AGE, STILL]] = rows[:, PLACE] = 0
            self._looks.append((rows := distinct(rows), KDTree(OFFSET + looks(rows))))
        # Sprites with no role, in the slots after the roles', nearest first.
        left, apart = taken < 0, np.abs(places(tracks.rows[:, NOW]) - places(tracks.players[:, NOW])).sum(1)
        owners, rows = tracks.clips[left], tracks.rows[left] * tracks.present[left, :, None]
        slots = ranks(owners, apart[left])
        self._others = np.zeros((*real.shape[:2], SLOTS - len(roles.keys), COLUMNS), np.int16)
        fit = slots < self._others.shape[2]
        self._others[owners[fit], :, slots[fit]] = rows[fit]

    @staticmethod
    def _scene(scores: Floats, players: Numbers) -> Floats:
        path = _PLACE_WEIGHT * places(players[:, [NOW, -1]])
        return np.concatenate([scores.reshape(len(scores), -1), path.reshape(len(path), -1)], axis=1)

    def encode(self, clips: Numbers) -> Floats:
        return self._roles.scores(clips)[:, self._roles.varies]

    def decode(self, codes: Floats) -> Numbers:
        scores = np.zeros((len(codes), *self._roles.varies.shape), np.float32)
        scores[:, self._roles.varies] = codes
        rows = self._rows(scores)
        lenders = _nearest(self._scene(scores, rows[:, 0]), self._scenes)
        parts = sprite_parts(clips := self._real[lenders])
        parts.sprites[:] = np.concatenate([rows.swapaxes(1, 2), self._others[lenders]], axis=2)
        parts.action[:] = self._actions[_nearest(scores[:, 0], self._scores[:, 0])]
        return clips

    def _rows(self, scores: Floats) -> Numbers:
        """(clip, role, frame, column)"""
        present, place, moves, look, counts = self._roles.parts(scores)
        rows = np.zeros((*present.shape, COLUMNS), np.int16)
        for role, (known, tree) in enumerate(self._looks):
            present[:, role] &= len(known) > 0
            shown = present[:, role] | (role == 0)
            rows[:, role][shown] = known[tree.query(OFFSET + look[:, role][shown])[1]]

        def put(frame: int, wanted: Floats) -> None:
            """Edges lie on whole pixels, so a look decides where within a pixel its middle is."""
            within = rows[:, :, frame, [LEFT, TOP]]
            rows[:, :, frame, PLACE] = np.rint(wanted.clip(*self._bounds) - within / FINE) * FINE + within

        put(NOW, place)
        for frame in range(NOW - 1, -1, -1):
            put(frame, places(rows[:, :, frame + 1]) - moves[:, :, frame])
        for frame in range(NOW + 1, rows.shape[2]):
            put(frame, places(rows[:, :, frame - 1]) + moves[:, :, frame - 1])
        _count(rows, present, counts)
        rows[:, 1:] *= present[:, 1:, :, None]
        return rows


def _count(rows: Numbers, present: NDArray[np.bool_], first: Floats) -> None:
    """Fill in AGE and STILL as the view counts them. A sprite has moved if two opposite edges have."""
    changes = np.diff(edges(rows), axis=2)
    moved = ((changes.min(axis=-1) >= 1) | (changes.max(axis=-1) <= -1)).any(axis=-1)
    age, still = np.moveaxis(np.rint(first).clip(0, OLDEST), -1, 0)
    rows[:, :, 0, AGE], rows[:, :, 0, STILL] = age.clip(1) * present[:, :, 0], still
    for frame in range(1, rows.shape[2]):
        before, now = rows[:, :, frame - 1], rows[:, :, frame]
        now[..., AGE] = (before[..., AGE] + 1).clip(max=OLDEST) * present[:, :, frame]
        rested = (before[..., STILL] + 1).clip(max=OLDEST) * ~moved[:, :, frame - 1]
        now[..., STILL] = np.where(now[..., AGE] > 1, rested, before[..., STILL])
