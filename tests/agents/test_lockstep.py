import numpy as np
import pytest
import torch

from deceiver.agents.dense import DenseQNetwork
from deceiver.agents.lockstep_replay import LockstepReplay


def filled(rows=8, steps=10):
    """Step t pays t. Game 0 goes on, game 1 dies in step 6, and game 2 is cut in step 6."""
    replay = LockstepReplay(rows, 3, 2)
    for t in range(steps):
        states = [[t, game] for game in range(3)]
        replay.add(states, [t % 9] * 3, [t] * 3, np.array([0, t == 6, 0]), np.array([0, 0, t == 6]))
    return replay


@pytest.mark.parametrize(
    ("first", "game", "total", "discount", "following"),
    [
        (6, 0, 6 + 7 / 2 + 8 / 4, 1 / 8, 9),  # round the end of the ring
        (5, 1, 5 + 6 / 2, 0, None),
        (6, 1, 6, 0, None),
        (3, 1, 3 + 4 / 2 + 5 / 4, 1 / 8, 6),
        (4, 2, 4 + 5 / 2, 1 / 4, 6),
    ],
)
def test_returns_stop_at_a_death_and_before_a_cut(first, game, total, discount, following):
    batch = filled().batch(np.array([first]), np.array([game]), n_step=3, gamma=0.5)
    assert (batch.states.tolist(), batch.returns[0], batch.discounts[0]) == ([[first, game]], total, discount)
    assert following is None or batch.next_states.tolist() == [[following, game]]


def test_draws_cover_what_is_whole_and_nothing_else():
    batch = filled().sample(1000, np.random.default_rng(0), n_step=3, gamma=0.5)
    whole = {(t, game) for t in range(2, 7) for game in range(3)} - {(6, 2)}
    assert set(map(tuple, batch.states.tolist())) == whole


def test_the_plain_layers_are_the_network_s_function():
    rng = np.random.default_rng(0)
    network = DenseQNetwork(rng.random(5, np.float32), [7], 3)
    states = rng.integers(-127, 128, (4, 5), np.int8)
    (first, first_bias), (last, last_bias) = network.layers()
    plain = np.maximum(states @ first + first_bias, 0) @ last + last_bias
    assert plain == pytest.approx(network(torch.from_numpy(states)).detach().numpy(), abs=1e-4)
