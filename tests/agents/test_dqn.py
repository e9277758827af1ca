import copy

import numpy as np
import pytest
import torch
from msgspec.structs import replace
from torch import nn

from deceiver.agents.dqn import DQN, learning_rate_at
from deceiver.agents.learner import Policy, Task, epsilon_at
from deceiver.agents.networks import QNetwork
from deceiver.agents.replay import Batch
from deceiver.agents.settings import AgentSettings
from deceiver.core.compute import seeded
from deceiver.core.methods.config import run_config

PAPER = run_config({"preset": "paper"}).agent
CPU = torch.device("cpu")
needs_cuda = [pytest.mark.cuda, pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")]


def random_batch(seed, size=8):
    rng = np.random.default_rng(seed)
    states, next_states = rng.integers(256, size=(2, size, 4, 84, 84), dtype=np.uint8)
    returns, discounts = rng.choice([-1, 1], size), rng.choice([0, 0.99], size)
    return Batch(states, rng.integers(6, size=size), returns.astype("f"), discounts.astype("f"), next_states)


def plain_table_a2(tuned):
    plain = nn.Sequential(
        *(
            nn.Conv2d(4, 32, 8, 4),
            nn.ReLU(),
            nn.Conv2d(32, 64, 4, 2),
            nn.ReLU(),
            nn.Conv2d(64, 64, 3),
            nn.ReLU(),
        ),
        *(nn.Flatten(), nn.Linear(3136, 512), nn.ReLU(), nn.Linear(512, 6)),
    )
    for weights, source in zip(plain.parameters(), in_plain_order(tuned), strict=True):
        weights.data = source.data.cpu().contiguous().clone()
    return plain


def in_plain_order(tuned):
    for layer in tuned.convolutions.layers:
        yield from (layer.kernel(layer.weight), layer.bias)
    dense, *others = tuned.head.parameters()
    yield from (dense.view(512, 49, 64).transpose(1, 2).flatten(1), *others)  # it flattens by (y, x, channel)


@pytest.mark.parametrize(
    ("device", "bfloat16", "tolerance"),
    [("cpu", False, 1e-3), ("cpu", True, 0.2), pytest.param("cuda", False, 0.05, marks=needs_cuda)],
)
def test_the_tuned_update_matches_a_plain_float32_one(device, bfloat16, tolerance):
    dqn = seeded(0, lambda: DQN(Task(6, PAPER, device=torch.device(device), bfloat16=bfloat16)))
    plain = plain_table_a2(dqn.network)
    start, optimizer = copy.deepcopy(plain), torch.optim.Adam(plain.parameters(), 1e-4, eps=1e-7)
    for seed in range(2):
        states, actions, returns, discounts, next_states = map(torch.tensor, random_batch(seed))
        targets = returns + discounts * start(next_states / 255).max(dim=1).values.detach()
        loss = (plain(states / 255)[range(8), actions] - targets).square().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        assert dqn.update(random_batch(seed), 0)[0] == pytest.approx(loss.item(), rel=tolerance / 10)
    for ours, theirs, first in zip(
        in_plain_order(dqn.network), plain.parameters(), start.parameters(), strict=True
    ):
        assert (ours.cpu() - theirs).norm() < 2 * tolerance * (theirs - first).norm()


class Table(nn.Module):
    def __init__(self, values):
        super().__init__()
        self.values = nn.Parameter(torch.tensor(values))

    def forward(self, states):
        return self.values[states]


@pytest.mark.parametrize(
    ("changes", "error"),
    [
        ({}, 1 + 0.5 * 8 - 2),
        ({"double": True}, 1 + 0.5 * 4 - 2),
        ({"action_gap": 0.5}, 1 + 0.5 * 8 - 0.5 * (5 - 2) - 2),
    ],
)
def test_td_errors_worked_out_on_a_table(changes, error):
    dqn = DQN(Task(2, replace(PAPER, **changes)), Table([[2.0, 5.0], [1.0, 0.0]]))
    dqn.target_network.values[1] = torch.tensor([4.0, 8.0])
    batch = Batch(np.array([0]), np.array([0]), np.float32([1]), np.float32([0.5]), np.array([1]))
    loss, errors, values = dqn.update(batch, 0)
    assert (loss, errors[0], values[0]) == (error**2, error, 2)


def test_a_duelling_head_adds_centred_advantages_to_the_value():
    network = QNetwork(AgentSettings(duelling=True), 3)
    network.head[-1].weight.data.zero_()
    network.head[-1].bias.data = torch.tensor([10.0, 1.0, 2.0, 6.0])
    assert network(torch.zeros(1, 4, 84, 84, dtype=torch.uint8)).tolist() == [[8, 9, 13]]


def test_the_compact_network_sees_only_what_differs_from_the_background():
    network = QNetwork(AgentSettings(), 3)
    dark = torch.from_numpy(random_batch(0).states // 2)
    expected = network(dark)
    network.background += 100
    assert torch.equal(network(dark + 100), expected)
    assert not torch.equal(network(dark), expected)


@pytest.mark.filterwarnings("error")
def test_a_policy_takes_any_view_of_states():
    policy, states = Policy(QNetwork(AgentSettings(), 3), 3, CPU), random_batch(0).states
    states[:, :, 20:] = 0
    expected = policy.values(states)
    states.flags.writeable = False
    assert policy.values(states[::-1]) == pytest.approx(expected[::-1], abs=1e-5)
    assert policy.values(states[:0]).shape == (0, 3)


@pytest.mark.parametrize("seed", range(3))
def test_a_small_sprite_reaches_the_last_convolution_of_the_paper_s_new_network(seed):
    """From torch's own first weights under 0.1 arrives, and on Pong all those units then die."""
    network, states = (
        seeded(seed, lambda: QNetwork(PAPER, 6)),
        torch.full((2, 4, 84, 84), 87, dtype=torch.uint8),
    )
    states[1, :, 40:42, 40:42] = 236
    plain, with_ball = network.convolutions(states, network.background)
    assert (with_ball - plain).norm() > 0.5


def test_schedules():
    settings = AgentSettings(
        warmup_steps=100, epsilon_steps=200, epsilon_final=0.2, learning_rate=1.0, cooldown_share=0.5
    )
    assert [epsilon_at(step, settings) for step in (0, 100, 200, 300, 999)] == pytest.approx(
        [1, 1, 0.6, 0.2, 0.2]
    )
    assert epsilon_at(100, replace(settings, epsilon_steps=0)) == 0.2
    assert [learning_rate_at(progress, settings) for progress in (0, 0.5, 0.75, 1)] == [1, 1, 0.5, 0]
    assert learning_rate_at(1, PAPER) == 1e-4
