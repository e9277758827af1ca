"""From results to estimates and verdicts, for each task and over all of them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from deceiver.core.reports import statistics
from deceiver.core.reports.arms import against_controls
from deceiver.core.reports.results import Result
from deceiver.core.reports.statistics import Comparison, Estimate, Scores

ALL_TASKS = "all games"
MEASURES = {"final": "final score", "area": "area under the curve", "best": "best point"}
_CONTROLS = ("oversample", "none")


class Summary(NamedTuple):
    task: str
    arm: str
    runs: int
    estimates: dict[str, Estimate]  # interquartile means, by measure


class Verdict(NamedTuple):
    task: str
    measure: str
    arm: str
    against: str
    comparison: Comparison
    verdict: str

    def __str__(self) -> str:
        if self.verdict in ("better", "worse"):
            return f"{self.task}: {self.arm} is {self.verdict} than {self.against}."
        return f"{self.task}: {self.arm} against {self.against}: {self.verdict}."


def judge(
    task: str, measure: str, pairs: Sequence[tuple[str, str]], scores: Callable[[str], Sequence[Scores]]
) -> list[Verdict]:
    """Compare each pair of arms, correcting for how many pairs there are."""
    found = [statistics.compare(scores(arm), scores(against)) for arm, against in pairs]
    judged = zip(pairs, found, statistics.verdicts(found), strict=True)
    return [Verdict(task, measure, *pair, comparison, verdict) for pair, comparison, verdict in judged]


def area_under_curve(result: Result, floor: float, horizon: float) -> float:
    """The mean score from step 0 to `horizon`.

    The curve starts at `floor` and stays there while steps go to collection before the agent's first.
    After its last evaluation it stays level.
    """
    collected = result.steps[-1] - result.config.steps if result.config.collect.source == "random" else 0
    x = np.array([0, collected, *result.steps, horizon])
    return float(np.trapezoid([floor, floor, *result.scores, result.scores[-1]], x) / horizon)


class Analysis:
    def __init__(self, results: Sequence[Result]) -> None:
        self.results = results
        self.tasks = list(dict.fromkeys(result.task for result in results))
        self.arms = sorted({result.arm for result in results})
        self.measures: dict[str, dict[str, float]] = {}  # by run's path
        self._ranges = {}
        for task in self.tasks:
            played = self.of(task)
            floor, horizon = min(r.scores[0] for r in played), max(r.steps[-1] for r in played)
            self._ranges[task] = min(r.scores.min() for r in played), max(r.scores.max() for r in played)
            for r in played:
                values = r.scores[-1], area_under_curve(r, floor, horizon), r.scores.max()
                self.measures[str(r.run.path)] = dict(zip(MEASURES, map(float, values), strict=True))
        scopes = {task: [task] for task in self.tasks} | ({ALL_TASKS: self.tasks} if self.tasks[1:] else {})
        self.summaries: list[Summary] = []
        self.verdicts: list[Verdict] = []
        for scope, tasks in scopes.items():
            arms = [arm for arm in self.arms if all(self.of(task, arm) for task in tasks)]
            for arm in arms:
                estimates = {m: statistics.interquartile_mean(self._scores(tasks, arm, m)) for m in MEASURES}
                self.summaries.append(
                    Summary(scope, arm, sum(len(self.of(t, arm)) for t in tasks), estimates)
                )
            for measure in ("final", "area"):
                self.verdicts += self._judge(scope, tasks, arms, measure)

    def of(self, task: str, arm: str | None = None) -> list[Result]:
        return [result for result in self.results if result.task == task and arm in (None, result.arm)]

    def _scores(self, tasks: Sequence[str], arm: str, measure: str) -> list[Scores]:
        """Over several tasks, 0 is the lowest evaluation that any run had on a task and 1 the highest."""
        strata = []
        for task in tasks:
            low, high = self._ranges[task] if tasks[1:] else (0.0, 1.0)
            values = np.array([self.measures[str(result.run.path)][measure] for result in self.of(task, arm)])
            strata.append((values - low) / (high - low or 1.0))
        return strata

    def _judge(self, scope: str, tasks: Sequence[str], arms: Sequence[str], measure: str) -> list[Verdict]:
        pairs = against_controls(arms, _CONTROLS)
        return judge(scope, measure, pairs, lambda arm: self._scores(tasks, arm, measure))
