"""Statistics for few seeds, after Agarwal et al. 2021. Scores come as one array of seeds for each task."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import stats

Scores = NDArray[np.float64]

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


def _bootstrap(statistic: Callable[..., Scores], strata: Sequence[Scores]) -> Estimate:
    """Seeds are resampled within each stratum. `statistic` works along the last axis."""
    value = float(statistic(*strata))
    if min(map(len, strata)) < FEWEST_FOR_INTERVAL:
        return Estimate(value, None, None)
    rng = np.random.default_rng(0)
    resampled = statistic(*(rng.choice(scores, (_RESAMPLES, len(scores))) for scores in strata))
    return Estimate(value, *np.quantile(resampled, [ALPHA / 2, 1 - ALPHA / 2]).tolist())


def interquartile_mean(tasks: Sequence[Scores]) -> Estimate:
    """The mean of the middle half of all runs."""
    return _bootstrap(lambda *strata: stats.trim_mean(np.concatenate(strata, axis=-1), 0.25, axis=-1), tasks)


def _chance_of_beating(*strata: Scores) -> Scores:
    """The mean over tasks, whose two sides alternate in `strata`. A tie counts half."""
    chances = []
    for first, second in zip(strata[::2], strata[1::2], strict=True):
        n, m = first.shape[-1], second.shape[-1]
        ranks = stats.rankdata(np.concatenate([first, second], axis=-1), axis=-1)
        chances.append((ranks[..., :n].sum(axis=-1) - n * (n + 1) / 2) / (n * m))
    return np.asarray(np.mean(chances, axis=0))


def compare(first: Sequence[Scores], second: Sequence[Scores]) -> Comparison:
    """The p-value is of a permutation test within each task.

    The bootstrap alone would be sure of itself whenever three seeds happen to beat three others.
    """
    pairs = list(zip(first, second, strict=True))
    probability = _bootstrap(_chance_of_beating, [scores for pair in pairs for scores in pair])
    rng, shuffled = np.random.default_rng(0), []
    for ours, theirs in pairs:
        pooled = rng.permuted(np.tile(np.concatenate([ours, theirs]), (4 * _RESAMPLES, 1)), axis=1)
        shuffled += np.split(pooled, [len(ours)], axis=1)
    as_extreme = np.abs(_chance_of_beating(*shuffled) - 0.5) >= abs(probability.value - 0.5) - 1e-12
    least = min(1.0, 2 / math.prod(math.comb(len(a) + len(b), len(a)) for a, b in pairs))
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
