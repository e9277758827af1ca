"""Mario as Deceiver's game: pictures of a fresh generated level in each episode, and sparse rewards."""

from typing import Any

import numpy as np

from deceiver.core.mario.design.gan import load_gan
from deceiver.core.mario.env import MarioEnv
from deceiver.core.mario.generate import generate
from deceiver.core.mario.picture import frame
from deceiver.core.mario.request import Request

COLUMNS, STRETCHES, HOLD_TICKS = 100, 10, 4


class PixelTask(MarioEnv):
    """Each new tenth of the level gives +1, and a death −1."""

    def __init__(self) -> None:
        super().__init__(observation="pixels", hold_ticks=HOLD_TICKS)
        self._gan, self._stretches = load_gan(), 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        number = int(self.np_random.integers(2**31)) if seed is None else seed
        self._stretches = 0
        return super().reset(
            seed=seed, options={"level": generate(number, Request(COLUMNS), self._gan).level}
        )

    def step(self, action: np.int64 | int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation, _, terminated, truncated, info = super().step(action)
        before, self._stretches = self._stretches, int(self.game.progress * STRETCHES)
        died = terminated and not info["finished"]
        return observation, -1.0 if died else self._stretches - before, terminated, truncated, info

    def _observe(self) -> Any:
        """In 84×84 grey, Mario is lost against the scenery, and its scrolling changes every pixel."""
        return frame(self.game, plain=True)
