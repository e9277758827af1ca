"""One Atari game with the usual preprocessing, whose whole state can be saved and restored."""

from typing import Any

import ale_py
import numpy as np
from ale_py import roms

from deceiver.agents.replay import Frames
from deceiver.core.atari.config import EmulatorSettings
from deceiver.core.atari.simulator import Simulator, Step, resized

FRAME_SKIP = 4

ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)


class Emulator(Simulator):
    """Sticky actions and no-op starts are drawn here, because ALE's own are lost when a state is cloned."""

    steps_per_second = 60 / FRAME_SKIP
    aspect = 1.2
    clips_rewards = rewinds = True

    def __init__(self, game: str, settings: EmulatorSettings) -> None:
        super().__init__(settings)
        self._ale = ale_py.ALEInterface()
        self._ale.setInt("random_seed", 0)
        self._ale.setFloat("repeat_action_probability", 0.0)
        self._ale.loadROM(str(roms.get_rom_path(game)))
        self._power_on = self._ale.cloneState(include_rng=True)
        self._actions = self._ale.getMinimalActionSet()
        self.action_names = [action.name for action in self._actions]
        self._screens = np.zeros((2, *self._ale.getScreenDims()), np.uint8)

    def reset(self, seed: int | None = None) -> Frames:
        if seed is not None:
            self._ale.restoreState(self._power_on)
            self._rng = np.random.default_rng(seed)
        self._ale.reset_game()
        self._start_counting()
        for _ in range(self._rng.integers(self.settings.noop_max + 1)):
            self._count(self._ale.act(ale_py.Action.NOOP))
        self._ale.getScreenGrayscale(self._screens[0])
        return resized(self._screens[0])

    def step(self, action: int) -> Step:
        """Hold `action` for four frames and return the brighter of the last two at each pixel."""
        reward = 0.0
        for frame in range(FRAME_SKIP):
            reward += self._ale.act(self._actions[self._sticky(action)])
            if frame >= FRAME_SKIP - 2:
                self._ale.getScreenGrayscale(self._screens[frame % 2])
        over = self._ale.game_over(with_truncation=False)
        return self._counted(resized(np.maximum(*self._screens)), reward, over)

    def picture(self) -> Frames:
        return self._ale.getScreenRGB()

    def state(self) -> dict[str, Any]:
        saved = self._ale.cloneState(include_rng=True).serialize()
        return super().state() | {"ale": np.frombuffer(saved, np.uint8)}

    def restore(self, state: dict[str, Any]) -> bool:
        self._ale.restoreState(ale_py.ALEState(state["ale"].tobytes()))
        return super().restore(state)
