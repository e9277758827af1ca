"""The games that the deep agent learns from: where they start, what they pay, and when they are cut short."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from deceiver.core.mario.deep.run import Practice
from deceiver.core.mario.engine.centred import Views
from deceiver.core.mario.env import MarioVectorEnv
from deceiver.core.mario.game import Game
from deceiver.core.mario.levels.level import Cell, Level
from deceiver.core.mario.levels.tiles import TILE_PX
from deceiver.core.mario.solver import Actions, solve
from deceiver.core.mario.state import STATE, TICKS_PER_SECOND, Status, as_bytes

STALL_TICKS = 4 * TICKS_PER_SECOND
NEAREST_RETRY, FURTHEST_RETRY = 4, 24  # steps before a death
ROUTE_BUDGET = 200_000  # states
FROM_THE_START = 0.1  # of new episodes

Flags = NDArray[np.bool_]


class Step(NamedTuple):
    rewards: NDArray[np.float64]
    died: Flags
    finished: Flags
    stuck: Flags  # out of time, or no further for `STALL_TICKS`


@lru_cache(maxsize=1024)
def _route(level: Level) -> Actions:
    return solve(level, budget=ROUTE_BUDGET, thorough=False).actions


class Games:
    """Deaths are rare once the agent is any good, and they are what it has left to learn from. So most
    are played again from shortly before, and other episodes start anywhere along a level,
    mostly on the solver's route, from where there is a way on.
    """

    def __init__(self, settings: Practice, levels: Sequence[Level], seed: int) -> None:
        count, self._settings = settings.games, settings
        self.envs = MarioVectorEnv(count, levels, observation="centred", hold_ticks=settings.hold_ticks)
        self.views: Views = self.envs.reset(seed=seed)[0]
        self._past = np.zeros((FURTHEST_RETRY, count, STATE.itemsize), np.uint8)  # a ring of states
        self._age = np.zeros(count, np.int64)  # steps of each episode
        self._earliest = np.zeros(count, np.int64)  # the first of them that the ring still holds
        self._idle = np.zeros(count, np.int64)  # steps since he last went further

    def step(self, actions: NDArray[np.int64]) -> Step:
        """Games that end start again at once, so `views` are always of games under way."""
        settings, episodes = self._settings, self.envs.episodes
        states = episodes.states
        self._past[self._age % FURTHEST_RETRY, np.arange(len(states))] = as_bytes(states)
        furthest = states["furthest_x"].copy()
        # Not through `envs`, which would observe every game twice and describe each end.
        episodes.step(actions)
        self._age += 1
        self._earliest = np.maximum(self._earliest, self._age - FURTHEST_RETRY)
        # Going back costs no more than standing, or no run-up would ever pay.
        gained = (states["furthest_x"] - furthest) / TILE_PX
        self._idle = np.where(gained, 0, self._idle + 1)
        statuses = episodes.statuses
        finished = statuses == Status.FINISHED.value
        died = (statuses == Status.KILLED.value) | (statuses == Status.FELL.value)
        stalled = (statuses == Status.PLAYING.value) & (self._idle * settings.hold_ticks >= STALL_TICKS)
        stuck = stalled | (statuses == Status.OUT_OF_TIME.value)
        rewards = settings.tile_reward * gained - settings.idle_cost * (gained == 0) - died
        for index in np.flatnonzero(finished | died | stuck).tolist():
            episodes.place(index, self._next_game(index, died[index]))
            self._idle[index] = 0
        self.views = episodes.observe()
        return Step(rewards, died, finished, stuck)

    def _next_game(self, index: int, died: bool) -> Game:
        episodes, rng, age = self.envs.episodes, self.envs.np_random, self._age[index]
        if died and age - self._earliest[index] >= NEAREST_RETRY and rng.random() < self._settings.retry:
            age = max(age - rng.integers(NEAREST_RETRY, FURTHEST_RETRY + 1), self._earliest[index])
            self._age[index] = age
            return Game(
                episodes.games[index].level, states=self._past[age % FURTHEST_RETRY, index].view(STATE)
            )
        self._age[index] = self._earliest[index] = 0
        level = episodes.levels[rng.integers(len(episodes.levels))]
        if rng.random() < self._settings.on_route:
            game, route = Game(level), _route(level)
            game.act(route[: rng.integers(max(len(route), 1))])
            return game
        column = int(rng.integers(level.finish_column or 1))
        rows = np.flatnonzero(level.footing[level.rows // 4 :, column]) + level.rows // 4
        if not rows.size or rng.random() < FROM_THE_START:
            return Game(level)
        return Game(level, start=Cell(int(rows[rng.integers(len(rows))]), column))

    def state(self) -> dict[str, Any]:
        return {"envs": self.envs.state(), "arrays": [self._past, self._age, self._earliest, self._idle]}

    def restore(self, state: dict[str, Any]) -> None:
        self.views = self.envs.restore(state["envs"])
        self._past[:], self._age[:], self._earliest[:], self._idle[:] = state["arrays"]
