"""What the pipeline needs of a game, whether it is Atari's, Mario or any Gymnasium environment."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import cv2
import numpy as np

from deceiver.agents.replay import Frames
from deceiver.core.atari.config import FRAME_SHAPE, AtariConfig, EmulatorSettings
from deceiver.core.atari.games import MARIO
from deceiver.core.atari.view import GREY, View


class Step(NamedTuple):
    frame: Frames
    reward: float  # raw
    terminated: bool
    truncated: bool


class Tally(NamedTuple):
    """Of a game so far."""

    score: float
    score_clipped: float
    steps: int


class Simulator(ABC):
    action_names: list[str]
    steps_per_second: float
    aspect: float | None = None  # of the screen, where its pixels are not square
    time_limit: int | None = None  # the game's own, in steps, if it declares one
    clips_rewards = False  # the learner gets their signs, and not their shares of the largest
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

    def _counted(self, frame: Frames, reward: float, terminated: bool, truncated: bool = False) -> Step:
        self._count(reward)
        self.steps += 1
        truncated = truncated or self.steps >= self.settings.max_episode_steps
        return Step(frame, reward, terminated, truncated and not terminated)

    @abstractmethod
    def reset(self, seed: int | None = None) -> Frames:
        """Start a whole new game. With a seed, it and those after it owe nothing to earlier games."""

    @abstractmethod
    def step(self, action: int) -> Step: ...

    def tallied_step(self, action: int) -> tuple[Step, Tally]:
        return self.step(action), Tally(self.score, self.score_clipped, self.steps)

    def traits(self) -> tuple[list[str], bool, int | None]:
        return self.action_names, self.clips_rewards, self.time_limit

    @abstractmethod
    def picture(self) -> Frames:
        """The screen in colour, (height, width, 3)."""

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


def resized(frame: Frames, shape: tuple[int, ...] = FRAME_SHAPE) -> Frames:
    return np.asarray(cv2.resize(frame, shape[::-1], interpolation=cv2.INTER_AREA), np.uint8)


def open_game(config: AtariConfig, view: View = GREY) -> Simulator:
    """Each kind's libraries are imported only for a game of that kind."""
    if config.is_atari:
        from deceiver.core.atari.emulator import Emulator

        return Emulator(config.game, config.emulator)
    from deceiver.core.atari.environment import Environment, make_environment

    if config.game == MARIO:
        from deceiver.core.mario.pixel_task import PixelTask

        return Environment(MARIO, PixelTask(), config.emulator)
    return Environment(config.game, make_environment(config.game), config.emulator, view)
