"""A trained deep agent: its file, and playing with it. None of this needs torch."""

from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np

from deceiver.assets import ASSETS
from deceiver.core.errors import InputError
from deceiver.core.mario.engine.centred import SIZE, Floats, Views, centred_views
from deceiver.core.mario.game import Game
from deceiver.core.mario.stall import Stall
from deceiver.core.mario.state import ACTION_NAMES, TICKS_PER_SECOND
from deceiver.core.runs.files import load_tree, save_tree

BUNDLED_AGENT = ASSETS / "weights" / "deep-agent.safetensors"
UNEVEN_DECISIONS = 8
DITHER_TICKS, RESTLESS_TICKS, RESTLESS_EPSILON = TICKS_PER_SECOND, 2 * TICKS_PER_SECOND, 0.3


@dataclass(frozen=True, eq=False)
class Brain:
    layers: list[tuple[Floats, Floats]]  # (input, output) weights and biases, with a ReLU between layers
    hold_ticks: int

    def values(self, views: Views) -> Floats:
        x = views.astype(np.float32)
        for weights, biases in self.layers[:-1]:
            x = np.maximum(x @ weights + biases, 0)
        return x @ self.layers[-1][0] + self.layers[-1][1]

    def save(self, path: Path) -> None:
        save_tree(path, {"layers": self.layers, "hold_ticks": self.hold_ticks})


def load_brain(path: Path = BUNDLED_AGENT) -> Brain:
    tree = load_tree(path)
    try:
        brain = Brain([(weights, biases) for weights, biases in tree["layers"]], int(tree["hold_ticks"]))
        fits = brain.values(np.zeros((1, SIZE), np.int8)).shape == (1, len(ACTION_NAMES))
    except (IndexError, KeyError, TypeError, ValueError):
        fits = False
    if not fits:
        raise InputError(f"{path} does not hold a deep agent.", "Train one: deceiver mario train deep")
    return brain


class DeepPilot:
    """An `Agent` for one game, which takes the action of the highest value. `values` are its last decision's.

    It decides at every tick, which lets it correct a jump sooner than in training. That can also dither,
    so after a second without progress it holds actions as it was trained to, and after two it mixes in
    random ones. The game draws nothing: episodes differ in that `seed` holds the first actions unevenly.
    """

    def __init__(self, brain: Brain, seed: int = 0) -> None:
        self._brain, self._rng = brain, Random(seed)
        self._stall: Stall | None = None
        self._decisions = self._action = self._ticks_left = 0
        self.values: list[float] = []

    def __call__(self, game: Game, /) -> int:
        if not self._ticks_left:
            self._action, self._ticks_left = self._decide(game)
        self._ticks_left -= 1
        return self._action

    def _decide(self, game: Game) -> tuple[int, int]:
        """An action, and the ticks for which to hold it."""
        rng, hold = self._rng, self._brain.hold_ticks
        self.values = self._brain.values(centred_views(game.level.course[None], game.states))[0].tolist()
        best = self.values.index(max(self.values))
        self._stall = self._stall or Stall(game)
        self._decisions += 1
        stalled = self._stall.ticks()
        if stalled >= RESTLESS_TICKS and game.states["on_ground"].item() and rng.random() < RESTLESS_EPSILON:
            return rng.randrange(len(ACTION_NAMES)), rng.randint(hold, 3 * hold)
        if self._decisions <= UNEVEN_DECISIONS:
            return best, rng.randint(1, hold)
        return best, hold if stalled >= DITHER_TICKS else 1
