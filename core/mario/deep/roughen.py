"""Break a level up at random, into heights, pillars and leaps that its maker seldom draws."""

import numpy as np

from deceiver.core.mario.levels.structure import repair
from deceiver.core.mario.levels.tiles import IS_SOLID, Tile, Tiles

WIDEST_PIT, HIGHEST_STEP, HEADROOM = 10, 5, 5


def roughened(tiles: Tiles, rng: np.random.Generator) -> Tiles:
    """Strips of columns are lifted and pulled apart, and some gain enemies. It may not be playable."""
    pits, steps, floating, crowd = rng.random(4) * (0.8, 0.8, 1.0, 0.2)  # this level's character
    mean_width, rows = rng.uniform(3, 12), len(tiles)
    parts, column, lift = [], 0, 0
    while column < tiles.shape[1]:
        width = int(rng.geometric(1 / mean_width)) + (0 if column else 4)
        if rng.random() < steps:
            lift = int(rng.integers(min(lift + HIGHEST_STEP, rows - HEADROOM) + 1))
        strip = tiles[:, column : column + width]
        if column and rng.random() < 0.1:
            strip = _pipe(rows, rng)
        parts.append(_lifted(strip, lift, rng.random() < floating))
        if rng.random() < pits:
            parts.append(np.zeros((rows, rng.integers(1, WIDEST_PIT + 1)), np.uint8))
        column += width
    rough = repair(np.hstack(parts))
    room = (rough[:-1] == Tile.EMPTY) & IS_SOLID[rough[1:]] & (rng.random(rough[1:].shape) < crowd / 2)
    rough[:-1, 8:][room[:, 8:]] = Tile.GOOMBA
    return rough


def _pipe(rows: int, rng: np.random.Generator) -> Tiles:
    strip = np.zeros((rows, 2), np.uint8)
    top = max(rows - int(rng.integers(2, 6)), 0)
    strip[top] = Tile.PLANT_PIPE, Tile.PIPE_TOP_RIGHT
    strip[top + 1 :] = Tile.PIPE_LEFT, Tile.PIPE_RIGHT
    strip[-1] = Tile.GROUND
    return strip


def _lifted(strip: Tiles, lift: int, floats: bool) -> Tiles:
    """What leaves the top is lost. Underneath is either nothing, or more of the bottom row."""
    under = np.where(IS_SOLID[strip[-1]] & (not floats), Tile.GROUND, Tile.EMPTY).astype(np.uint8)
    return np.vstack([strip[lift:], np.tile(under, (lift, 1))])
