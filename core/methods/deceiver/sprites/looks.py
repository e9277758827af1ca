"""The looks that one role has in real clips. Extents that are drawn apart make shapes that no game has."""

import numpy as np
from scipy.spatial import KDTree

from deceiver.agents.sprites.layout import AGE, COLUMNS, FINE, LEFT, STILL, TOP, Numbers
from deceiver.core.methods.deceiver.sprites.roles import looks
from deceiver.core.methods.deceiver.sprites.tracks import PLACE, Floats, places
from deceiver.generators.damage import OFFSET, distinct

_TIED = 0.7  # of the unusual looks recur at their place, if the place decides the look
_REACH = 2  # pixels


def _rows(tracks: Numbers, *, placed: bool) -> Numbers:
    rows = tracks.reshape(-1, COLUMNS).copy()
    rows[:, [AGE, STILL]] = 0
    rows[:, PLACE] *= placed
    return rows


def put(rows: Numbers, wanted: Floats) -> None:
    """Edges lie on whole pixels, so a look decides where within a pixel its middle is."""
    within = rows[..., [LEFT, TOP]]
    rows[..., PLACE] = np.rint(wanted - within / FINE) * FINE + within


class Looks:
    """Of `tracks`, which are (track, frame, column), and at least one."""

    def __init__(self, tracks: Numbers) -> None:
        shapes = _rows(tracks, placed=False)
        self._known = distinct(shapes)
        self._by_look = KDTree(OFFSET + looks(self._known))
        which = self._by_look.query(OFFSET + looks(shapes))[1].reshape(tracks.shape[:2])
        self._usual = self._known[commonest := np.bincount(which.ravel()).argmax()]
        self.bounds = places(tracks).min(axis=(0, 1)), places(tracks).max(axis=(0, 1))
        usual = places(tracks[which == commonest])
        self._usual_bounds = usual.min(axis=0), usual.max(axis=0)
        # Half of the tracks tell whether the place decides the look, as when a paddle slides behind a wall.
        half, unusual = distinct(_rows(tracks[::2], placed=True)), tracks[1::2][which[1::2] != commonest]
        there = half[KDTree(OFFSET + places(half)).query(OFFSET + places(unusual))[1]]
        in_a_lane = places(tracks).std(axis=(0, 1)).min() < 1  # elsewhere the real places are too sparse
        self._tied = in_a_lane and (looks(there) == looks(unusual)).all(axis=1).sum() > _TIED * len(unusual)
        self._placed = distinct(_rows(tracks, placed=True))
        self._by_place = KDTree(OFFSET + places(self._placed))

    def nearest(self, wanted: Floats) -> Numbers:
        return np.asarray(self._known[self._by_look.query(OFFSET + wanted)[1]])

    def at_their_places(self, rows: Numbers) -> Numbers:
        """Where the place decides the look, an unusual one stands exactly where a real sprite had it."""
        if not self._tied:
            return rows
        distances, found = self._by_place.query(OFFSET + places(rows))
        usual = np.broadcast_to(self._usual, rows.shape).copy()
        put(usual, places(rows).clip(*self._usual_bounds))
        seen = (distances <= _REACH) & (looks(self._placed[found]) != looks(self._usual)).any(axis=-1)
        return np.where(seen[..., None], self._placed[found], usual)
