"""From results to estimates and verdicts, for each task and over all of them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from deceiver.core.reports import statistics
from deceiver.core.reports.arms import against_controls
from deceiver.core.reports.results import ALL_GAMES, Result, Task
from deceiver.core.reports.statistics import Comparison, Estimate, Scores

MEASURES = {"final": "final score", "area": "area under the curve", "best": "best point"}
_CONTROLS = ("oversample", "none")


class Summary(NamedTuple):
    task: Task
    arm: str
    runs: int
    estimates: dict[str, Estimate]  # interquartile means, by measure


class Verdict(NamedTuple):
    task: Task | str
    measure: str
    arm: str
    against: str
    comparison: Comparison
    verdict: str
    caveat: str  # what keeps the two arms from being level

    def __str__(self) -> str:
        if self.verdict in ("better", "worse"):
            return f"{self.task}: {self.arm} is {self.verdict} than {self.against}. {self.caveat}".strip()
        return f"{self.task}: {self.arm} against {self.against}: {self.verdict}. {self.caveat}".strip()


def judge(
    task: Task | str,
    measure: str,
    pairs: Sequence[tuple[str, str]],
    scores: Callable[[str], Sequence[Scores]],
    caveats: Callable[[str, str], Iterable[str]],
) -> list[Verdict]:
    """Compare each pair of arms, correcting for how many pairs there are."""
    found = [statistics.compare(scores(arm), scores(against)) for arm, against in pairs]
    return [
        Verdict(task, measure, *pair, comparison, verdict, " ".join(caveats(*pair)))
        for pair, comparison, verdict in zip(pairs, found, statistics.verdicts(found), strict=True)
    ]


def unlevel(ours: int, theirs: int, unit: str) -> list[str]:
    return [f"They are not level: {ours:,} {unit} against {theirs:,}."] * (ours != theirs)


def area_under_curve(result: Result, floor: float, horizon: float) -> float:
    """The mean score from step 0 to `horizon`.

    The curve starts at `floor` and stays there while steps go to collection before the agent's first.
    After its last evaluation it stays level.
    """
    collected = result.steps[-1] - result.config.steps if result.config.collect.source == "random" else 0
    x = np.array([0, collected, *result.steps, horizon])
    return float(np.trapezoid([floor, floor, *result.scores, result.scores[-1]], x) / horizon)


class Analysis:
    def __init__(self, results: Sequence[Result], without_samples: Sequence[Result] = ()) -> None:
        self.results, self._without_samples = results, without_samples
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
        self.scopes = {task: [task] for task in self.tasks} | self._over_games()
        self.summaries: list[Summary] = []
        self.verdicts: list[Verdict] = []
        for scope, tasks in self.scopes.items():
            arms = [arm for arm in self.arms if all(self.of(task, arm) for task in tasks)]
            for arm in arms:
                estimates = {m: statistics.interquartile_mean(self._scores(tasks, arm, m)) for m in MEASURES}
                self.summaries.append(
                    Summary(scope, arm, sum(len(self.of(t, arm)) for t in tasks), estimates)
                )
            for measure in ("final", "area"):
                self.verdicts += self._judge(scope, tasks, arms, measure)

    def of(self, task: Task, arm: str | None = None) -> list[Result]:
        return [result for result in self.results if result.task == task and arm in (None, result.arm)]

    def conclusions(self) -> list[str]:
        """The verdicts on the final score, and a line for each other arm that has lost runs."""
        final = [verdict for verdict in self.verdicts if verdict.measure == "final"]
        judged = {(verdict.task, arm) for verdict in final for arm in (verdict.arm, verdict.against)}
        others = sorted({(result.task, result.arm) for result in self._without_samples} - judged)
        return [*map(str, final), *(f"{task}: {self._lost([task], arm)}" for task, arm in others)]

    def _over_games(self) -> dict[Task, list[Task]]:
        """For each chance of sticky actions. An edited game counts once, as its newest run played it."""
        newest = sorted(self.tasks, key=lambda task: max(r.run.manifest().created for r in self.of(task)))
        games: dict[float, dict[str, Task]] = {}
        for task in newest:
            games.setdefault(task.sticky_actions, {})[task.game] = task
        return {
            Task(ALL_GAMES, sticky_actions): sorted(tasks.values())
            for sticky_actions, tasks in sorted(games.items())
            if len(tasks) > 1
        }

    def _scores(self, tasks: Sequence[Task], arm: str, measure: str) -> list[Scores]:
        """Over several tasks, 0 is the lowest evaluation that any run had on a task and 1 the highest."""
        strata = []
        for task in tasks:
            low, high = self._ranges[task] if tasks[1:] else (0.0, 1.0)
            values = np.array([self.measures[str(result.run.path)][measure] for result in self.of(task, arm)])
            strata.append((values - low) / (high - low or 1.0))
        return strata

    def _lost(self, tasks: Sequence[Task], arm: str) -> str:
        """Runs find no rewards when they play badly, so those that are left are no fair sample."""
        lost = sum(result.task in tasks and result.arm == arm for result in self._without_samples)
        kept = sum(len(self.of(task, arm)) for task in tasks)
        if not kept:
            return f"{arm} has no result, since none of its runs got samples."
        words = f"Leaving out {lost:,} of {lost + kept:,} runs of {arm}, which got no samples, may bias it."
        return words if lost else ""

    def _judge(self, scope: Task, tasks: Sequence[Task], arms: Sequence[str], measure: str) -> list[Verdict]:
        def steps(arm: str) -> int:
            return round(fmean(fmean(result.steps[-1] for result in self.of(task, arm)) for task in tasks))

        def caveats(arm: str, against: str) -> Iterator[str]:
            yield from unlevel(steps(arm), steps(against), "counted steps")
            yield from filter(None, (self._lost(tasks, arm), self._lost(tasks, against)))

        pairs = against_controls(arms, _CONTROLS)
        return judge(scope, measure, pairs, lambda arm: self._scores(tasks, arm, measure), caveats)
