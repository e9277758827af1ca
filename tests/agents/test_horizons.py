import numpy as np
import pytest

from deceiver.agents.horizons import Horizons
from deceiver.agents.replay import Replay
from deceiver.agents.settings import AgentSettings


def episode(rewards, *, terminal=False):
    """In a ring that has wrapped. Each frame is its number in the episode."""
    replay = Replay(12, (1,), np.float32)
    for _ in range(9):
        first = newest = replay.begin(0)
    for step, reward in enumerate(rewards, 1):
        newest = replay.add(newest, 0, reward, step, terminal=terminal and step == len(rewards))
    return replay, np.array([first]), Horizons(replay, AgentSettings(n_step=6, gamma=0.5))


@pytest.mark.parametrize(
    ("rewards", "terminal", "steps_a_reward", "expected"),
    [
        ([0, 0, 0, 1, -1, 0, 9], False, 1, (4, 1 / 8, 1 / 16)),
        ([1, -1, -1, 0, 0, 0, 0], False, 1, (2, 1 / 2, 1 / 4)),
        ([0, 0, 0, 1, -1, 0, 9], False, 30, (5, 1 / 16, 1 / 32)),
        ([0, 0, 0, 1, -1, 0, 9], False, 1000, (6, 1 / 16, 1 / 64)),
        ([0, 0, 1], True, 1, (3, 1 / 4, 0)),
        ([0, 0, -1], True, 1, (2, 0, 1 / 4)),
        ([1], False, 1, (1, 1, 1 / 2)),
    ],
)
def test_a_return_ends_where_it_promises_most_but_no_sooner_than_rare_rewards_allow(
    rewards, terminal, steps_a_reward, expected
):
    replay, ids, horizons = episode(rewards, terminal=terminal)
    batch = replay.batch(replay.history(ids), n_step=horizons.choose(ids, steps_a_reward, 1.0), gamma=0.5)
    assert (batch.next_states[0, -1, 0], batch.returns[0], batch.discounts[0]) == expected


def test_a_state_that_the_learner_has_valued_draws_returns_to_it():
    _, ids, horizons = episode([0] * 7)
    assert horizons.choose(ids, 1, 1.0) == 2
    horizons.choose(ids + 5, 1, 1.0)
    horizons.remember(np.float32([[3, 99], [0, 99]]))  # the second sample is a method's
    assert horizons.choose(ids, 1, 1.0) == 5
