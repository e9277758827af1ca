"""Measure a level GAN and its search: playability, likeness to the corpus, variety and copying."""

from collections.abc import Callable, Sequence
from statistics import fmean, median
from typing import Any, get_args

import numpy as np

from deceiver.core.errors import InputError
from deceiver.core.mario.design.gan import LevelGan
from deceiver.core.mario.design.likeness import copied_share, distinct_share, mean_difference, pattern_kl
from deceiver.core.mario.design.segments import crop, segment_widths
from deceiver.core.mario.generate import Generated, generate
from deceiver.core.mario.levels.level import Level
from deceiver.core.mario.levels.structure import broken, count, repair
from deceiver.core.mario.levels.text import as_vglc
from deceiver.core.mario.levels.tiles import Tiles
from deceiver.core.mario.request import Request
from deceiver.core.mario.solver import solve
from deceiver.generators.latent_search import Method
from deceiver.generators.level_gan import WINDOW_COLUMNS

WIDTH = 200
MAX_LEVELS = 2000
UNSEARCHED_BUDGET = 1_000_000  # states for each level
COMPARED_BUDGET = 320  # latents for each segment, in one attempt
COMPARED_REQUESTS = {
    "default": Request(WIDTH),
    "demanding": Request(WIDTH, gaps=12, enemies=30, coins=20, pipes=3),
}


def assess(
    gan: LevelGan, corpus: Sequence[Tiles], levels: int, progress: Callable[[str], None] = lambda stage: None
) -> dict[str, Any]:
    """Over the seeds from 0 to `levels` - 1. `corpus` is at the GAN's height."""
    if not 2 <= levels <= MAX_LEVELS:
        raise InputError(f"A GAN cannot be assessed on {levels:,} levels.", f"Ask for 2 to {MAX_LEVELS:,}.")
    report: dict[str, Any] = {
        "gan": gan.name,
        "levels": levels,
        "width": WIDTH,
        "corpus": _per_200_columns(corpus),
    }
    progress("Levels from random latents")
    report["unsearched"] = _unsearched(gan, corpus, levels)
    progress("Searched levels")
    made = [generate(seed, Request(WIDTH), gan) for seed in range(levels)]
    tiles = [generated.level.tiles for generated in made]
    report["searched"] = {
        "playable": fmean(solve(Level(level)).solved is True for level in tiles),
        "repaired_tiles": sum(generated.repaired_tiles for generated in made) / np.size(tiles),
    } | _quality(tiles, corpus)
    report["search"] = []
    for name, request in COMPARED_REQUESTS.items():
        for method in get_args(Method):
            progress(f"The {name} request with {method} search")
            made = [
                generate(seed, request, gan, method=method, budget=COMPARED_BUDGET, attempts=1)
                for seed in range(levels)
            ]
            report["search"].append({"request": name, "method": method} | _effort(made, request))
    return report


def _unsearched(gan: LevelGan, corpus: Sequence[Tiles], levels: int) -> dict[str, Any]:
    widths, raw, repaired = segment_widths(WIDTH), [], []
    for seed in range(levels):
        windows = gan.sample(len(widths), np.random.default_rng(seed))
        raw.append(as_vglc(np.hstack([crop(*pair) for pair in zip(windows, widths, strict=True)])))
        repaired.append(repair(raw[-1]))
    verdicts = [solve(Level(tiles), budget=UNSEARCHED_BUDGET).solved for tiles in raw]
    return {
        "playable": verdicts.count(True) / levels,
        "out_of_budget": verdicts.count(None) / levels,
        "repaired_tiles": float(np.mean(np.array(raw) != repaired)),
    } | _quality(raw, corpus)


def _quality(levels: list[Tiles], corpus: Sequence[Tiles]) -> dict[str, Any]:
    return {
        "with_broken_parts": fmean(broken(tiles).any() for tiles in levels),
        **{f"pattern_kl_{size}x{size}": pattern_kl(corpus, levels, size) for size in (2, 3, 4)},
        "copied_windows": copied_share(corpus, levels, WINDOW_COLUMNS),
        "copied_half_windows": copied_share(corpus, levels, WINDOW_COLUMNS // 2),
        "distinct_windows": distinct_share(levels, WINDOW_COLUMNS),
        "cells_that_differ": mean_difference(levels),
    } | _per_200_columns(levels)


def _per_200_columns(levels: Sequence[Tiles]) -> dict[str, Any]:
    scale = 200 / sum(tiles.shape[1] for tiles in levels)
    counts = [count(tiles) for tiles in levels]
    return {
        name: scale * sum(getattr(c, name) for c in counts) for name in ("gaps", "enemies", "coins", "pipes")
    }


def _effort(made: list[Generated], request: Request) -> dict[str, Any]:
    targets = request.preferences() | request.asked
    errors = [
        sum(abs(generated.got[name] - target) for name, target in targets.items()) for generated in made
    ]
    return {
        "met": fmean(not generated.misses for generated in made) if request.asked else None,
        "mean_error": fmean(errors),
        "mean_error_se": float(np.std(errors, ddof=1) / len(errors) ** 0.5),
        "median_latents": median(generated.latents_tried for generated in made),
        "mean_latents": fmean(generated.latents_tried for generated in made),
    }
