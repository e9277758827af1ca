"""Between clips of sprites and the numbers that a diffusion model draws."""

import numpy as np
import torch
from numpy.typing import NDArray

from deceiver.agents.sprites.layout import (
    AGE,
    COLUMNS,
    OLDEST,
    SLOTS,
    STILL,
    Numbers,
    sprite_parts,
)
from deceiver.core.methods.deceiver.sprites.looks import Looks, put
from deceiver.core.methods.deceiver.sprites.roles import Roles
from deceiver.core.methods.deceiver.sprites.tracks import (
    NOW,
    Floats,
    Indices,
    edges,
    places,
    ranks,
    tracks_of,
)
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
        self._looks = {role: Looks(tracks.rows[taken == role]) for role in np.unique(taken[taken >= 0])}
        # Sprites with no role, in the slots after the roles', nearest first.
        left, apart = taken < 0, np.abs(places(tracks.rows[:, NOW]) - places(tracks.players[:, NOW])).sum(1)
        owners, rows = tracks.clips[left], tracks.rows[left] * tracks.present[left, :, None]
        slots = ranks(owners, apart[left])
        self._others = np.zeros((*real.shape[:2], SLOTS - len(roles.keys), COLUMNS), np.int16)
        fit = slots < self._others.shape[2]
        self._others[owners[fit], :, slots[fit]] = rows[fit]

    def __deepcopy__(self, memo: object) -> "SpriteCodec":
        """It never changes, so the copies of a model share it."""
        return self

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
        present[:, [role not in self._looks for role in range(present.shape[1])]] = False
        for role, known in self._looks.items():
            shown = present[:, role].any(axis=1) | (role == 0)
            own, steps = known.nearest(look[shown, role]), moves[shown, role]
            put(own[:, NOW], place[shown, role].clip(*known.bounds))
            for frame in range(NOW - 1, -1, -1):
                put(own[:, frame], (places(own[:, frame + 1]) - steps[:, frame]).clip(*known.bounds))
            for frame in range(NOW + 1, own.shape[1]):
                put(own[:, frame], (places(own[:, frame - 1]) + steps[:, frame - 1]).clip(*known.bounds))
            rows[shown, role] = known.at_their_places(own)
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
