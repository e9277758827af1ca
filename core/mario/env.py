"""Mario as a Gymnasium environment, single and vector. Importing this module registers it.

gymnasium.make("deceiver.core.mario.env:DeceiverMario-v0", levels="levels/")
"""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from deceiver.core.errors import InputError
from deceiver.core.mario.episodes import Episodes, Levels, Observation, as_levels
from deceiver.core.mario.game import Game
from deceiver.core.mario.picture import frame
from deceiver.core.mario.state import ACTION_NAMES, TICKS_PER_SECOND, Status

ENV_IDS: dict[str, Observation] = {
    "DeceiverMario-v0": "paper",
    "DeceiverMarioRich-v0": "rich",
    "DeceiverMarioCentred-v0": "centred",
    "DeceiverMarioPixels-v0": "pixels",
}
_OUT_OF_TIME = Status.OUT_OF_TIME.value


class MarioEnv(gymnasium.Env[Any, np.int64]):
    """Each episode is on a level drawn from `levels`, or on `reset(options={"level": level})`.

    An action is held for `hold_ticks`. With `checkpoints`, once Mario has passed a level's checkpoint,
    later episodes on it start there, until a reset with a seed. Running out of time truncates.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": TICKS_PER_SECOND}  # noqa: RUF012

    def __init__(
        self,
        levels: Levels = None,
        *,
        observation: Observation = "paper",
        hold_ticks: int = 1,
        checkpoints: bool = False,
        render_mode: str | None = None,
    ) -> None:
        self.episodes = Episodes(1, levels, observation, hold_ticks, checkpoints)
        self.observation_space = self.episodes.space()
        self.action_space = spaces.Discrete(len(ACTION_NAMES))
        self.render_mode = _checked(render_mode)
        self.metadata = self.metadata | {"render_fps": TICKS_PER_SECOND / hold_ticks}
        self._action = np.zeros(1, np.int64)

    @property
    def game(self) -> Game:
        """The game under way, for agents that read more than the observation."""
        return self.episodes.games[0]

    def get_action_meanings(self) -> list[str]:
        return list(ACTION_NAMES)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        if seed is not None:
            self.episodes.forget_checkpoints()
        level = (options or {}).get("level")
        self.episodes.begin(0, self.np_random, level and as_levels(level)[0])
        return self._observe(), {}

    def step(self, action: np.int64 | int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self._action[0] = action
        rewards, over = self.episodes.step(self._action)
        if not over:
            return self._observe(), rewards.item(), False, False, {}
        info = self.episodes.outcome(0)
        truncated = info["status"] == _OUT_OF_TIME
        return self._observe(), rewards.item(), not truncated, truncated, info

    def render(self) -> Any:
        return frame(self.game) if self.render_mode else None

    def state(self) -> dict[str, Any]:
        """All that decides what happens next, levels included, as a tree that `save_tree` stores."""
        return {"episodes": self.episodes.state(), "rng": self.np_random.bit_generator.state}

    def restore(self, state: dict[str, Any]) -> Any:
        """Go back to `state`, and return its observation."""
        self.episodes.restore(state["episodes"])
        self.np_random.bit_generator.state = state["rng"]
        return self._observe()

    def _observe(self) -> Any:
        return _item(self.episodes.observe(), 0)


class MarioVectorEnv(VectorEnv[Any, NDArray[np.int64], NDArray[Any]]):
    """`num_envs` games in one compiled call. The settings are those of `MarioEnv`."""

    def __init__(
        self,
        num_envs: int = 1,
        levels: Levels = None,
        *,
        observation: Observation = "paper",
        hold_ticks: int = 1,
        checkpoints: bool = False,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    ) -> None:
        self.num_envs = num_envs
        self.episodes = Episodes(num_envs, levels, observation, hold_ticks, checkpoints)
        self.single_observation_space = self.episodes.space()
        self.single_action_space = spaces.Discrete(len(ACTION_NAMES))
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.render_mode = _checked(render_mode)
        self._autoreset = AutoresetMode(autoreset_mode)
        self.metadata = MarioEnv.metadata | {
            "render_fps": TICKS_PER_SECOND / hold_ticks,
            "autoreset_mode": self._autoreset,
        }
        self._due: list[int] = []

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """`options` may hold Gymnasium's `reset_mask`, and `games`: one to carry on from for each reset."""
        super().reset(seed=seed)
        mask = (options or {}).get("reset_mask")
        if seed is not None and mask is None:
            self.episodes.forget_checkpoints()
        indices = list(range(self.num_envs)) if mask is None else np.flatnonzero(mask).tolist()
        if games := (options or {}).get("games"):
            for index, game in zip(indices, games, strict=True):
                self.episodes.place(index, game)
        else:
            self._begin(indices)
        self._due = [index for index in self._due if index not in indices]
        return self.episodes.observe(), {}

    def step(self, actions: NDArray[np.int64]) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        actions = np.ascontiguousarray(actions, np.int64)
        if actions.shape != (self.num_envs,):
            raise InputError(f"Actions of shape {actions.shape} do not fit {self.num_envs} games.")
        rewards, over = self.episodes.step(actions)
        over -= len(self._due)
        self._begin(self._due)
        statuses = self.episodes.statuses
        truncated = statuses == _OUT_OF_TIME
        terminated = (statuses != 0) ^ truncated
        ended = np.flatnonzero(statuses).tolist() if over else []
        info: dict[str, Any] = {}
        if self._autoreset == AutoresetMode.SAME_STEP and ended:
            last = self.episodes.observe()
            for index in ended:
                final = {"final_obs": _item(last, index), "final_info": self.episodes.outcome(index)}
                info = self._add_info(info, final, index)
            self._begin(ended)
        else:
            for index in ended:
                info = self._add_info(info, self.episodes.outcome(index), index)
        self._due = ended if self._autoreset == AutoresetMode.NEXT_STEP else []
        return self.episodes.observe(), rewards, terminated, truncated, info

    def render(self) -> Any:
        games = self.episodes.games
        return tuple(frame(games[index]) for index in range(self.num_envs)) if self.render_mode else None

    def state(self) -> dict[str, Any]:
        """As `MarioEnv.state`."""
        return {
            "episodes": self.episodes.state(),
            "rng": self.np_random.bit_generator.state,
            "due": self._due,
        }

    def restore(self, state: dict[str, Any]) -> Any:
        self.episodes.restore(state["episodes"])
        self.np_random.bit_generator.state, self._due = state["rng"], state["due"]
        return self.episodes.observe()

    def _begin(self, indices: list[int]) -> None:
        for index in indices:
            self.episodes.begin(index, self.np_random)


def make_env(*, render_mode: str | None = None, **settings: Any) -> gymnasium.Env[Any, np.int64]:
    """What `gymnasium.make` calls. For `human`, Gymnasium's own window shows our frames."""
    if render_mode == "human":
        return gymnasium.wrappers.HumanRendering(MarioEnv(render_mode="rgb_array", **settings))
    return MarioEnv(render_mode=render_mode, **settings)


def _item(batch: Any, index: int) -> Any:
    return {key: array[index] for key, array in batch.items()} if isinstance(batch, dict) else batch[index]


def _checked(render_mode: str | None) -> str | None:
    if render_mode not in (None, "rgb_array"):
        raise InputError(
            f"render_mode cannot be {render_mode!r} here.",
            "It takes 'rgb_array', and also 'human' through gymnasium.make.",
        )
    return render_mode


for _id, _observation in ENV_IDS.items():
    gymnasium.register(
        _id,
        f"{__name__}:make_env",
        vector_entry_point=f"{__name__}:MarioVectorEnv",
        kwargs={"observation": _observation},
    )
