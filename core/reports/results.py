"""Runs as results to compare: a task, an arm, a seed and an evaluation curve each."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

import numpy as np

from deceiver.core.errors import DeceiverError, InputError
from deceiver.core.methods.clips.outputs import Outputs
from deceiver.core.methods.config import RunConfig, preset_layers
from deceiver.core.reports.arms import Traits, deciding_traits, into_arms, telling_keys
from deceiver.core.reports.statistics import Scores
from deceiver.core.runs.comparison import NO_SAMPLES
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.kinds import TRAINING_KIND, inputs_of
from deceiver.core.runs.listing import STICKY_ACTIONS, game_of
from deceiver.core.runs.metrics import Series, read_metrics
from deceiver.core.runs.store import NoSuchRun, find_run, list_runs
from deceiver.core.settings import OPTIONS, flatten, resolve
from deceiver.core.sweeps.record import SWEEP_PREFIX, find_sweep, status_of

ALL_GAMES = "all games"


class Task(NamedTuple):
    """What a score was measured on. Scores of different tasks are never pooled or compared."""

    game: str
    sticky_actions: float
    version: str = ""  # of the code of a user's own game

    def __str__(self) -> str:
        version = f", code {self.version}" if self.version else ""
        return f"{self.game} (sticky actions {self.sticky_actions:g}{version})"


class Result(NamedTuple):
    run: RunFolder
    config: RunConfig
    task: Task
    traits: Traits
    arm: str  # the method, and whatever else tells it from the other arms
    steps: Scores  # collection included
    seconds: Scores  # the generators' training included
    scores: Scores
    clipped: Scores


class Results(NamedTuple):
    results: list[Result]
    left_out: dict[str, str]  # why, by run
    without_samples: list[Result]  # among those, under the arm that they were meant for


def aligned(steps: Sequence[Scores], values: Sequence[Scores]) -> Scores:
    """Each run's values at the evaluations of the run that has most, as (run, evaluation).

    Runs end together. One with fewer evaluations is interpolated, and is NaN before its first.
    """
    places = max(steps, key=len)
    return np.array(
        [
            y if len(x) == len(places) else np.interp(places - places[-1], x - x[-1], y, left=np.nan)
            for x, y in zip(steps, values, strict=True)
        ]
    )


def mean_curve(
    results: Sequence[Result], x: Literal["steps", "seconds"], y: str = "scores"
) -> tuple[Scores, Scores]:
    """Each evaluation's mean x over an arm's seeds, and the scores as (seed, evaluation)."""
    steps = [result.steps for result in results]
    xs, ys = (aligned(steps, [getattr(result, name) for result in results]) for name in (x, y))
    return np.nanmean(xs, axis=0), ys


def read_evaluations(run: RunFolder) -> dict[str, Series]:
    return read_metrics(run.metrics_path, "eval/")


def _named(name: str) -> list[RunFolder]:
    if not (sweep := find_sweep(name.removeprefix(SWEEP_PREFIX))):
        if name.startswith(SWEEP_PREFIX):
            raise InputError(f"No sweep called {name.removeprefix(SWEEP_PREFIX)!r} has been started here.")
        return [find_run(name)]
    with suppress(NoSuchRun):
        run = find_run(name)
        raise InputError(
            f"{name} is the name of both a sweep and a run.",
            f"Name the sweep as {SWEEP_PREFIX}{name}, or the run by its path: {run.path}",
        )
    return sweep.runs()


def runs_named(names: Sequence[str]) -> list[RunFolder]:
    """Each name is a sweep's or a run's. No names stand for every run."""
    return list(dict.fromkeys(run for name in names for run in _named(name))) if names else list_runs()


def _read(run: RunFolder) -> Result:
    if (status := status_of(run)) != "finished":
        raise InputError(f"its status is {status}")
    if run.manifest().kind != TRAINING_KIND:
        raise InputError("it trains no agent")
    metrics = read_evaluations(run)
    if not {"eval/score", "eval/score_clipped", "eval/env_steps"} <= set(metrics):
        raise InputError("it has no evaluation")
    config, scores, reported = run.config(RunConfig), metrics["eval/score"], run.state().results
    if scores.steps[-1] < config.steps:
        raise InputError("its final weights were not evaluated")
    steps, clock = np.array(metrics["eval/env_steps"].values), np.array(scores.steps)
    seconds, report = np.array(scores.seconds), Outputs(run, 1).report()
    if report and "generators_from" in reported:
        # It would have had to train them. In format 1, counted steps exceed the agent's from then on.
        after = clock > reported["mixing_from"] if "mixing_from" in reported else steps > clock
        seconds += report.seconds * after
    settings = flatten(config)
    task = Task(game_of(settings), config.emulator.sticky_actions, inputs_of(run).get("game", ""))
    traits = deciding_traits(
        run, config, ["game", STICKY_ACTIONS, *(key for key in settings if key.startswith(OPTIONS))]
    )
    clipped = np.array(metrics["eval/score_clipped"].values)
    return Result(run, config, task, traits, "", steps, seconds, np.array(scores.values), clipped)


def _telling_keys(results: Sequence[Result]) -> list[str]:
    """Over all games, since an arm is pooled over them.

    A setting goes untold where every run has its preset's value, which its game and its preset then tell.
    """
    bases = [(result.config.game, result.config.preset, result.config.view) for result in results]
    presets = {base: flatten(resolve(RunConfig, *preset_layers(*base))) for base in set(bases)}
    changed = {"preset", "view"} | {
        key
        for result, base in zip(results, bases, strict=True)
        for key, value in result.traits.items()
        if value != presets[base].get(key)
    }
    return [key for key in telling_keys(results) if key in changed]


def load_results(runs: Sequence[RunFolder]) -> Results:
    loaded, left_out = [], {}
    for run in runs:
        try:
            loaded.append(_read(run))
        except DeceiverError as error:
            left_out[run.name] = error.cause.rstrip(".")
    empty = {r.run for r in loaded if r.traits.pop(NO_SAMPLES, None)}
    found = Results([], left_out, [])
    for sticky_actions in sorted({result.task.sticky_actions for result in loaded}):
        alike = [result for result in loaded if result.task.sticky_actions == sticky_actions]
        keys = _telling_keys(alike)
        for task in sorted({result.task for result in alike}):
            for is_empty, into in ((False, found.results), (True, found.without_samples)):
                played = [r for r in alike if r.task == task and (r.run in empty) == is_empty]
                arms = into_arms(played, "method", keys, left_out)
                into.extend(result._replace(arm=arm) for arm in sorted(arms) for result in arms[arm])
    for result in found.without_samples:
        left_out[result.run.name] = "it got no samples, so it trained as the method none does"
    return found
