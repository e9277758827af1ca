import numpy as np
import pytest

from deceiver.core.runs.curves import Curve, mean_and_spread, smoothed, thinned
from deceiver.core.runs.metrics import Series


def series_of(values):
    series = Series()
    for step, value in enumerate(values):
        series.add(step, step / 2, value)
    return series


def test_thinning_takes_the_mean_of_each_stretch():
    curve = thinned(series_of([0, 2, 10, 20, 5, 5]), points=3)
    assert (curve.x.tolist(), curve.y.tolist()) == ([0.5, 2.5, 4.5], [1, 15, 5])


def test_a_short_series_stays_whole_and_can_grow_afterwards():
    series = series_of([3, 4])
    curve = thinned(series, "time")
    series.add(2, 1, 5)
    assert (curve.x.tolist(), curve.y.tolist()) == ([0, 0.5], [3, 4])


@pytest.mark.parametrize("share", [0.01, 0.1])
def test_smoothing_removes_noise_without_lag(share):
    x = np.arange(321.0)
    curve = smoothed(Curve(x, x + 5 * (-1) ** x), share)
    assert np.allclose(curve.y[100:220], x[100:220], atol=0.1)


def test_mean_and_spread_use_the_curves_that_reach_each_place():
    short, long = Curve(np.array([0.0, 2]), np.array([0.0, 2])), Curve(np.array([0.0, 1, 4]), np.full(3, 3.0))
    x, mean, spread = mean_and_spread([short, long])
    assert (x.tolist(), mean.tolist()) == ([0, 1, 2, 4], [1.5, 2, 2.5, 3])
    assert np.allclose(spread, np.array([3, 2, 1, 0]) / 2**0.5)
