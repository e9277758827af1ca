"""What the loop needs of a game, whether it is Atari's, Mario or any Gymnasium environment."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from deceiver.agents.replay import Frames
from deceiver.core.games.settings import EmulatorSettings


class Step(NamedTuple):
    frame: Any  # the game's screen, until a view has made a frame of it
    reward: float  # raw
    terminated: bool
    truncated: bool


class Tally(NamedTuple):
    """Of a game so far."""

    score: float
    score_clipped: float
    steps: int
    lost_life: bool  # in the last step


class Game(ABC):
    action_names: list[str]
    steps_per_second: float
    space: Any = None  # Gymnasium's, of its screens. Without one, they are the emulator's.
    aspect: float | None = None  # of the screen, where its pixels are not square
    time_limit: int | None = None  # the game's own, in steps, if it declares one
    clips_rewards = False  # the learner gets their signs, and not their shares of the largest
    lost_life = False  # in the last step, if the game counts lives
    rewinds = False  # `restore` is quick enough to try out actions with

    def __init__(self, settings: EmulatorSettings) -> None:
        self.settings = settings
        self._rng = np.random.default_rng(0)
        self._start_counting()

    def _start_counting(self) -> None:
        self._held, self.steps, self.score, self.score_clipped = 0, 0, 0.0, 0.0

    def _count(self, reward: float) -> None:
        self.score += reward
        self.score_clipped += (reward > 0) - (reward < 0)

    def _sticky(self, action: int) -> int:
        if not self.settings.sticky_actions or self._rng.random() >= self.settings.sticky_actions:
            self._held = action
        return self._held

    def _counted(self, frame: Any, reward: float, terminated: bool, truncated: bool = False) -> Step:
        self._count(reward)
        self.steps += 1
        truncated = truncated or self.steps >= self.settings.max_episode_steps
        return Step(frame, reward, terminated, truncated and not terminated)

    @abstractmethod
    def reset(self, seed: int | None = None) -> Any:
        """Start a whole new game. With a seed, it and those after it owe nothing to earlier games."""

    @abstractmethod
    def step(self, action: int) -> Step: ...

    def picture(self) -> Frames | None:
        """The screen in colour, (height, width, 3), if it can draw one."""
        return None

    def state(self) -> dict[str, Any]:
        return {
            "rng": self._rng.bit_generator.state,
            "episode": [self._held, self.steps, self.score, self.score_clipped],
        }

    def restore(self, state: dict[str, Any]) -> bool:
        """False if the game did not come back to where it was, so that it needs a `reset`."""
        self._rng.bit_generator.state = state["rng"]
        self._held, self.steps, self.score, self.score_clipped = state["episode"]
        return True
