"""Scores on the scale that the Atari literature uses, where random play is 0 and a human tester 1."""

import csv
from collections.abc import Mapping
from functools import cache
from typing import Any

from deceiver.assets import ASSETS


@cache
def _published() -> dict[str, tuple[float, float]]:
    """Of 57 games, as Wang et al. (2016) give them with their duelling networks."""
    rows = csv.DictReader((ASSETS / "human-scores.csv").read_text("utf-8").splitlines())
    return {row["game"]: (float(row["random"]), float(row["human"])) for row in rows}


def normalised(game: str, score: float | None) -> float | None:
    """Both ends are the published ones, so that the figure can stand beside those of papers."""
    if score is None or game not in _published():
        return None
    random, human = _published()[game]
    return (score - random) / (human - random)


def score_context(settings: Mapping[str, Any], results: Mapping[str, Any], version: int) -> dict[str, Any]:
    """What a training run's score is read with. Each is None until it is known. Format 1 stored none."""
    score = results.get("score")
    known = float(score) if isinstance(score, int | float) and abs(score) < 1e300 else None
    return {
        "view": results.get("view", "pixels" if version == 1 else None),
        "score_random": results.get("score_random"),
        "score_normalised": normalised(str(settings.get("game")), known),
    }
