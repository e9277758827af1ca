"""Reports on a small and a large sweep, and following them, beside the script that a user would write.

The runs are real folders with made-up metrics, as many lines as a run of two million steps logs.
"""

import csv
import io
import json
import os
import tempfile
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import combinations, product
from pathlib import Path
from typing import Any
from unittest.mock import patch

import msgspec
import numpy as np
from matplotlib.figure import Figure
from scipy import stats

from deceiver.core.bench.apart import Work
from deceiver.core.bench.rows import Row, cost
from deceiver.core.reports.report import write_report
from deceiver.core.reports.standings import standings_of
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.listing import Listing
from deceiver.core.runs.metrics import MetricsWriter
from deceiver.core.runs.store import create_run
from deceiver.core.stopwatch import seconds
from deceiver.core.sweeps.grid import Sweep, load_sweep
from deceiver.core.sweeps.plan import in_charge, unfinished
from deceiver.core.sweeps.survey import Survey

LINES, LINES_AN_EVALUATION = 2000, 50
_METRICS = ("train/score", "train/epsilon", "losses/td", "td_error/real", "td_error/synthetic", "q/real")
_METHODS = ["none", "oversample", "deceiver", "flip", "shift"]
_GRIDS = (
    {"game": ["pong"], "method": _METHODS[:2], "seed": list(range(3))},
    {"game": ["pong", "boxing", "riverraid"], "method": _METHODS, "seed": list(range(20))},
)

Curves = dict[str, dict[str, Any]]  # (seed, evaluation) scores, by game and method


def measure() -> Iterator[Row]:
    for grid in _GRIDS:
        with tempfile.TemporaryDirectory() as root, patch.dict(os.environ, DECEIVER_RUNS=f"{root}/runs"):
            (path := Path(root, "bench.toml")).write_bytes(
                msgspec.toml.encode(grid | {"steps": LINES * 1000})
            )
            yield from _measure_on(path, _finished(load_sweep(str(path))))


def _measure_on(path: Path, runs: list[RunFolder]) -> Iterator[Row]:
    follow = partial(_survey, Survey(), Listing())
    works: dict[str, tuple[Work, Work, str]] = {
        "report on": (
            partial(write_report, runs, path.with_name("report"), force=True),
            lambda: _plain_figures(curves := _plain_curves(runs), _plain_statistics(curves, 3)),
            "json, scipy.stats and matplotlib",
        ),
        "scores of": (
            partial(standings_of, runs),
            lambda: _plain_statistics(_plain_curves(runs), 1),
            "json and scipy.stats",
        ),
        "plan": (
            lambda: unfinished(load_sweep(str(path))),
            partial(_plain_survey, runs),
            "reading each run's settings and state",
        ),
        "follow": (follow, partial(_plain_survey, runs), "reading each run's settings and state"),
    }
    for name, (work, plain, against) in works.items():
        ours, theirs = seconds(work, plain, at_least=0.5, rounds=1)
        yield cost(f"{name} {len(runs)} runs", ours, "s", theirs, against)


def _finished(sweep: Sweep) -> list[RunFolder]:
    rng = np.random.default_rng(0)
    with in_charge(sweep):
        for seed, member in enumerate(sweep.members):
            run = create_run(sweep.kind, member.config, seed=seed, stem="", name=member.run.name)
            metrics = MetricsWriter(run.metrics_path)
            for line, values in enumerate(rng.random((LINES, len(_METRICS))).tolist(), 1):
                metrics.write(1000 * line, line, dict(zip(_METRICS, values, strict=True)))
                if line % LINES_AN_EVALUATION == 0:
                    score = 20 * line / LINES + rng.normal()
                    scores = {"eval/score": score, "eval/score_clipped": score, "eval/env_steps": 1000 * line}
                    metrics.write(1000 * line, line, scores)
            metrics.close()
            run.write_json(run.state_path.name, msgspec.structs.replace(run.state(), status="finished"))
    return sweep.record.runs()


def _survey(survey: Survey, listing: Listing) -> str:
    """What the console asks each second."""
    return survey.refresh(listing.refresh())["bench"].status


def _plain_survey(runs: list[RunFolder]) -> list[Any]:
    return [
        (tomllib.loads(r.config_path.read_text("utf-8")), json.loads(r.state_path.read_text("utf-8")))
        for r in runs
    ]


def _plain_curves(runs: list[RunFolder]) -> Curves:
    curves = defaultdict[str, dict[str, Any]](lambda: defaultdict(list))
    for run in runs:
        config = tomllib.loads(run.config_path.read_text("utf-8"))
        with run.metrics_path.open(encoding="utf-8") as file:
            scores = [line["eval/score"] for line in map(json.loads, file) if "eval/score" in line]
        curves[config["game"]][config["method"]].append(scores)
    return {game: {method: np.array(c) for method, c in arms.items()} for game, arms in curves.items()}


def _plain_statistics(curves: Curves, measures: int) -> dict[tuple[str, str, int], Any]:
    """Intervals of the final score, the area and the best point, and tests of the first two."""
    middle, found = partial(stats.trim_mean, proportiontocut=0.25), {}
    reducers = [lambda c: c[:, -1], lambda c: c.mean(axis=1), lambda c: c.max(axis=1)][:measures]
    for (game, arms), (measure, reduce) in product(curves.items(), enumerate(reducers)):
        scores = {method: reduce(curve) for method, curve in arms.items()}
        for method, own in scores.items():
            found[game, method, measure] = stats.bootstrap(
                [own], middle, method="percentile"
            ).confidence_interval
        for control, method in combinations(scores, 2) if measure < 2 else ():
            if control in _METHODS[:2]:
                stats.mannwhitneyu(scores[method], scores[control])
    return found


def _plain_figures(curves: Curves, intervals: dict[tuple[str, str, int], Any]) -> None:
    """For each game, two panels of curves and three of intervals, as PDF and PNG. And one table."""
    for game, arms in curves.items():
        lines, bars = (Figure((10, height), layout="constrained") for height in (4, 2.5))
        for axes, (method, curve) in product(lines.subplots(1, 2, sharey=True), arms.items()):
            mean, reach = curve.mean(axis=0), 2 * stats.sem(curve)
            axes.plot(mean, ".-", label=method)
            axes.fill_between(range(len(mean)), mean - reach, mean + reach, alpha=0.15)
        lines.axes[0].legend()
        for (measure, axes), method in product(enumerate(bars.subplots(1, 3, sharey=True)), arms):
            axes.plot(intervals[game, method, measure], [method] * 2, linewidth=9)
        for figure, ending in product((lines, bars), ("pdf", "png")):
            figure.savefig(io.BytesIO(), format=ending, dpi=150)
    csv.writer(io.StringIO()).writerows((*key, *interval) for key, interval in intervals.items())
