"""Any Gymnasium environment with pictures and discrete actions, as a game."""

import weakref
import zlib
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from deceiver.agents.replay import Frames
from deceiver.core.atari.config import MOST_ACTIONS, AtariConfig, EmulatorSettings
from deceiver.core.atari.games import registered_id
from deceiver.core.atari.pictures import FAINT_LEVELS, Levels, Pictures, view_for
from deceiver.core.atari.simulator import Simulator, Step
from deceiver.core.atari.view import GREY, View
from deceiver.core.errors import InputError, JobError, blamed
from deceiver.core.seeds import stream_seed

_LARGEST_REWARD, _MOST_FITTING_STEPS = 1e30, 200


def make_environment(game: str) -> gymnasium.Env[Any, Any]:
    with blamed(f"Gymnasium cannot make {game}"):
        return gymnasium.make(registered_id(game), disable_env_checker=True)


class Environment(Simulator):
    """Each episode has a seed of its own, so that playing its actions again restores it."""

    def __init__(
        self, name: str, env: gymnasium.Env[Any, Any], settings: EmulatorSettings, view: View = GREY
    ) -> None:
        super().__init__(settings)
        self._name, self._env = name, env
        weakref.finalize(self, env.close)
        actions = env.action_space
        if not isinstance(actions, spaces.Discrete) or actions.n > MOST_ACTIONS:
            raise InputError(
                f"{name} has the actions {actions}.", f"Deceiver needs Discrete ones, up to {MOST_ACTIONS}."
            )
        self._pictures, self._first_action = Pictures(name, env.observation_space, view), int(actions.start)
        meanings: list[Any] = getattr(env.unwrapped, "get_action_meanings", list)()
        numbers = range(self._first_action, self._first_action + int(actions.n))
        self.action_names = [
            str(name).upper() for name in (meanings if len(meanings) == actions.n else numbers)
        ]
        self.steps_per_second = env.metadata.get("render_fps") or 15
        self.time_limit = env.spec.max_episode_steps if env.spec else None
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
        return self._pictures.frame(self._observation)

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
        return self._pictures.in_colour(self._observation)

    def extremes(self) -> tuple[Levels, Levels]:
        """The lowest and highest level of each channel on the screen."""
        levels = self._pictures.levels(self._observation)
        return levels.min(axis=(0, 1)), levels.max(axis=(0, 1))

    def state(self) -> dict[str, Any]:
        replay = {"seed": self._seed, "taken": np.array(self._taken, np.uint8)}
        return super().state() | replay | {"crc32": zlib.crc32(self._frame().data)}

    def restore(self, state: dict[str, Any]) -> bool:
        super().restore(state)
        self._begin(state["seed"])
        ended = any(any(self._take(action)[1:]) for action in state["taken"].tolist())
        return not ended and bool(zlib.crc32(self._frame().data) == state["crc32"])


def fit_view(config: AtariConfig) -> View:
    """Play at random until every channel has shown a wide range, for at most a tenth of the run."""
    game = Environment(config.game, make_environment(config.game), config.emulator)
    rng, steps = np.random.default_rng(stream_seed(config.seed, "view")), 0
    game.reset(int(rng.integers(2**62)))
    lowest, highest = game.extremes()
    while (highest - lowest).min() < FAINT_LEVELS and steps < min(_MOST_FITTING_STEPS, config.steps // 10):
        step, steps = game.step(int(rng.integers(len(game.action_names)))), steps + 1
        low, high = game.extremes()
        lowest, highest = np.minimum(lowest, low), np.maximum(highest, high)
        if step.terminated or step.truncated:
            game.reset()
    return view_for(lowest, highest, steps)
