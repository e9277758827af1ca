"""Metrics as curves to draw: thinned to a few hundred points, smoothed, and averaged over seeds."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from deceiver.core.runs.metrics import Series

Floats = NDArray[np.float64]
Axis = Literal["steps", "time"]

POINTS = 320
_LARGEST = 1e150  # so that squares and differences stay finite


class Curve(NamedTuple):
    x: Floats
    y: Floats
    spread: Floats | None = None  # a standard deviation on each side of `y`


def thinned(series: Series, axis: Axis = "steps", points: int = POINTS) -> Curve:
    """The means over `points` equal stretches of the axis. A series no longer than that stays whole."""
    x = np.frombuffer(series.steps if axis == "steps" else series.seconds)
    y = np.frombuffer(series.values)
    if len(x) > points:
        with np.errstate(all="ignore"):
            edges = np.linspace(x[0], x[-1], points, endpoint=False)
            starts = np.unique(np.minimum(np.searchsorted(x, edges), len(x) - 1))
            counts = np.diff(starts, append=len(x))
            x, y = (x[starts] + x[starts + counts - 1]) / 2, np.add.reduceat(y, starts) / counts
    # Indexing copies, which matters: a series cannot grow while an array looks into it.
    drawable = (np.abs(x) < _LARGEST) & (np.abs(y) < _LARGEST)
    return Curve(x[drawable], y[drawable])


def smoothed(curve: Curve, share: float) -> Curve:
    """A Gaussian mean whose deviation is `share` of the curve's length, so it neither lags nor shortens."""
    if share <= 0 or len(curve.x) < 3 or not np.ptp(curve.x):
        return curve
    cells = np.rint((curve.x - curve.x.min()) / np.ptp(curve.x) * POINTS).astype(int)
    reach = min(round(3 * share * POINTS), POINTS // 2)
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / (share * POINTS)) ** 2)
    sums, counts = (np.convolve(np.bincount(cells, w), kernel, "same")[cells] for w in (curve.y, None))
    return Curve(curve.x, sums / counts)


def mean_and_spread(curves: Sequence[Curve], points: int = POINTS) -> Curve:
    """At each place, over the curves that reach it. Where only one does, the spread is 0."""
    curves = [curve for curve in curves if len(curve.x)]
    if len(curves) < 2:
        return curves[0] if curves else Curve(np.empty(0), np.empty(0))
    x = np.unique(np.concatenate([curve.x for curve in curves]))
    x = x[np.unique(np.linspace(0, len(x) - 1, points).round().astype(int))]
    values = np.array([np.interp(x, curve.x, curve.y, left=np.nan, right=np.nan) for curve in curves])
    counts = np.isfinite(values).sum(axis=0)
    x, values, counts = x[counts > 0], values[:, counts > 0], counts[counts > 0]
    mean = np.nansum(values, axis=0) / counts
    return Curve(x, mean, np.sqrt(np.nansum((values - mean) ** 2, axis=0) / np.maximum(counts - 1, 1)))
