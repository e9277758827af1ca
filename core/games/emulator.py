"""One Atari game, whose whole state can be saved and restored."""

import zlib
from typing import Any

import ale_py
import numpy as np
from ale_py import roms

from deceiver.agents.replay import Frames
from deceiver.core.games.game import Game, Step
from deceiver.core.games.names import ATARI_ASPECT
from deceiver.core.games.settings import EmulatorSettings

FRAME_SKIP = 4
_STEPS_BETWEEN_MARKS = 64

ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)


class Emulator(Game):
    """Sticky actions and no-op starts are drawn here, because ALE's own are lost when a state is cloned.

    A clone also lacks the screen, and whether a frame was half drawn, as it is when Q*bert starts or
    3-D Tic-Tac-Toe thinks. So a game is restored by playing on from a recent clone, its mark. If that does
    not arrive where the game was, it is played again from its reset.

    A screen is grey. With `palette`, it is the step's frames instead, as colour numbers from 0 to 127.
    """

    steps_per_second = 60 / FRAME_SKIP
    aspect = ATARI_ASPECT
    clips_rewards = rewinds = True

    def __init__(self, game: str, settings: EmulatorSettings, *, palette: bool = False) -> None:
        super().__init__(settings)
        self._ale = ale_py.ALEInterface()
        self._ale.setInt("random_seed", 0)
        self._ale.setFloat("repeat_action_probability", 0.0)
        self._ale.loadROM(str(roms.get_rom_path(game)))
        self._power_on = self._clone()
        self._ale.act(ale_py.Action.NOOP)  # ends the frame that loading may leave half drawn
        self._actions = self._ale.getMinimalActionSet()
        self.action_names = [action.name for action in self._actions]
        self._palette, self._grab = palette, self._ale.getScreen if palette else self._ale.getScreenGrayscale
        self._screens = np.zeros((FRAME_SKIP if palette else 2, *self._ale.getScreenDims()), np.uint8)
        self._taken = bytearray()  # ALE's action in each frame of this game
        # Each is a clone and the frames taken before it. None stands for the moment before the reset.
        self._start: tuple[bytes, int | None] = self._power_on, None
        self._mark: tuple[bytes, int | None] = self._start
        self._mark_due = False

    def _clone(self) -> bytes:
        return self._ale.cloneState(include_rng=True).serialize()

    def _act(self, action: ale_py.Action) -> int:
        self._taken.append(action.value)
        return self._ale.act(action)

    def reset(self, seed: int | None = None) -> Any:
        if seed is not None:
            self._ale.restoreState(ale_py.ALEState(self._power_on))
            self._rng = np.random.default_rng(seed)
        self._start = self._mark = self._clone(), None
        self._ale.reset_game()
        self._taken.clear()
        self._start_counting()
        for _ in range(self._rng.integers(self.settings.noop_max + 1)):
            self._count(self._act(ale_py.Action.NOOP))
        self._grab(self._screens[0])
        return self._screens[:1] >> 1 if self._palette else self._screens[0].copy()

    def step(self, action: int) -> Step:
        """Hold `action` for four frames. A grey screen has the brighter of the last two at each pixel."""
        if self._mark_due or not self.steps % _STEPS_BETWEEN_MARKS:
            self._mark, self._mark_due = (self._clone(), len(self._taken)), False
        reward, lives = 0.0, self._ale.lives()
        for frame in range(-FRAME_SKIP, 0):
            reward += self._act(self._actions[self._sticky(action)])
            if frame >= -len(self._screens):
                self._grab(self._screens[frame])
        over, self.lost_life = self._ale.game_over(with_truncation=False), self._ale.lives() < lives
        return self._counted(
            self._screens >> 1 if self._palette else np.maximum(*self._screens), reward, over
        )

    def picture(self) -> Frames:
        return self._ale.getScreenRGB()

    def _crc32(self) -> int:
        return zlib.crc32(self._ale.getScreen().data, zlib.crc32(self._clone()))

    def state(self) -> dict[str, Any]:
        self._mark_due = True  # whoever saves at every step then restores in one
        marks = [[np.frombuffer(clone, np.uint8), frames] for clone, frames in (self._mark, self._start)]
        return super().state() | {"marks": marks, "taken": np.array(self._taken), "crc32": self._crc32()}

    def restore(self, state: dict[str, Any]) -> bool:
        super().restore(state)
        self._mark, self._start = ((clone.tobytes(), frames) for clone, frames in state["marks"])
        self._taken = bytearray(state["taken"])
        for clone, frames in (self._mark, self._start):
            self._ale.restoreState(ale_py.ALEState(clone))
            if frames is None:
                self._ale.reset_game()
            for action in self._taken[frames:]:
                self._ale.act(ale_py.Action(action))
            if state["crc32"] in (None, self._crc32()):
                return True
        return False
