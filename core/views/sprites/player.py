"""Who the player is: the kind of sprite, mostly alone of its kind, that goes along with the actions."""

from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components

from deceiver.core.views.sprites import cutting
from deceiver.core.views.sprites.cutting import BAND, Colours
from deceiver.core.views.sprites.sightings import HABITS_SHAPE, Opening, Sightings
from deceiver.core.views.sprites.tracking import AREA, BOTTOM, DX, DY, LEFT, RIGHT, SLID, TOP, X, Y

Pushes = NDArray[np.float32]  # (action, 2): across and down
Columns = NDArray[Any]
_LAGS = 0, 4  # steps. Some players finish a jump before they obey.
_LEAST_SCORE, _LEAST_EVIDENCE, SURE = 1.2, 2.0, 3.0


class Candidate(NamedTuple):
    score: float
    evidence: float  # that it answers to the actions, in about standard deviations
    colour: int
    rows: NDArray[np.int64]  # of the sightings
    pushes: Pushes


def _named_pushes(names: Sequence[str]) -> list[Pushes]:
    ways = [[("RIGHT" in name) - ("LEFT" in name), ("DOWN" in name) - ("UP" in name)] for name in names]
    pushes = np.array(ways, np.float32)
    # A paddle turns left and right whichever way it slides.
    return [pushes] if pushes[:, 1].any() else [pushes, -pushes[:, ::-1]] if pushes.any() else []


def _evidence(effects: Columns, causes: Columns) -> float:
    """In standard deviations, that the two change together from hold to hold. Both are (hold, column)."""
    agreement = (np.diff(effects, axis=0) * np.diff(causes, axis=0)).sum(axis=1)
    return float(agreement.sum() / np.sqrt((agreement**2).sum() + 1))


def _means(values: Columns, groups: NDArray[np.int64], count: int) -> Columns:
    sums = np.stack([np.bincount(groups, column, count) for column in values.T], axis=1)
    return np.asarray(sums / np.bincount(groups, minlength=count).clip(1)[:, None])


def _foretold(effects: Columns, causes: Columns) -> Columns:
    """Each hold's effects, by a linear fit to the other half of the holds."""
    causes, effects = causes - causes.mean(axis=0), effects - effects.mean(axis=0)
    later = np.arange(len(causes)) >= len(causes) // 2
    fits = [np.linalg.lstsq(causes[half], effects[half])[0] for half in (later, ~later)]
    foretold = np.where(later[:, None], causes @ fits[1], causes @ fits[0])
    return np.asarray(foretold / (foretold.std() + 1e-6))


def _classes(seen: Sightings, fewest: int) -> Iterator[NDArray[np.int64]]:
    """The rows of each kind, split where it never passes from one band to another, as to the score's."""
    kinds, bands, count = seen.kinds, seen.bands, HABITS_SHAPE[1]
    before = (seen.tracks[:, Y] - seen.tracks[:, DY]).astype(np.int64) // BAND
    for kind in np.flatnonzero(np.bincount(kinds) > fewest):
        rows = np.flatnonzero(kinds == kind)
        passes = np.bincount(bands[rows] * count + before[rows], minlength=count**2).reshape(count, count)
        least = 1 + np.minimum.outer(passes.diagonal(), passes.diagonal()) / 100
        regions = connected_components(passes + passes.T > least, directed=False)[1][bands[rows]]
        yield from (rows[regions == region] for region in np.flatnonzero(np.bincount(regions) > fewest))


def _motion(went: Columns, taken: NDArray[np.int64], named: list[Pushes], count: int) -> tuple[float, Pushes]:
    """The evidence that the ways that it `went` obey the actions `taken`, and the pushes that do best."""
    if named:
        return max(((_evidence(went, pushes[taken]), pushes) for pushes in named), key=itemgetter(0))
    pushes = _means(went - went.mean(axis=0), taken, count)
    return _evidence(went, _foretold(went, np.eye(count)[taken])), pushes / (np.abs(pushes).max() + 1e-6)


def _candidates(opening: Opening, seen: Sightings, names: Sequence[str]) -> Iterator[Candidate]:
    tracks, named = seen.tracks, _named_pushes(names)
    moved = np.sign(tracks[:, [DX, DY]].round()) * tracks[:, SLID, None]
    poses = tracks[:, [LEFT, RIGHT, TOP, BOTTOM]] - tracks[:, [X, X, Y, Y]]
    begins = np.diff(opening.actions, prepend=-1) != 0
    holds, actions = begins.cumsum() - 1, opening.actions[begins]
    causes = np.c_[named[0], ["FIRE" in name for name in names]] if named else np.eye(len(names))

    def by_hold(values: Columns, rows: NDArray[np.int64], lag: int = 0) -> tuple[Columns, NDArray[np.int64]]:
        among, groups = np.unique(holds[(seen.steps[rows] - lag).clip(0)], return_inverse=True)
        return _means(values[rows], groups, len(among)), actions[among]

    for rows in _classes(seen, len(holds) // 20):
        ways = (_motion(*by_hold(moved, rows, lag), named, len(names)) for lag in _LAGS)
        obeying, pushes = max(ways, key=itemgetter(0))
        # A player that stays in one place changes its pose. Scenery that scrolls goes against the actions.
        pose, taken = by_hold(poses, rows)
        pose = np.tanh((pose - pose.mean(axis=0)) / (pose.std(axis=0) + 0.2))
        effects = [pose, by_hold(moved, rows)[0]][: 1 + (obeying > 0)]
        evidence = (
            obeying + max(0, *(_evidence(each, _foretold(each, causes[taken])) for each in effects)) / 2
        )
        sprites = np.bincount(seen.steps[rows][np.unique(seen.owners[rows], return_index=True)[1]])
        alone, area = (sprites == 1).sum() / len(holds), np.median(tracks[rows, AREA])
        own = (seen.pieces[rows, cutting.AREA] / tracks[rows, AREA]).mean()  # of the colours of one sprite
        score = (evidence + 2 * alone) * (0.5 + alone / 2) * (0.7 + 0.3 * own) * min(1, 0.1 + area / 20)
        # What stays in its place does little harm as the player, and what roams does much.
        if evidence > _LEAST_EVIDENCE or tracks[rows, SLID].mean() < 0.3:
            colour = int(seen.pieces[rows[0], cutting.COLOUR])
            yield Candidate(score, evidence, colour, rows, np.ascontiguousarray(pushes, np.float32))


def find_looks(opening: Opening, seen: Sightings, names: Sequence[str], among: Colours) -> list[Candidate]:
    """The best candidate, and sure ones that are seen only in its absence, as in another room."""
    looks, present = list[Candidate](), np.zeros(len(opening.actions), np.bool_)
    for candidate in sorted(_candidates(opening, seen, names), key=lambda candidate: -candidate.score):
        steps = seen.steps[candidate.rows]
        good = candidate.evidence > 2 * SURE if looks else candidate.score > _LEAST_SCORE
        if good and among[candidate.colour] and present[steps].mean() < 0.3:
            looks.append(candidate)
            present[steps] = True
    return looks
