import numpy as np
import pytest
from scipy import stats

from deceiver.core.reports.statistics import compare, interquartile_mean, verdicts


def test_the_interquartile_mean_drops_a_quarter_at_each_end_over_all_tasks():
    assert interquartile_mean([np.array([-100.0, 1, 2, 3]), np.array([0.0, 4, 5, 100])]).value == 2.5


def test_seeds_are_resampled_within_their_task():
    assert interquartile_mean([np.zeros(4), np.ones(4)]) == (0.5, 0.5, 0.5)


def test_two_seeds_give_no_interval():
    assert interquartile_mean([np.array([1.0, 2])]) == (1.5, None, None)


def test_the_interval_has_the_width_that_theory_gives():
    """For normal scores, the variance of a 25% trimmed mean is 1.195 / n."""
    _, low, high = interquartile_mean([stats.norm.ppf((np.arange(100) + 0.5) / 100)])
    assert high - low == pytest.approx(2 * 1.96 * (1.195 / 100) ** 0.5, rel=0.07)


def test_the_chance_of_beating_counts_ties_half_and_averages_tasks():
    first, second = [np.array([1.0, 2]), np.array([5.0])], [np.array([2.0, 0]), np.array([6.0])]
    assert compare(first, second).probability.value == (2.5 / 4 + 0) / 2


def test_the_p_value_agrees_with_the_exact_rank_test():
    first, second = np.array([3.0, 5, 8, 9, 11]), np.array([1.0, 2, 4, 6, 7])
    exact = stats.mannwhitneyu(first, second, method="exact").pvalue
    assert compare([first], [second]).p_value == pytest.approx(exact, abs=0.01)


def apart(seeds, gap):
    return compare([np.arange(seeds) + gap], [np.arange(float(seeds))])


@pytest.mark.parametrize(
    ("seeds", "gap", "verdict"),
    [
        (3, 100, "too few seeds to tell"),
        (5, 100, "better"),
        (5, -100, "worse"),
        (5, 0.5, "no clear difference"),
    ],
)
def test_verdicts(seeds, gap, verdict):
    assert verdicts([apart(seeds, gap)]) == [verdict]


def test_more_comparisons_need_more_seeds():
    """Four seeds that all beat four others have p = 2/70."""
    assert verdicts([apart(4, 100)]) == ["better"]
    assert verdicts([apart(4, 100), apart(4, 0.5)]) == ["too few seeds to tell"] * 2


def test_a_task_with_more_seeds_weighs_no_more():
    few, many = np.array([0.0, 1, 2, 9]), np.array([3.0, 4, 5, 6])
    assert interquartile_mean([few, many.repeat(5)]).value == pytest.approx((2 + 3 + 4 + 5) / 4)


@pytest.mark.parametrize("seeds", range(1, 12))
def test_the_interquartile_mean_of_one_task_is_scipys(seeds):
    scores = np.random.default_rng(seeds).normal(size=seeds)
    assert interquartile_mean([scores]).value == pytest.approx(stats.trim_mean(scores, 0.25))
