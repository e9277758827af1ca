"""A view turns a game's screens into frames, of which four make a state."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from deceiver.agents.replay import Frames
from deceiver.core.games.game import Game, Step, Tally
from deceiver.core.views.frames import FRAME_SHAPE, pictured


def resized(frame: Frames, shape: tuple[int, ...] = FRAME_SHAPE) -> Frames:
    return np.asarray(cv2.resize(frame, shape[::-1], interpolation=cv2.INTER_AREA), np.uint8)


class Played(NamedTuple):
    action: int | None  # None for an episode's reset
    step: Step
    lost_life: bool


class View:
    """A frame is uint8 of 84×84, or a float32 vector. As it stands, it shrinks grey screens."""

    def frame(self, screen: Any) -> NDArray[Any]:
        return resized(screen)

    def picture(self, screen: Any) -> Frames | None:
        """For people, (height, width, 3), in place of the game's own drawing."""
        return None

    def see(self, screen: Any, action: int | None) -> NDArray[Any]:
        """For a view with a memory. `action` led to `screen`, and is None at an episode's start."""
        return self.frame(screen)

    def state(self) -> dict[str, Any]:
        return {}

    def restore(self, state: dict[str, Any]) -> None:
        pass


class ViewedGame:
    """A game whose steps give frames."""

    def __init__(self, game: Game, view: View) -> None:
        self.game, self.view = game, view

    def state(self) -> dict[str, Any]:
        return self.game.state() | {"view": self.view.state()}

    def restore(self, state: dict[str, Any]) -> bool:
        self.view.restore(state["view"])
        return self.game.restore(state)

    def reset(self, seed: int | None = None) -> Frames:
        self._screen = self.game.reset(seed)
        return self.view.see(self._screen, None)

    def step(self, action: int) -> Step:
        self._screen, reward, terminated, truncated = self.game.step(action)
        return Step(self.view.see(self._screen, action), reward, terminated, truncated)

    def tallied_step(self, action: int) -> tuple[Step, Tally]:
        step, game = self.step(action), self.game
        return step, Tally(game.score, game.score_clipped, game.steps, game.lost_life)

    def traits(self) -> tuple[list[str], bool, int | None]:
        return self.game.action_names, self.game.clips_rewards, self.game.time_limit

    def picture(self) -> Frames:
        found = self.view.picture(self._screen)
        found = self.game.picture() if found is None else found
        return np.dstack([pictured(self.view.frame(self._screen))] * 3) if found is None else found
