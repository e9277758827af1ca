"""Search the GAN's latent space for windows that the agent finishes about half of the time."""

import numpy as np
from numpy.typing import NDArray

from deceiver.core.mario.deep.pilot import Brain
from deceiver.core.mario.design.gan import LevelGan
from deceiver.core.mario.episodes import Episodes
from deceiver.core.mario.game import Game
from deceiver.core.mario.levels.level import Level
from deceiver.core.mario.levels.structure import repair
from deceiver.core.mario.levels.tiles import TILE_PX, Tile, Tiles
from deceiver.core.mario.state import ACTION_NAMES, Status
from deceiver.generators.latent_search import minimise
from deceiver.generators.level_gan import LATENT_SIZE

SEARCHES, BUDGET, KEPT = 4, 64, 64  # latents for each search, and the windows kept in all
TRIES, EPSILON, TICKS = 6, 0.05, 120  # of each window
RUN_UP, LANDING = 6, 2  # columns of plain floor around it


def finish_rates(windows: Tiles, brain: Brain, rng: np.random.Generator) -> tuple[NDArray[np.float64], int]:
    """Of each window, and the steps that it took to tell. Tries differ in their start and a few moves."""
    floor = np.zeros((windows.shape[1], RUN_UP), np.uint8)
    floor[-1] = Tile.GROUND
    levels = [Level(np.hstack([floor, window, floor[:, :LANDING]])) for window in windows]
    episodes = Episodes(len(levels) * TRIES, levels, "centred", brain.hold_ticks, checkpoints=False)
    for number, level in enumerate(levels):
        game = Game(level)
        for index in range(number * TRIES, (number + 1) * TRIES):
            episodes.place(index, game)
    episodes.states["x"] += rng.uniform(0, 2 * TILE_PX, len(episodes.states))
    steps = 0
    for _ in range(TICKS // brain.hold_ticks):
        if not (playing := episodes.statuses == Status.PLAYING.value).any():
            break
        actions = rng.integers(len(ACTION_NAMES), size=len(playing))
        greedy = playing & (rng.random(len(playing)) >= EPSILON)
        actions[greedy] = brain.values(episodes.observe()[greedy]).argmax(axis=1)
        episodes.step(actions)
        steps += int(playing.sum())
    return (episodes.statuses == Status.FINISHED.value).reshape(-1, TRIES).mean(axis=1), steps


def edge_windows(gan: LevelGan, brain: Brain, rng: np.random.Generator) -> tuple[Tiles, int]:
    """The windows nearest to the edge among those that CMA-ES tried, and the steps that were played."""
    windows: list[Tiles] = []
    distances: list[float] = []
    played = 0

    def costs(latents: NDArray[np.float64]) -> NDArray[np.float64]:
        nonlocal played
        made = np.array([repair(window) for window in gan.windows(latents)])
        rates, steps = finish_rates(made, brain, rng)
        played += steps
        windows.extend(made)
        distances.extend(np.abs(rates - 0.5))
        return 1 + np.abs(rates - 0.5)  # a cost of 0 would end the search at its first find

    for _ in range(SEARCHES):
        minimise(costs, LATENT_SIZE, method="cma", budget=BUDGET, rng=rng)
    return np.array(windows)[np.argsort(distances, kind="stable")[:KEPT]], played
