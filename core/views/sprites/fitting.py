"""Learn a game's background, which colours go together, what moves where, and how the player looks."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import distance_transform_edt

from deceiver.agents.sprites.layout import COLOURS
from deceiver.core.views.sprites import cutting, tracking
from deceiver.core.views.sprites.cutting import Screen
from deceiver.core.views.sprites.player import Candidate, find_looks
from deceiver.core.views.sprites.scene import Scene
from deceiver.core.views.sprites.sightings import HABITS_SHAPE, Opening, Sightings, sightings
from deceiver.core.views.sprites.tracking import COLOUR, MOVER, MOVES, OWN, READOUT, RESTS, SLID, Tracks

_COUNTED_SCREENS = 500
_RESTLESS = 0.025  # changes from one of those screens to the next


def _filled(screen: Screen, holes: NDArray[np.bool_]) -> Screen:
    """Each of `holes` takes the colour of the nearest other pixel in its row."""
    return np.asarray(screen[tuple(distance_transform_edt(holes, (1000, 1), False, True))])


def _background(opening: Opening) -> Screen:
    """Each pixel's commonest colour, but for small things that come and go: sprites where they often rest."""
    every = 1 + len(opening.actions) // _COUNTED_SCREENS
    screens = np.stack([opening.screens[step][-1] for step in range(0, len(opening.actions), every)])
    counts, starts = np.zeros((screens[0].size, COLOURS), np.uint16), np.arange(screens[0].size) * COLOURS
    for screen in screens:
        counts.ravel()[starts + screen.ravel()] += 1
    usual = counts.argmax(axis=1).astype(np.uint8).reshape(screens[0].shape)
    parts, small = np.zeros(usual.shape, np.int64), np.zeros(usual.shape, np.bool_)
    for colour in np.unique(usual):
        _, labels, boxes, _ = cv2.connectedComponentsWithStats((usual == colour).view(np.uint8))
        parts += (labels > 0) * (labels + parts.max())
        small |= (labels > 0) & ((boxes[:, 2] <= 32) & (boxes[:, 3] <= 48))[labels]
    # A sprite that leaves shows the ground, where one that passes over scenery shows its own colours.
    changes = np.diff(screens == _filled(usual, small), axis=0).sum(axis=0) / len(screens) * small
    restless = np.bincount(parts.ravel(), changes.ravel() - _RESTLESS) > 0
    return _filled(usual, restless[parts] & (changes > 0))


def _habits(seen: Sightings, visits: NDArray[np.bool_]) -> NDArray[np.int8]:
    cells = np.ravel_multi_index((seen.kinds, seen.bands), HABITS_SHAPE)
    slid = np.bincount(cells, seen.tracks[:, SLID] * seen.tracks[:, MOVER], np.prod(HABITS_SHAPE))
    counts = np.bincount(cells, minlength=len(slid))
    habits = np.where(slid > 1 + counts / 16, MOVES, RESTS * (counts > 100)).reshape(HABITS_SHAPE)
    lively = slid.reshape(HABITS_SHAPE).sum(axis=0) > 1 + counts.reshape(HABITS_SHAPE).sum(axis=0) / 50
    habits[:, (habits == RESTS).any(axis=0) & ~lively & ~visits] = READOUT
    return habits.astype(np.int8)


def _usual(look: Candidate, seen: Sightings) -> Tracks:
    rows = look.rows
    rows = rows[seen.tracks[rows, SLID] > 0] if seen.tracks[rows, SLID].mean() > 0.05 else rows
    usual, areas = np.median(seen.tracks[rows], axis=0), seen.pieces[rows, cutting.AREA]
    usual[[COLOUR, OWN]] = look.colour, np.median((own := np.bincount(seen.owners[rows], areas))[own > 0])
    return usual


def _worn(looks: list[Candidate], seen: Sightings) -> NDArray[np.bool_]:
    worn = np.zeros(COLOURS, np.bool_)
    for look in looks:
        colours = seen.pieces[np.isin(seen.owners, seen.owners[look.rows]), cutting.COLOUR]
        worn |= np.bincount(colours, minlength=COLOURS) > 0.6 * len(np.unique(seen.owners[look.rows]))
    return worn


def _visits(looks: list[Candidate], seen: Sightings) -> NDArray[np.bool_]:
    bands = [band for look in looks for band in np.unique(seen.bands[look.rows])]
    return np.convolve(np.isin(np.arange(HABITS_SHAPE[1]), bands), np.ones(3), "same") > 0


def fit_scene(
    opening: Opening, names: Sequence[str], palette: NDArray[np.uint8], size: tuple[int, ...]
) -> Scene:
    background, own = _background(opening), np.zeros(COLOURS, np.bool_)
    looks = find_looks(opening, seen := sightings(opening, background, own, own)[0], names, ~own)
    # The player's colours change how a screen is cut, so the rest is learnt from a second look.
    own[[look.colour for look in looks]], worn = True, _worn(looks, seen)
    seen, kin = sightings(opening, background, own, worn)
    looks = find_looks(opening, seen, names, own)
    pushes = looks[0].pushes if looks else np.zeros((len(names), 2), np.float32)
    usual = np.array([_usual(look, seen) for look in looks], np.float32).reshape(-1, tracking.COLUMNS)
    visits = _visits(looks, seen)
    player = usual, worn, visits, looks[0].evidence if looks else 0.0
    return Scene(palette, background, kin, _habits(seen, visits), pushes, *player, np.array(size))
