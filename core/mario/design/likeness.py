"""How generated tiles compare with a corpus, and with each other."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from deceiver.core.mario.levels.tiles import Tile, Tiles

SMOOTHING = 1e-5  # added to each pattern's count, so that one which is never generated costs a finite amount


def pattern_kl(corpus: Sequence[Tiles], generated: Sequence[Tiles], size: int) -> float:
    """KL(corpus ‖ generated) in nats, between the frequencies of `size` × `size` patterns of tiles."""
    real, made = _patterns(corpus, size, size), _patterns(generated, size, size)
    kinds, indices = np.unique(np.concatenate([real, made]), return_inverse=True)
    p, q = (np.bincount(part, minlength=len(kinds)) + SMOOTHING for part in np.split(indices, [len(real)]))
    p, q = p / p.sum(), q / q.sum()
    return float(np.sum(p * np.log(p / q)))


def copied_share(corpus: Sequence[Tiles], generated: Sequence[Tiles], columns: int) -> float:
    """The share of full-height windows, at every offset, that stand somewhere in the corpus."""
    rows = len(corpus[0])
    return float(np.isin(_patterns(generated, rows, columns), _patterns(corpus, rows, columns)).mean())


def distinct_share(levels: Sequence[Tiles], columns: int) -> float:
    """The share of full-height windows that are left when repeats are taken out."""
    windows = _patterns(levels, len(levels[0]), columns)
    return len(np.unique(windows)) / len(windows)


def mean_difference(levels: Sequence[Tiles]) -> float:
    """The share of cells in which two of these levels, which are all one size, differ on average."""
    stack = np.stack(levels)
    holders = np.stack([np.count_nonzero(stack == tile, axis=0) for tile in Tile])
    return float(1 - (holders * (holders - 1)).sum(axis=0).mean() / (len(stack) * (len(stack) - 1)))


def _patterns(levels: Sequence[Tiles], rows: int, columns: int) -> NDArray[np.uint64]:
    """A 64-bit hash of every window."""
    weights = np.random.default_rng(0).integers(2**64, size=(rows, columns), dtype=np.uint64)
    windows = (sliding_window_view(tiles, (rows, columns)) for tiles in levels)
    return np.concatenate([np.einsum("yxij,ij->yx", window, weights).ravel() for window in windows])
