"""Search the GAN's latent space for the next segment of a level."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deceiver.core.mario.design.gan import LevelGan
from deceiver.core.mario.levels.level import Level
from deceiver.core.mario.levels.structure import count, repair
from deceiver.core.mario.levels.text import as_vglc
from deceiver.core.mario.levels.tiles import IS_FLOOR, IS_SOLID, IS_WALKER, Tiles
from deceiver.core.mario.solver import solve
from deceiver.generators.latent_search import Method, minimise
from deceiver.generators.level_gan import LATENT_SIZE, WINDOW_COLUMNS

UNPLAYABLE_COST = 1000.0
REPAIR_COST = 0.5  # for each tile
EDGE_COST = 2.0  # for each fault at the segment's edges
STATES_PER_COLUMN = 80  # a segment that takes the solver longer than this counts as unplayable
CALM_COLUMNS, FLOORED_COLUMNS = 8, 3  # a level begins with no enemy, and begins and ends with a floor


class Goal(NamedTuple):
    """Each unit outside `low` to `high` costs `weight`."""

    low: float
    high: float
    weight: float


class Segment(NamedTuple):
    tiles: Tiles
    repaired: int  # tiles that differ from the generator's
    amounts: dict[str, float]  # what it adds to the level
    cost: float


@dataclass
class SegmentSearch:
    """`before` is the end of the level so far, which Mario must cross too: a join can be impassable."""

    gan: LevelGan
    before: Tiles
    columns: int
    is_last: bool
    goals: dict[str, Goal]
    vglc_only: bool  # keep to what the corpus's format can say
    best: Segment | None = field(default=None, init=False)
    """The cheapest that the solver has finished."""
    _jumps_before: int = field(default=0, init=False)
    _states_before: int = field(default=0, init=False)

    def run(self, method: Method, budget: int, rng: np.random.Generator) -> int:
        """Returns how many latents it tried."""
        if self.before.size and not self._approach():
            return 0
        return minimise(self._costs, LATENT_SIZE, method=method, budget=budget, rng=rng)

    def _approach(self) -> bool:
        """Play what comes before. Cut from a longer level, it may begin in a trap, and then begins later."""
        for first in range(0, self.before.shape[1] - CALM_COLUMNS, CALM_COLUMNS):
            tiles = self.before[:, first:]
            solution = solve(Level(tiles), budget=STATES_PER_COLUMN * tiles.shape[1], thorough=False)
            if solution.solved:
                self.before = tiles
                self._jumps_before, self._states_before = int(solution.end.state.jumps), solution.states
                return True
        return False

    def _costs(self, latents: NDArray[np.float64]) -> NDArray[np.float64]:
        segments = list(map(self._inspect, *self._candidates(latents)))
        costs = np.array([segment.cost for segment in segments])
        for index in np.argsort(costs, kind="stable"):
            # Playing only adds to a cost, so it is wasted on what cannot be the best, unless it counts jumps.
            if self.best and costs[index] >= self.best.cost and "jumps" not in self.goals:
                break
            segment = self._play(segments[index])
            costs[index] = segment.cost
            if segment.cost < (self.best.cost if self.best else UNPLAYABLE_COST):
                self.best = segment
        return costs

    def _candidates(self, latents: NDArray[np.float64]) -> tuple[Tiles, Tiles]:
        """(candidate, row, column), as made and as repaired. One pass does all, a column apart."""
        apart = np.zeros((self.gan.rows, len(latents), self.columns + 1), np.uint8)
        apart[..., :-1] = crop(self.gan.windows(latents), self.columns).swapaxes(0, 1)
        joined = apart.reshape(len(apart), -1)
        joined = as_vglc(joined) if self.vglc_only else joined
        made, repaired = (t.reshape(apart.shape)[..., :-1].swapaxes(0, 1) for t in (joined, repair(joined)))
        return made, repaired

    def _inspect(self, made: Tiles, tiles: Tiles) -> Segment:
        amounts: dict[str, float] = count(tiles)._asdict()
        if self.before.size and not (IS_FLOOR[self.before[-1, -1]] or IS_FLOOR[tiles[-1, 0]]):
            amounts["gaps"] -= 1  # it carries on the last segment's
            amounts["hazard"] -= 1
        repaired = int(np.count_nonzero(tiles != made))
        cost = REPAIR_COST * repaired + EDGE_COST * self._edge_faults(tiles)
        cost += sum(self._cost(name, amount) for name, amount in amounts.items())
        return Segment(tiles, repaired, amounts, min(cost, UNPLAYABLE_COST / 2))

    def _edge_faults(self, tiles: Tiles) -> int:
        """The next segment needs a place to jump off from, and the level a plain start and finish."""
        low = tiles[len(tiles) // 2 :]
        faults = int(not (IS_FLOOR[low[1:, -1]] & ~IS_SOLID[low[:-1, -1]]).any())
        if self.is_last:
            faults += int(np.count_nonzero(~IS_FLOOR[tiles[-1, -FLOORED_COLUMNS:]]))
        if not self.before.size:
            faults += int(np.count_nonzero(~IS_FLOOR[tiles[-1, :FLOORED_COLUMNS]]))
            faults += int(
                IS_SOLID[low[:-2, :FLOORED_COLUMNS]].any() + IS_WALKER[tiles[:, :CALM_COLUMNS]].sum()
            )
        return faults

    def _play(self, segment: Segment) -> Segment:
        tiles = np.hstack([self.before, segment.tiles])
        if IS_SOLID[tiles].all():
            return segment._replace(cost=3 * UNPLAYABLE_COST)
        budget = self._states_before + STATES_PER_COLUMN * self.columns
        solution = solve(Level(tiles), budget=budget, thorough=False)
        if not solution.solved:
            return segment._replace(cost=UNPLAYABLE_COST * (2 - solution.end.progress) + segment.cost)
        jumps = int(solution.end.state.jumps) - self._jumps_before
        cost = min(segment.cost + self._cost("jumps", jumps), UNPLAYABLE_COST / 2)
        return segment._replace(amounts=segment.amounts | {"jumps": jumps}, cost=cost)

    def _cost(self, name: str, amount: float) -> float:
        goal = self.goals.get(name)
        return goal.weight * max(goal.low - amount, amount - goal.high, 0) if goal else 0.0


def segment_widths(width: int) -> list[int]:
    """As few segments as the GAN's window allows, of nearly equal width."""
    return [len(part) for part in np.array_split(np.arange(width), -(-width // WINDOW_COLUMNS))]


def crop(window: Tiles, columns: int) -> Tiles:
    first = (WINDOW_COLUMNS - columns) // 2
    return window[..., first : first + columns]
