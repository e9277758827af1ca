"""Runs as results to compare: a task, an arm, a seed and an evaluation curve each."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from deceiver.core.atari.config import AtariConfig, preset_layers
from deceiver.core.atari.outputs import Outputs
from deceiver.core.errors import DeceiverError, InputError
from deceiver.core.reports.arms import into_arms, telling_keys
from deceiver.core.reports.statistics import Scores
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.metrics import Series, read_metrics
from deceiver.core.runs.store import find_run, list_runs
from deceiver.core.settings import flatten, resolve
from deceiver.core.sweeps.record import find_sweep, status_of


class Result(NamedTuple):
    run: RunFolder
    config: AtariConfig
    arm: str  # the method, and whatever else tells it from the other arms
    steps: Scores  # collection included
    seconds: Scores  # the generators' training included
    scores: Scores
    clipped: Scores

    @property
    def task(self) -> str:
        return self.config.game


def mean_curve(
    results: Sequence[Result], x: Literal["steps", "seconds"], y: str = "scores"
) -> tuple[Scores, Scores]:
    """Each evaluation's mean x over an arm's seeds, and the scores as (seed, evaluation)."""
    points = min(len(result.steps) for result in results)
    xs, ys = (np.array([getattr(result, name)[-points:] for result in results]) for name in (x, y))
    return xs.mean(axis=0), ys


def read_evaluations(run: RunFolder) -> dict[str, Series]:
    return read_metrics(run.metrics_path, "eval/")


def runs_named(names: Sequence[str]) -> list[RunFolder]:
    """Each name is a sweep's or a run's. No names stand for every run."""
    runs = []
    for name in names:
        runs += sweep.runs() if (sweep := find_sweep(name)) else [find_run(name)]
    return list(dict.fromkeys(runs)) if names else list_runs()


def _read(run: RunFolder) -> Result:
    if (status := status_of(run)) != "finished":
        raise InputError(f"its status is {status}")
    if run.manifest().kind != "atari":
        raise InputError("it trains no agent")
    metrics = read_evaluations(run)
    if not {"eval/score", "eval/score_clipped", "eval/env_steps"} <= set(metrics):
        raise InputError("it has no evaluation")
    config, scores = run.config(AtariConfig), metrics["eval/score"]
    if scores.steps[-1] != config.steps:
        raise InputError("its final weights were not evaluated")
    steps = np.array(metrics["eval/env_steps"].values)
    seconds, report = np.array(scores.seconds), Outputs(run, 1).report()
    if report and "generators_from" in run.state().results:
        # It would have had to train them. Counted steps exceed the agent's from that point on.
        seconds += report.seconds * (steps > np.array(scores.steps))
    clipped = np.array(metrics["eval/score_clipped"].values)
    return Result(run, config, "", steps, seconds, np.array(scores.values), clipped)


def _telling_keys(configs: Sequence[AtariConfig]) -> list[str]:
    """Settings that differ between runs of one game and are not explained by the preset."""
    presets = {
        c: flatten(resolve(AtariConfig, *preset_layers(*c))) for c in {(c.game, c.preset) for c in configs}
    }
    changed = {"preset"} | {
        key
        for config in configs
        for key, value in flatten(config).items()
        if config.uses(key) and value != presets[config.game, config.preset][key]
    }
    return [key for key in telling_keys(configs, lambda config: config.game) if key in changed]


def load_results(runs: Sequence[RunFolder]) -> tuple[list[Result], dict[str, str]]:
    """The results, and why each other run is left out, by its name."""
    loaded, left_out = [], {}
    for run in runs:
        try:
            loaded.append(_read(run))
        except DeceiverError as error:
            left_out[run.name] = error.cause.rstrip(".")
    keys, results = _telling_keys([result.config for result in loaded]), list[Result]()
    for task in sorted({result.task for result in loaded}):
        arms = into_arms((result for result in loaded if result.task == task), "method", keys, left_out)
        results += [result._replace(arm=arm) for arm in sorted(arms) for result in arms[arm]]
    return results, left_out
