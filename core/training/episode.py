"""One game in play, as an agent that is being watched or evaluated sees it."""

import numpy as np

from deceiver.agents.replay import STACK, Frames
from deceiver.core.games.game import Step
from deceiver.core.seeds import stream_seed
from deceiver.core.views.view import ViewedGame

# A greedy agent can wait for ever where a game waits for FIRE. After this many steps without a
# reward, ε is at least the 0.05 that the DQN papers evaluate with.
STALL_STEPS, STALL_EPSILON = 500, 0.05


def evaluation_seed(seed: int, game_number: int) -> int:
    return stream_seed(seed, "evaluation", game_number)


class Episode:
    """The stack of frames that an agent sees, and its exploration, in a game that may be elsewhere."""

    def __init__(self, first: Frames, seed: int, actions: int) -> None:
        self.stack: Frames = np.repeat(first[None], STACK, axis=0)
        self.rng = np.random.default_rng([seed, 1])
        self.actions, self.unrewarded = actions, 0

    def explored(self, greedy: int, epsilon: float) -> int:
        epsilon = max(epsilon, STALL_EPSILON) if self.unrewarded >= STALL_STEPS else epsilon
        return int(self.rng.integers(self.actions)) if self.rng.random() < epsilon else greedy

    def see(self, step: Step) -> Step:
        self.stack = np.concatenate([self.stack[1:], step.frame[None]])
        self.unrewarded = 0 if step.reward else self.unrewarded + 1
        return step


class LocalEpisode(Episode):
    def __init__(self, viewed: ViewedGame, seed: int) -> None:
        self.viewed, self.game = viewed, viewed.game
        self.begin(seed)

    def begin(self, seed: int) -> None:
        super().__init__(self.viewed.reset(seed), seed, len(self.game.action_names))

    def step(self, action: int) -> Step:
        return self.see(self.viewed.step(action))
