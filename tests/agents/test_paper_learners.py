"""Each update rule against an example whose arithmetic is in the comments."""

from collections import Counter
from random import Random

import numpy as np
import pytest

from deceiver.agents.exploration import Explorer
from deceiver.agents.linear import LinearLearner
from deceiver.agents.tabular import UNKNOWN, ExactQ, StateIndex


def test_exact_q_backs_up_the_best_next_value():
    learner = ExactQ(2, 2, learning_rate=0.5, discount=0.9)
    learner.learn(2, 1, 10, None)  # 0.5 × 10
    learner.learn(1, 0, 1, (2, 0))  # 0.5 × (1 + 0.9 × 5) = 2.75
    learner.learn(1, 0, 1, (2, 0))  # 2.75 + 0.5 × (5.5 − 2.75)
    learner.learn(UNKNOWN, 0, 7, None)
    assert learner.weights.tolist() == [[0, 0], [4.125, 0], [0, 5]]


@pytest.mark.parametrize(
    ("on_policy", "second", "expected"),
    [
        # δ = 1 + 0.5 × 4 − 2 = 1, then δ = 8 − 4 = 4 with the trace (0.25, 1).
        (False, 1, [3.0, 6.0]),
        # The same first δ. The trace is cut, then δ = 8 − 2.5 with the trace (1, 0).
        (False, 0, [5.25, 4.0]),
        # δ = 1 + 0.5 × 2 − 2 = 0, then δ = 8 − 2 with the trace (1.25, 0).
        (True, 0, [5.75, 4.0]),
    ],
)
def test_linear_updates_with_traces(on_policy, second, expected):
    learner = LinearLearner(2, learning_rate=0.5, discount=0.5, trace_decay=0.5, on_policy=on_policy)
    learner.weights[:], state = (2, 4), np.eye(2)
    learner.learn(state, 0, 1, (state, second))
    learner.learn(state, second, 8, None)
    assert learner.weights.tolist() == expected


def test_a_full_index_keeps_what_it_has():
    index = StateIndex(2)
    assert [index.row(state, add=True) for state in (b"a", b"b", b"c", b"a")] == [1, 2, UNKNOWN, 1]


def test_the_bonus_falls_with_visits_and_random_moves_follow_the_prior():
    explorer, rng = Explorer(1, (1, 9), 10), Random(0)
    for _ in range(4):
        explorer.count(1, 0)
    assert explorer.with_bonus(1, [3, 0]) == [5, 10]
    assert explorer.choose([1, 0], 0, rng) == 0
    assert 850 < Counter(explorer.choose([1, 0], 1, rng) for _ in range(1000))[1] < 950
