"""The levels that the deep agent trains on: real ones, and a stream of new ones from the GAN."""

from collections.abc import Callable
from typing import Any

import numpy as np

from deceiver.core.errors import JobError
from deceiver.core.mario.deep.edge import edge_windows
from deceiver.core.mario.deep.pilot import Brain
from deceiver.core.mario.deep.roughen import roughened
from deceiver.core.mario.deep.run import DeepConfig, Material
from deceiver.core.mario.levels.level import Level, packed, unpacked
from deceiver.core.mario.levels.structure import repair
from deceiver.core.mario.levels.tiles import IS_SOLID, Tiles
from deceiver.core.mario.solver import solve
from deceiver.core.seeds import stream_seed
from deceiver.generators.level_gan import WINDOW_COLUMNS

WINDOWS = 4  # of a level
POOL_LEVELS, FRESH_LEVELS, FRESH_EVERY_STEPS = 256, 16, 65_536
EDGE_POOL_LEVELS = 64  # since the edge moves on
STATES_PER_COLUMN = 30  # for the solver
TRIES = 20  # for each level


class Stream:
    def __init__(self, config: DeepConfig, material: Material) -> None:
        self._config, self._gan, self._real = config, material.gan, material.real
        if config.source == "one-real":
            self._real = [self._real[stream_seed(config.seed, "level") % len(self._real)]]
        self._generated: list[Level] = []
        self.made = 0  # levels
        self.search_steps = 0  # played to judge candidates, and not learnt from

    @property
    def levels(self) -> list[Level]:
        """To draw from evenly. Where there are both, the fewer repeat to make up about half."""
        real, generated = self._real, self._generated
        if not (real and generated):
            return real or generated
        most = max(len(real), len(generated))
        return real * round(most / len(real)) + generated * round(most / len(generated))

    def refresh(self, turn: int, brain: Callable[[], Brain]) -> None:
        """New levels push the oldest out."""
        if not self._config.uses("gan"):
            return
        rng = np.random.default_rng(stream_seed(self._config.seed, "levels", turn))
        edge = None
        if self._config.source == "edge" and turn:
            edge, steps = edge_windows(self._gan, brain(), rng)
            self.search_steps += steps
        wanted, fresh = FRESH_LEVELS if turn else 4 * FRESH_LEVELS, list[Level]()
        for _ in range(TRIES * wanted):
            windows = self._gan.sample(WINDOWS, rng) if edge is None else rng.choice(edge, WINDOWS)
            tiles = repair(np.hstack(list(windows)))
            fresh += _playable_part(roughened(tiles, rng) if rng.random() < self._config.roughen else tiles)
            if len(fresh) == wanted:
                break
        if not (fresh or self._generated):
            raise JobError(
                f"The GAN {self._gan.name!r} gave no playable level in {TRIES * wanted:,} tries.",
                "Train it for longer, or on levels that can be finished.",
            )
        self._generated = [*self._generated, *fresh][-(POOL_LEVELS if edge is None else EDGE_POOL_LEVELS) :]
        self.made += len(fresh)

    def state(self) -> dict[str, Any]:
        return {"generated": packed(self._generated), "made": self.made, "search_steps": self.search_steps}

    def restore(self, state: dict[str, Any]) -> None:
        self._generated = unpacked(state["generated"])
        self.made, self.search_steps = state["made"], state["search_steps"]


def _playable_part(tiles: Tiles) -> list[Level]:
    """As far as the solver gets, unless that is under a window's width."""
    if IS_SOLID[tiles].all():
        return []
    level = Level(tiles)
    solution = solve(level, budget=STATES_PER_COLUMN * level.columns, thorough=False)
    if solution.solved:
        return [level]
    columns = solution.reached.column + 1
    return [Level(tiles[:, :columns].copy())] if columns >= WINDOW_COLUMNS else []
