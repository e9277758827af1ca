"""Statistics for few seeds, after Agarwal et al. 2021. Scores come as one array of seeds for each task."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import stats

Scores = NDArray[np.float64]
Draws = list[NDArray[np.int64]]  # for each stratum, the seeds of each resample

ALPHA = 0.05
FEWEST_FOR_INTERVAL = 3
_RESAMPLES = 10_000


class Estimate(NamedTuple):
    """With a 95% interval, unless some task has too few seeds for one."""

    value: float
    low: float | None
    high: float | None


class Comparison(NamedTuple):
    probability: Estimate  # that a seed of the first beats a seed of the second
    p_value: float  # two-sided
    least_p_value: float  # that this many seeds could give


@lru_cache(maxsize=2)
def _draws(sizes: tuple[int, ...]) -> Draws:
    rng = np.random.default_rng(0)
    return [rng.integers(size, size=(_RESAMPLES, size)) for size in sizes]


@lru_cache(maxsize=2)
def _shuffles(sizes: tuple[tuple[int, int], ...]) -> list[NDArray[np.bool_]]:
    """For each task, whether each seed of its two sides falls to the first, as (shuffle, seed)."""
    rng, sides = np.random.default_rng(0), []
    for ours, theirs in sizes:
        order = rng.permuted(np.tile(np.arange(ours + theirs), (4 * _RESAMPLES, 1)), axis=1)
        sides.append(np.zeros(order.shape, np.bool_))
        np.put_along_axis(sides[-1], order[:, :ours], True, axis=1)
    return sides


def _bootstrap(statistic: Callable[[Draws], Scores], strata: Sequence[Scores]) -> Estimate:
    """Seeds are resampled within each stratum. `statistic` gives a value for each resample."""
    sizes = tuple(map(len, strata))
    value = statistic([np.arange(size)[None] for size in sizes]).item()
    if min(sizes) < FEWEST_FOR_INTERVAL:
        return Estimate(value, None, None)
    return Estimate(value, *np.quantile(statistic(_draws(sizes)), [ALPHA / 2, 1 - ALPHA / 2]).tolist())


def interquartile_mean(tasks: Sequence[Scores]) -> Estimate:
    """The mean of the middle half of all runs. Each task weighs the same, however many seeds it has."""
    # As if each task's runs were repeated until it had as many as every other.
    each = math.lcm(*map(len, tasks))
    repeats = np.concatenate([np.full(len(scores), float(each // len(scores))) for scores in tasks])
    quarter = each * len(tasks) // 4
    first, last = float(quarter), float(each * len(tasks) - quarter)

    def middle(draws: Draws) -> Scores:
        runs = np.hstack([scores[drawn] for scores, drawn in zip(tasks, draws, strict=True)])
        order = runs.argsort()
        weights = np.diff(repeats[order].cumsum(axis=1).clip(first, last), prepend=first)
        return np.asarray(np.vecdot(np.take_along_axis(runs, order, axis=1), weights) / (last - first))

    return _bootstrap(middle, tasks)


def _times_drawn(drawn: NDArray[np.int64]) -> Scores:
    """(resample, seed)"""
    places = drawn + np.arange(0, drawn.size, drawn.shape[1])[:, None]
    return np.bincount(places.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(np.float64)


def compare(first: Sequence[Scores], second: Sequence[Scores]) -> Comparison:
    """The chance is a mean over tasks, and a tie counts half. The p-value is of a permutation test in each.

    The bootstrap alone would be sure of itself whenever three seeds happen to beat three others.
    """
    pairs = list(zip(first, second, strict=True))

    def chance_of_beating(draws: Draws) -> Scores:
        chances = []
        for (ours, theirs), mine, other in zip(pairs, draws[::2], draws[1::2], strict=True):
            wins = (1 + np.sign(ours[:, None] - theirs)) / 2
            chances.append(np.vecdot(_times_drawn(mine) @ wins, _times_drawn(other)) / wins.size)
        return np.asarray(np.mean(chances, axis=0))

    probability = _bootstrap(chance_of_beating, [scores for pair in pairs for scores in pair])
    # A shuffle moves no rank, and the chance is Mann and Whitney's U over the number of pairs.
    sizes = tuple((len(ours), len(theirs)) for ours, theirs in pairs)
    shuffled = [
        (sides @ stats.rankdata(np.concatenate(pair)) - n * (n + 1) / 2) / (n * m)
        for pair, (n, m), sides in zip(pairs, sizes, _shuffles(sizes), strict=True)
    ]
    as_extreme = np.abs(np.mean(shuffled, axis=0) - 0.5) >= abs(probability.value - 0.5) - 1e-12
    least = min(1.0, 2 / math.prod(math.comb(n + m, n) for n, m in sizes))
    return Comparison(probability, max(least, float(as_extreme.sum() + 1) / (len(as_extreme) + 1)), least)


def verdicts(comparisons: Sequence[Comparison]) -> list[str]:
    """Holm's correction keeps the chance of any false `better` or `worse` among them under 5%."""
    result, rejecting = [""] * len(comparisons), True
    for rank, index in enumerate(sorted(range(len(comparisons)), key=lambda i: comparisons[i].p_value)):
        comparison, bar = comparisons[index], ALPHA / (len(comparisons) - rank)
        rejecting = rejecting and comparison.p_value <= bar
        if rejecting:
            result[index] = "better" if comparison.probability.value > 0.5 else "worse"
        elif comparison.least_p_value > ALPHA / len(comparisons):
            result[index] = "too few seeds to tell"
        else:
            result[index] = "no clear difference"
    return result
