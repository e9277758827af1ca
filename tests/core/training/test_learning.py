"""The loop really teaches: from the game's rewards, and from samples that carry the only reward."""

import gymnasium
import numpy as np
import pytest

import deceiver
from deceiver.agents.mixing import ClipBuffer
from deceiver.core.games.settings import EmulatorSettings, Setup
from deceiver.core.views.opening import open_viewed

BRISK = {
    **{"agent.warmup_steps": 50, "agent.epsilon_steps": 100, "agent.update_every_steps": 4},
    **{"agent.target_every_steps": 40, "agent.n_step": 1, "eval.every_steps": 0, "threads": 1},
}


class Signpost(gymnasium.Env):
    """A light shows which of three ways pays. The first action chooses, and the pay comes two steps later."""

    action_space = gymnasium.spaces.Discrete(3)
    observation_space = gymnasium.spaces.Box(0, 255, (6, 6), np.uint8)

    def __init__(self, pay=1):
        self.pay = pay

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.way, self.steps = self.np_random.integers(3), 0
        return self.picture(0, 2 * self.way), {}

    def step(self, action):
        self.right, self.steps = self.right if self.steps else action == self.way, self.steps + 1
        over = self.steps == 3
        return self.picture(self.steps, 5 * self.right), self.pay * (over and self.right), over, False, {}

    def picture(self, row, column):
        picture = np.zeros((6, 6), np.uint8)
        picture[row, column] = 255
        return picture


gymnasium.register("Test/Signpost-v0", Signpost)
gymnasium.register("Test/SignpostUnpaid-v0", Signpost, kwargs={"pay": 0})


def first_steps():
    """A clip for each way and each first action."""
    game, clips = open_viewed(Setup("Test/Signpost-v0", EmulatorSettings(sticky_actions=0))), {}
    for seed in range(60):
        first, action = game.reset(seed), seed % 3
        clips[game.game._env.unwrapped.way, action] = [first] * 4 + [game.step(action).frame]
    return np.array([[clips[way, action] for action in range(3)] for way in range(3)])


def choices(run):
    values = run.agent().values(first_steps()[:, 0, :4])
    best, second = np.sort(values)[:, :-3:-1].T
    return np.where(best - second > 0.3, values.argmax(axis=1), -1).tolist()


def test_the_agent_learns_from_a_reward_that_only_bootstrapping_can_carry_back():
    run = deceiver.run("Test/Signpost-v0", preset="smoke", method="none", steps=900, settings=BRISK)
    assert choices(run) == [0, 1, 2]


class Tutor(deceiver.Method):
    """Its samples pay for the way to the right of the light."""

    def start(self):
        actions, paid = np.tile(range(3), 3), np.roll(np.eye(3, dtype=np.float32), 1, axis=1).ravel()
        self.samples = ClipBuffer(first_steps().reshape(9, 5, 84, 84), actions, paid, 0 * paid, np.arange(9))
        self.share = self.config.synthetic.weight


@pytest.mark.parametrize(("weight", "chosen"), [(0.5, [1, 2, 0]), (0, [-1, -1, -1])])
def test_samples_that_carry_the_only_reward_teach_the_agent(weight, chosen, as_module):
    settings, method = BRISK | {"synthetic.weight": weight}, as_module(Tutor)
    run = deceiver.run("Test/SignpostUnpaid-v0", preset="smoke", method=method, steps=500, settings=settings)
    assert choices(run) == chosen
