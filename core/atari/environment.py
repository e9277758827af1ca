"""Any Gymnasium environment with pictures and discrete actions, as a game."""

import weakref
import zlib
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from deceiver.agents.replay import Frames
from deceiver.core.atari.config import MOST_ACTIONS, EmulatorSettings
from deceiver.core.atari.games import registered_id
from deceiver.core.atari.simulator import Simulator, Step, resized
from deceiver.core.errors import InputError, JobError, blamed

_MOST_CHANNELS, _LARGEST_REWARD = 16, 1e30
_LUMINANCE = (0.299, 0.587, 0.114)
_PICTURES = (
    "Deceiver needs pictures: a Box of (height, width), with or without up to 16 channels before or after."
)


def make_environment(game: str) -> gymnasium.Env[Any, Any]:
    with blamed(f"Gymnasium cannot make {game}"):
        return gymnasium.make(registered_id(game), disable_env_checker=True)


class Greyscale:
    """Turns the observations of a space into grey bytes, with the space's bounds as black and white."""

    def __init__(self, name: str, space: gymnasium.Space[Any]) -> None:
        if not isinstance(space, spaces.Box):
            raise InputError(f"{name} has observations of the kind {type(space).__name__}.", _PICTURES)
        shape = space.shape
        # The channels are the last axis, unless only the first can be.
        last = len(shape) == 3 and (shape[0] == shape[1] or shape[2] in (1, 3) or shape[2] <= shape[0])
        self._name, self._shape, self._channels_first = name, shape, len(shape) == 3 and not last
        channels = shape[0 if self._channels_first else 2] if len(shape) == 3 else 1
        if len(shape) not in (2, 3) or channels > _MOST_CHANNELS:
            raise InputError(f"{name} has observations of shape {shape}.", _PICTURES)
        self._low, high = float(space.low.min()), float(space.high.max())
        if not 0 < high - self._low < 2**32:
            raise InputError(
                f"{name} has observations from {self._low:g} to {high:g}, so black and white are unknown.",
                "Give its observation space the bounds of its pixels, such as 0 and 255.",
            )
        self._scale = 255 / (high - self._low)
        # Unequal weights, so that what shows in one channel differs from what shows in another.
        weights = np.array(_LUMINANCE if channels == 3 else range(1, channels + 1), np.float32)
        self._weights = weights / weights.sum()

    def channels(self, observation: Any) -> Any:
        """(height, width, channel), from 0 to 255."""
        given = np.asarray(observation, np.float32)
        if given.shape != self._shape:
            raise InputError(
                f"{self._name} gave a picture of shape {given.shape}, and its space has {self._shape}."
            )
        levels = (np.atleast_3d(given) - self._low) * self._scale
        if not (levels.min() > -1 and levels.max() < 256):
            raise InputError(
                f"{self._name} gave pixels from {given.min():g} to {given.max():g}, outside its bounds."
            )
        return np.moveaxis(levels, 0, 2) if self._channels_first else levels

    def __call__(self, observation: Any) -> Frames:
        return np.asarray((self.channels(observation) @ self._weights).round().clip(0, 255), np.uint8)


class Environment(Simulator):
    """Each episode has a seed of its own, so that playing its actions again restores it."""

    def __init__(self, name: str, env: gymnasium.Env[Any, Any], settings: EmulatorSettings) -> None:
        super().__init__(settings)
        self._name, self._env = name, env
        weakref.finalize(self, env.close)
        actions = env.action_space
        if not isinstance(actions, spaces.Discrete) or actions.n > MOST_ACTIONS:
            raise InputError(
                f"{name} has the actions {actions}.", f"Deceiver needs Discrete ones, up to {MOST_ACTIONS}."
            )
        self._grey, self._first_action = Greyscale(name, env.observation_space), int(actions.start)
        meanings: list[Any] = getattr(env.unwrapped, "get_action_meanings", list)()
        numbers = range(self._first_action, self._first_action + int(actions.n))
        self.action_names = [
            str(name).upper() for name in (meanings if len(meanings) == actions.n else numbers)
        ]
        self.steps_per_second = env.metadata.get("render_fps") or 15
        self._seed, self._taken, self._observation = 0, list[int](), np.empty(0)

    def reset(self, seed: int | None = None) -> Frames:
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        self._start_counting()
        return self._begin(int(self._rng.integers(2**31)))

    def _begin(self, seed: int) -> Frames:
        self._seed, self._taken = seed, []
        with blamed(f"{self._name} failed in reset"):
            self._observation, _ = self._env.reset(seed=seed)
            return self._frame()

    def _frame(self) -> Frames:
        return resized(self._grey(self._observation))

    def _take(self, action: int) -> tuple[float, bool, bool]:
        self._taken.append(action)
        with blamed(f"{self._name} failed in step"):
            self._observation, reward, terminated, truncated, _ = self._env.step(self._first_action + action)
            outcome = float(reward), bool(terminated), bool(truncated)
        if not abs(outcome[0]) < _LARGEST_REWARD:
            raise JobError(
                f"{self._name} gave the reward {reward}.",
                f"Rewards must be numbers within ±{_LARGEST_REWARD:g}.",
            )
        return outcome

    def step(self, action: int) -> Step:
        outcome = self._take(self._sticky(action))
        return self._counted(self._frame(), *outcome)

    def picture(self) -> Frames:
        levels = self._grey.channels(self._observation)
        colours = levels if levels.shape[2] == 3 else np.dstack([self._grey(self._observation)] * 3)
        return np.ascontiguousarray(colours.round().clip(0, 255), np.uint8)

    def state(self) -> dict[str, Any]:
        replay = {"seed": self._seed, "taken": np.array(self._taken, np.uint8)}
        return super().state() | replay | {"crc32": zlib.crc32(self._frame().data)}

    def restore(self, state: dict[str, Any]) -> bool:
        super().restore(state)
        self._begin(state["seed"])
        ended = any(any(self._take(action)[1:]) for action in state["taken"].tolist())
        return not ended and bool(zlib.crc32(self._frame().data) == state["crc32"])
