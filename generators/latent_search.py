"""Search a generator's latent space for a vector of no cost, with CMA-ES or at random."""

import sys
import warnings
from collections.abc import Callable
from functools import cache
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

POPULATION = 16
STEP_SIZE = 0.5  # CMA-ES starts this wide, around the best of the first batch

Method = Literal["cma", "random"]
Costs = Callable[[NDArray[np.float64]], NDArray[np.float64]]


def minimise(costs: Costs, size: int, *, method: Method, budget: int, rng: np.random.Generator) -> int:
    """Show `costs` batches of latents until one costs 0 or `budget` is spent. Returns how many it saw.

    The caller keeps what it wants of the best. Both methods begin with the same draws from N(0, I).
    """
    strategy = None
    for seen in range(POPULATION, budget + POPULATION, POPULATION):
        latents = np.array(strategy.ask()) if strategy else rng.standard_normal((POPULATION, size))
        values = costs(latents)
        if values.min() <= 0 or seen >= budget:
            break
        if strategy:
            strategy.tell(list(latents), values.tolist())
        elif method == "cma":
            strategy = _strategy(latents[values.argmin()], rng)
    return seen


def _strategy(start: NDArray[np.float64], rng: np.random.Generator) -> Any:
    options = {
        "popsize": POPULATION,
        "randn": lambda *shape: rng.standard_normal(shape),
        "seed": np.nan,  # which leaves numpy's global generator alone
        "verbose": -9,  # and the working folder
        "signals_filename": "",
    }
    return _cma().CMAEvolutionStrategy(start, STEP_SIZE, options)


@cache
def _cma() -> Any:
    """cma loads pyplot and scipy.stats if it can. It needs neither, and they take longer than a search."""
    hidden = [name for name in ("matplotlib", "scipy.stats") if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        with warnings.catch_warnings(action="ignore"):
            import cma
    finally:
        for name in hidden:
            del sys.modules[name]
    return cma
