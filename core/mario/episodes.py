"""A batch of games that start, step and are observed together: the inside of both Gymnasium environments."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from deceiver.core.errors import InputError
from deceiver.core.mario.engine import centred
from deceiver.core.mario.engine.observe import FEATURES, VIEW_COLUMNS, VIEW_ROWS, Seen, advance, observe
from deceiver.core.mario.game import Game
from deceiver.core.mario.level_files import BUNDLED_LEVELS, read_levels
from deceiver.core.mario.levels.level import Level, packed, unpacked
from deceiver.core.mario.levels.tiles import MAX_ROWS, TILE_PX
from deceiver.core.mario.picture import frame
from deceiver.core.mario.state import ACTION_NAMES, STATE, Status, as_bytes

Observation = Literal["paper", "rich", "centred", "pixels"]
Levels = Level | Path | str | Sequence[Level | Path | str] | None


def as_levels(levels: Levels) -> list[Level]:
    """Levels, files and folders as a list of levels. None stands for the bundled ones."""
    if levels is None or isinstance(levels, Level | Path | str):
        levels = [levels or BUNDLED_LEVELS]
    if not levels:
        raise InputError("The list of levels is empty.", "Give a level, a file or a folder.")
    return [level for item in levels for level in ([item] if isinstance(item, Level) else read_levels(item))]


class Episodes:
    """`levels` may be replaced at any time: each episode draws from it as it begins."""

    def __init__(
        self, count: int, levels: Levels, observation: Observation, hold_ticks: int, checkpoints: bool
    ) -> None:
        if observation not in get_args(Observation):
            choices = ", ".join(get_args(Observation))
            raise InputError(f"There is no observation called {observation!r}.", f"Choose from {choices}.")
        if count < 1 or hold_ticks < 1:
            raise InputError("num_envs and hold_ticks must each be at least 1.")
        self.levels = as_levels(levels)
        self.observation, self.hold_ticks, self.checkpoints = observation, hold_ticks, checkpoints
        self.states = np.zeros(count, STATE)
        self.statuses = self.states["status"]
        self.games: dict[int, Game] = {}
        self.passed_checkpoints: set[Level] = set()
        self._courses = np.zeros((count, 0, MAX_ROWS), np.uint8)
        self._bonus_x = np.zeros(count)
        self._no_features = np.zeros((count, 0), np.float32)

    def space(self) -> spaces.Space[Any]:
        """Of one game's observation."""
        if self.observation == "pixels":
            return spaces.Box(0, 255, frame(Game(self.levels[0])).shape, np.uint8)
        if self.observation == "centred":
            return spaces.Box(-centred.FULL, centred.FULL, (centred.SIZE,), np.int8)
        if self.observation == "paper":
            return spaces.Box(0, Seen.MARIO.value, (VIEW_ROWS, VIEW_COLUMNS), np.uint8)
        tiles = spaces.Box(0, max(Seen).value, (VIEW_ROWS, VIEW_COLUMNS), np.uint8)
        return spaces.Dict({"tiles": tiles, "features": spaces.Box(-1, 1, (len(FEATURES),), np.float32)})

    def begin(self, index: int, rng: np.random.Generator, level: Level | None = None) -> None:
        self.note_checkpoint(index)
        level = level or self.levels[rng.integers(len(self.levels))]
        self.place(index, Game(level, start=level.checkpoint if level in self.passed_checkpoints else None))

    def place(self, index: int, game: Game) -> None:
        """Carry on from a copy of `game`."""
        last, level = self.games.get(index), game.level
        if not last or last.level is not level:
            if (missing := level.columns - self._courses.shape[1]) > 0:
                self._courses = np.pad(self._courses, ((0, 0), (0, missing), (0, 0)))
            self._courses[index, : level.columns] = level.course
            self._courses[index, level.columns :] = 0
        as_bytes(self.states)[index] = as_bytes(game.states)[0]
        self.games[index] = Game(level, states=self.states[index : index + 1])
        gap = level.widest_gap
        is_ahead = gap and game.states["x"].item() < gap.first * TILE_PX
        self._bonus_x[index] = (gap.first + gap.width) * TILE_PX if gap and is_ahead else np.inf

    def note_checkpoint(self, index: int) -> None:
        game = self.games.get(index)
        if self.checkpoints and game and game.passed_checkpoint:
            self.passed_checkpoints.add(game.level)

    def forget_checkpoints(self) -> None:
        self.games.clear()
        self.passed_checkpoints.clear()

    def step(self, actions: NDArray[np.int64]) -> tuple[NDArray[np.float64], int]:
        """The rewards, and how many games are over. A game that was over already stays as it is."""
        if len(self.games) < len(self.states):
            raise ResetNeeded("Call reset before step.")
        rewards = np.empty(len(self.states))
        over = advance(self._courses, self.states, self._bonus_x, actions, self.hold_ticks, rewards)
        if over < 0:
            raise InputError(f"An action is a number from 0 to {len(ACTION_NAMES) - 1}; got {actions}.")
        return rewards, over

    def observe(self) -> Any:
        """New arrays, with one item for each game."""
        count = len(self.states)
        if self.observation == "pixels":
            return np.stack([frame(self.games[index]) for index in range(count)])
        if self.observation == "centred":
            return centred.centred_views(self._courses, self.states)
        rich = self.observation == "rich"
        tiles = np.empty((count, VIEW_ROWS, VIEW_COLUMNS), np.uint8)
        features = np.empty((count, len(FEATURES)), np.float32) if rich else self._no_features
        observe(self._courses, self.states, tiles, features)
        return {"tiles": tiles, "features": features} if rich else tiles

    def state(self) -> dict[str, Any]:
        playing = [self.games[index].level for index in range(len(self.games))]
        numbers = {
            level: number
            for number, level in enumerate(dict.fromkeys([*self.levels, *playing, *self.passed_checkpoints]))
        }
        groups = {"pool": self.levels, "playing": playing, "passed": self.passed_checkpoints}
        return {name: [numbers[level] for level in group] for name, group in groups.items()} | {
            "levels": packed(numbers),
            "states": self.states.view(np.uint8).copy(),
            "bonus_x": self._bonus_x.copy(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        levels, states = unpacked(state["levels"]), state["states"].view(STATE)
        if len(states) != len(self.states):
            raise InputError(f"A state of {len(states):,} games does not fit {len(self.states):,}.")
        self.levels = [levels[number] for number in state["pool"]]
        self.passed_checkpoints = {levels[number] for number in state["passed"]}
        self.games.clear()
        for index, number in enumerate(state["playing"]):
            self.place(index, Game(levels[number], states=states[index : index + 1]))
        self._bonus_x[:] = state["bonus_x"]

    def outcome(self, index: int) -> dict[str, Any]:
        """The `info` of a game's last step."""
        game = self.games[index]
        status = game.status
        return {
            "finished": status == Status.FINISHED,
            "status": status.value,
            "progress": game.progress,
            "x": game.states["x"].item(),
            "score": game.states["score"].item(),
        }
