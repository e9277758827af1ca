"""One Atari game with the usual preprocessing, whose whole state can be saved and restored."""

from typing import Any, NamedTuple

import ale_py
import cv2
import numpy as np
from ale_py import roms

from deceiver.agents.replay import Frames
from deceiver.core.atari.config import FRAME_SHAPE, EmulatorSettings

FRAME_SKIP = 4

ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)


class Step(NamedTuple):
    frame: Frames
    reward: float  # raw
    terminated: bool
    truncated: bool


class Emulator:
    """Sticky actions and no-op starts are drawn here, because ALE's own are lost when a state is cloned."""

    def __init__(self, game: str, settings: EmulatorSettings) -> None:
        self.settings = settings
        self._ale = ale_py.ALEInterface()
        self._ale.setInt("random_seed", 0)
        self._ale.setFloat("repeat_action_probability", 0.0)
        self._ale.loadROM(str(roms.get_rom_path(game)))
        self._power_on = self._ale.cloneState(include_rng=True)
        self._actions = self._ale.getMinimalActionSet()
        self.action_names = [action.name for action in self._actions]
        self._screens = np.zeros((2, *self._ale.getScreenDims()), np.uint8)
        self._rng = np.random.default_rng(0)
        self._held = 0
        self.steps = 0
        self.score = 0.0
        self.score_clipped = 0.0

    def reset(self, seed: int | None = None) -> Frames:
        """Start a whole new game. With a seed, it and those after it owe nothing to earlier games."""
        if seed is not None:
            self._ale.restoreState(self._power_on)
            self._rng = np.random.default_rng(seed)
        self._ale.reset_game()
        self._held, self.steps, self.score, self.score_clipped = 0, 0, 0.0, 0.0
        for _ in range(self._rng.integers(self.settings.noop_max + 1)):
            self._count(self._ale.act(ale_py.Action.NOOP))
        self._ale.getScreenGrayscale(self._screens[0])
        return _shrink(self._screens[0])

    def step(self, action: int) -> Step:
        """Hold `action` for four frames and return the brighter of the last two at each pixel."""
        sticky = self.settings.sticky_actions
        reward = 0.0
        for frame in range(FRAME_SKIP):
            if not sticky or self._rng.random() >= sticky:
                self._held = action
            reward += self._ale.act(self._actions[self._held])
            if frame >= FRAME_SKIP - 2:
                self._ale.getScreenGrayscale(self._screens[frame % 2])
        self._count(reward)
        self.steps += 1
        terminated = self._ale.game_over(with_truncation=False)
        truncated = not terminated and self.steps >= self.settings.max_episode_steps
        return Step(_shrink(np.maximum(*self._screens)), reward, terminated, truncated)

    def _count(self, reward: float) -> None:
        self.score += reward
        self.score_clipped += (reward > 0) - (reward < 0)

    def picture(self) -> Frames:
        """The screen in colour, (height, width, 3)."""
        return self._ale.getScreenRGB()

    def state(self) -> dict[str, Any]:
        return {
            "ale": np.frombuffer(self._ale.cloneState(include_rng=True).serialize(), np.uint8),
            "rng": self._rng.bit_generator.state,
            "episode": [self._held, self.steps, self.score, self.score_clipped],
        }

    def restore(self, state: dict[str, Any]) -> None:
        self._ale.restoreState(ale_py.ALEState(state["ale"].tobytes()))
        self._rng.bit_generator.state = state["rng"]
        self._held, self.steps, self.score, self.score_clipped = state["episode"]


def _shrink(screen: Frames) -> Frames:
    return np.asarray(cv2.resize(screen, FRAME_SHAPE, interpolation=cv2.INTER_AREA), np.uint8)
