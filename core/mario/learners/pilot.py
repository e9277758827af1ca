"""The paper's three learners at Mario's controls: what they see, how they choose and what they keep."""

from random import Random
from typing import Any

from deceiver.agents.exploration import Explorer
from deceiver.agents.linear import LinearLearner
from deceiver.agents.tabular import ExactQ, StateIndex
from deceiver.core.mario.engine.reflexes import choose_action
from deceiver.core.mario.game import Game
from deceiver.core.mario.learners.features import FEATURE_NAMES, features, paper_view
from deceiver.core.mario.learners.run import AgentConfig
from deceiver.core.mario.stall import Stall
from deceiver.core.mario.state import ACTION_NAMES

RANDOM_MOVE_WEIGHTS = (1, 1, 1, 1, 3, 3, 10, 5, 1)
# Taken from the end: the button is let go for a tick, then held for a full jump.
_RESCUE = (*[ACTION_NAMES.index("sprint and jump forward")] * 8, ACTION_NAMES.index("sprint forward"))


class Knowledge:
    """All that an agent has learnt. Many pilots can share it."""

    def __init__(self, config: AgentConfig) -> None:
        self.config, self.is_linear = config, config.agent != "exact-q"
        self.index = StateIndex(config.max_states)
        self.explorer = Explorer(config.max_states, RANDOM_MOVE_WEIGHTS, config.visit_bonus)
        rates = {"learning_rate": config.learning_rate, "discount": config.discount}
        on_policy = config.agent == "approx-sarsa"
        self.learner: ExactQ | LinearLearner = (
            LinearLearner(len(FEATURE_NAMES), trace_decay=config.trace_decay, on_policy=on_policy, **rates)
            if self.is_linear
            else ExactQ(config.max_states, len(ACTION_NAMES), **rates)
        )

    def state(self) -> dict[str, Any]:
        used, weights = len(self.index) + 1, self.learner.weights
        return {
            "states": self.index.digests(),
            "visits": self.explorer.visits[:used],
            "weights": weights if self.is_linear else weights[:used],
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.index.restore(state["states"])
        self.explorer.visits[: len(state["visits"])] = state["visits"]
        self.learner.weights[: len(state["weights"])] = state["weights"]


class Pilot:
    """An `Agent` for one game. After a call, `row`, `state` and `values` are those of that decision.

    With `epsilon` it explores as in training: random moves, the visit bonus and new rows for new states.
    """

    def __init__(self, knowledge: Knowledge, seed: int = 0, epsilon: float | None = None) -> None:
        self._knowledge, self._rng, self._epsilon = knowledge, Random(seed), epsilon
        self._rescue_ticks = knowledge.config.rescue_ticks if knowledge.is_linear else 0
        self._stall: Stall | None = None
        self._forced: list[int] = []
        self.row = 0
        self.state: Any = None
        self.values: list[float] = []

    def __call__(self, game: Game, /) -> int:
        knowledge, view, explores = self._knowledge, paper_view(game), self._epsilon is not None
        self.row = knowledge.index.row(view, add=explores)
        self.state = features(view, game.states["vx"].item()) if knowledge.is_linear else self.row
        self.values = knowledge.learner.values(self.state)
        if self._rescue_ticks and self._is_forced(game):
            return self._forced.pop()
        bonus_of = self.row if explores else None
        return knowledge.explorer.choose(self.values, self._epsilon or 0.0, self._rng, bonus_of)

    def _is_forced(self, game: Game) -> bool:
        """The paper's "no movement" forces moves that it does not name. Ours is one full jump forward."""
        stall = self._stall = self._stall or Stall(game)
        if stall.ticks() >= self._rescue_ticks and not self._forced and game.states["on_ground"].item():
            self._forced = list(_RESCUE)
            stall.reset()
        return bool(self._forced)


def heuristic(game: Game, /) -> int:
    """A few fixed rules and no search: see `engine.reflexes`."""
    return choose_action(game.level.course, game.states)
