import copy

import numpy as np
import pytest
import torch

from deceiver.agents.bfloat16 import as_tensor, rounded
from deceiver.agents.dqn import DQN
from deceiver.agents.learner import Task
from deceiver.agents.replay import Batch
from deceiver.agents.rounded import RoundedLinear, exploring, keep_rounded
from deceiver.core.compute import seeded
from deceiver.core.methods.config import run_config

TASK = Task(6, run_config({"preset": "paper"}).agent, bfloat16=True)


def batch(seed):
    rng, frames = np.random.default_rng(seed), np.zeros((2, 4, 4, 84, 84), np.uint8)
    frames[..., :12, :12] = rng.integers(256, size=(2, 4, 4, 12, 12))
    return Batch(frames[0], rng.integers(6, size=4), np.ones(4, "f"), np.ones(4, "f"), frames[1])


def test_numbers_are_rounded_as_torch_rounds_them():
    edges = [0, -0.0, 1 + 2**-8, 1 + 3 * 2**-8, -1 - 2**-8, np.inf, -np.inf, 3.4e38]
    numbers = np.float32([[*edges, *np.random.default_rng(0).normal(size=1000)]])
    ours = as_tensor(rounded(numbers, 2))
    assert torch.equal(ours[:1], torch.from_numpy(numbers).bfloat16()) and not ours[1].any()
    assert as_tensor(rounded(np.float32([[np.nan]]), 1)).isnan()


@pytest.mark.parametrize("decay", [0, 0.1])
def test_its_steps_are_torch_s_also_for_units_that_fall_idle(decay):
    ours = seeded(0, lambda: RoundedLinear(24, 40))
    plain, generator = copy.deepcopy(ours), torch.Generator().manual_seed(0)
    # With β₁ at zero, an idle unit's mean is zero at once, while its square still decays.
    for first in (0.9, 0.0):
        adams = [
            torch.optim.AdamW(x.parameters(), 0.01, (first, 0.9), weight_decay=decay) for x in (ours, plain)
        ]
        adams[0].register_step_post_hook(keep_rounded(ours)[0].step)
        for active in (40, 3, 0, 0, 20):
            # Small whole numbers, so that the weights' gradient is exact.
            x = torch.randint(-3, 4, (5, 24), generator=generator).bfloat16().requires_grad_()
            pull = torch.randint(-3, 4, (5, 40), generator=generator) * (torch.arange(40) >= 40 - active)
            found = []
            for layer, adam in zip((ours, plain), adams, strict=True):
                adam.zero_grad()
                with torch.autocast("cpu", torch.bfloat16):
                    values = layer(x)
                (values * pull).sum().backward()
                adam.step()
                found.append((values.float(), x.grad.float()))
                x.grad = None
            torch.testing.assert_close(*found, atol=0.04, rtol=0.02)
            assert ours.weight.grad is None
            torch.testing.assert_close(ours.weight, plain.weight)
            torch.testing.assert_close(adams[0].state[ours.weight], adams[1].state[plain.weight])
            assert torch.equal(as_tensor(ours.rounded()), ours.weight.bfloat16())


def test_only_exploring_acts_on_the_rounded_weights():
    layer, x = seeded(0, lambda: (RoundedLinear(70, 9), torch.randn(1, 70)))
    with exploring(keep_rounded(layer)):
        torch.testing.assert_close(layer(x), x @ layer.weight.bfloat16().float().T + layer.bias)
    torch.testing.assert_close(layer(x), x @ layer.weight.T + layer.bias)


def test_a_restored_learner_goes_on_exactly_after_a_target_copy():
    first, second = (seeded(seed, lambda: DQN(TASK)) for seed in (0, 1))
    for dqn in (first, second):
        dqn.update(batch(0), 0)
    first.copy_to_target()
    second.restore(copy.deepcopy(first.state()))
    for seed in (1, 2):
        assert first.update(batch(seed), 0)[0] == second.update(batch(seed), 0)[0]
    torch.testing.assert_close(first.network.state_dict(), second.network.state_dict(), atol=0, rtol=0)


def test_a_subclass_has_every_gradient():
    dqn = type("Own", (DQN,), {})(TASK)
    dqn.update(batch(0), 0)
    assert all(weights.grad is not None for weights in dqn.network.parameters())
