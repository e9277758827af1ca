"""Any Gymnasium environment with discrete actions, as a game."""

import weakref
import zlib
from collections.abc import Iterator, Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from deceiver.agents.replay import Frames
from deceiver.core.errors import InputError, JobError, blamed
from deceiver.core.games.game import Game, Step
from deceiver.core.games.names import registered_id
from deceiver.core.games.settings import MOST_ACTIONS, EmulatorSettings

_LARGEST_REWARD = 1e30


def make_environment(game: str, options: Mapping[str, Any], rendered: bool) -> gymnasium.Env[Any, Any]:
    with blamed(f"Gymnasium cannot make {game}"):
        env = gymnasium.make(registered_id(game), disable_env_checker=True, **options)
    if rendered and "rgb_array" in env.metadata.get("render_modes", ()):
        return make_environment(game, {**options, "render_mode": "rgb_array"}, False)
    return env


def _parts(observation: Any) -> Iterator[bytes]:
    if isinstance(observation, dict | tuple):
        for part in observation.values() if isinstance(observation, dict) else observation:
            yield from _parts(part)
    else:
        yield np.asarray(observation).tobytes()


class Environment(Game):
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
        self.space, self._first_action = env.observation_space, int(actions.start)
        meanings: list[Any] = getattr(env.unwrapped, "get_action_meanings", list)()
        numbers = range(self._first_action, self._first_action + int(actions.n))
        self.action_names = [
            str(name).upper() for name in (meanings if len(meanings) == actions.n else numbers)
        ]
        self.steps_per_second = env.metadata.get("render_fps") or 15
        self.time_limit = env.spec.max_episode_steps if env.spec else None
        self._seed, self._taken, self._observation = 0, list[int](), np.empty(0)

    def reset(self, seed: int | None = None) -> Any:
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        self._start_counting()
        return self._begin(int(self._rng.integers(2**31)))

    def _begin(self, seed: int) -> Any:
        self._seed, self._taken = seed, []
        with blamed(f"{self._name} failed in reset"):
            self._observation, _ = self._env.reset(seed=seed)
        return self._observation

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
        return self._counted(self._observation, *outcome)

    def picture(self) -> Frames | None:
        with blamed(f"{self._name} failed in render"):
            return np.asarray(self._env.render(), np.uint8) if self._env.render_mode == "rgb_array" else None

    def _crc32(self) -> int:
        return zlib.crc32(b"".join(_parts(self._observation)))

    def state(self) -> dict[str, Any]:
        replay = {"seed": self._seed, "taken": np.array(self._taken, np.uint8)}
        return super().state() | replay | {"screen": self._crc32()}

    def restore(self, state: dict[str, Any]) -> bool:
        super().restore(state)
        self._begin(state["seed"])
        ended = any(any(self._take(action)[1:]) for action in state["taken"].tolist())
        return not ended and state["screen"] in (None, self._crc32())
