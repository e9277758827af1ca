"""Runs of Mario agents, compared among those that were measured on the same levels.

The paper's agents are measured as they train, as in Mahajan et al. 2022, and deep ones by their evaluations.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, ClassVar, NamedTuple

import numpy as np

from deceiver.core.errors import DeceiverError
from deceiver.core.mario.deep import run as deep_run
from deceiver.core.mario.deep.held_out import seen_among
from deceiver.core.mario.learners import run as agent_run
from deceiver.core.mario.levels.level import Level, digest_of
from deceiver.core.reports import statistics
from deceiver.core.reports.analysis import Verdict, judge, unlevel
from deceiver.core.reports.arms import Traits, against_controls, deciding_traits, into_arms, telling_keys
from deceiver.core.reports.results import read_evaluations
from deceiver.core.reports.statistics import Scores
from deceiver.core.reports.tables import Rows, comparison_row, estimate_columns
from deceiver.core.runs.files import load_tree
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.metrics import read_metrics
from deceiver.core.sweeps.record import status_of


class AgentResult(NamedTuple):
    run: RunFolder
    config: Any
    traits: Traits
    levels: list[Level]  # that it was measured on
    curves: dict[str, Scores]
    seen: int = 0  # how many of them a deep agent was also trained on


@dataclass(frozen=True)
class Contest(ABC):
    task: str
    levels: list[Level]
    arms: dict[str, list[AgentResult]]

    stem: ClassVar[str]  # of its files
    measures: ClassVar[dict[str, str]]
    headline: ClassVar[str]  # the measure of the plain verdicts

    @staticmethod
    @abstractmethod
    def read(run: RunFolder) -> AgentResult: ...

    @staticmethod
    @abstractmethod
    def sort(results: Sequence[AgentResult], left_out: dict[str, str]) -> dict[str, list[AgentResult]]: ...

    @abstractmethod
    def scores(self, arm: str, measure: str) -> Scores:
        """One for each seed."""

    @abstractmethod
    def pairs(self) -> list[tuple[str, str]]: ...

    @abstractmethod
    def length(self, arm: str) -> dict[str, int]:
        """How much training the scores stand for, as a column."""

    @abstractmethod
    def details(self, result: AgentResult) -> dict[str, Any]:
        """Further columns for one run."""

    def caveats(self, arm: str, against: str) -> Iterator[str]:
        for unit, ours in self.length(arm).items():
            yield from unlevel(ours, self.length(against)[unit], unit)
        for name in (arm, against):
            if seen := self.arms[name][0].seen:
                yield f"The training levels of {name} include {seen:,} of the test levels."

    def verdicts(self, measure: str | None = None) -> list[Verdict]:
        chosen = measure or self.headline
        return judge(self.task, chosen, self.pairs(), lambda arm: [self.scores(arm, chosen)], self.caveats)


class PaperContest(Contest):
    """Each run is measured over all its iterations. Curves are by iteration."""

    stem, headline = "mario", "mean"
    measures: ClassVar = {
        "mean": "mean distance",
        "greatest": "greatest distance",
        "finished": "share finished",
    }

    @staticmethod
    def read(run: RunFolder) -> AgentResult:
        config, metrics = run.config(agent_run.AgentConfig), read_metrics(run.metrics_path)
        names = ["distance", "finished", *["states"] * (config.agent != "heuristic")]
        curves = {n: np.array(metrics[f"train/{n}"].values) for n in names if f"train/{n}" in metrics}
        if any(len(curves.get(name, ())) != config.iterations for name in names):
            raise DeceiverError("its metrics lack some iterations")
        if config.uses("trace_decay"):
            curves["weights"] = load_tree(run.path / agent_run.AGENT_FILE)["weight_history"]
        traits = deciding_traits(run, config, ("levels", "level_seed"))
        return AgentResult(run, config, traits, agent_run.levels_of(run), curves)

    @staticmethod
    def sort(results: Sequence[AgentResult], left_out: dict[str, str]) -> dict[str, list[AgentResult]]:
        keys = telling_keys(results, lambda result: result.config.agent)
        ordered = sorted(results, key=lambda result: agent_run.AGENTS.index(result.config.agent))
        return into_arms(ordered, "agent", keys, left_out)

    def scores(self, arm: str, measure: str) -> Scores:
        name = "finished" if measure == "finished" else "distance"
        curves = np.array([result.curves[name] for result in self.arms[arm]])
        return np.asarray(curves.max(axis=1) if measure == "greatest" else curves.mean(axis=1))

    def pairs(self) -> list[tuple[str, str]]:
        return [(later, earlier) for earlier, later in combinations(self.arms, 2)]

    def length(self, arm: str) -> dict[str, int]:
        return {"iterations": self.arms[arm][0].config.iterations}

    def details(self, result: AgentResult) -> dict[str, Any]:
        return {"greedy_progress": result.run.state().results["score"] / 100}


class DeepContest(Contest):
    """Of the final weights, against training on the real levels. Curves are by evaluation."""

    stem, headline = "mario-deep", "progress"
    measures: ClassVar = {"progress": "progress (%)", "finished": "finished (%)"}

    @staticmethod
    def read(run: RunFolder) -> AgentResult:
        config, metrics = run.config(deep_run.DeepConfig), read_evaluations(run)
        progress, finished = metrics.get("eval/score"), metrics.get("eval/finish_rate")
        if progress is None or finished is None or progress.steps[-1] != config.steps:
            raise DeceiverError("its final weights were not evaluated")
        curves = {
            "steps": np.array(progress.steps),
            "progress": np.array(progress.values),
            "finished": 100 * np.array(finished.values),
        }
        real, tests, _ = deep_run.material_of(run)
        seen = seen_among(tests, [level.tiles for level in real])
        traits = deciding_traits(run, config, ("eval.levels",))
        return AgentResult(run, config, traits, tests, curves, len(seen))

    @staticmethod
    def sort(results: Sequence[AgentResult], left_out: dict[str, str]) -> dict[str, list[AgentResult]]:
        ordered = sorted(results, key=lambda result: deep_run.SOURCES.index(result.config.source))
        return into_arms(ordered, "source", telling_keys(results), left_out)

    def scores(self, arm: str, measure: str) -> Scores:
        return np.array([result.curves[measure][-1] for result in self.arms[arm]])

    def pairs(self) -> list[tuple[str, str]]:
        return against_controls(list(self.arms), ["real"])

    def length(self, arm: str) -> dict[str, int]:
        return {"steps": self.arms[arm][0].config.steps}

    def details(self, result: AgentResult) -> dict[str, Any]:
        state = result.run.state()
        return {"search_steps": state.results.get("search_steps", 0), "seconds": round(state.seconds)}


CONTESTS: dict[str, type[Contest]] = {agent_run.KIND: PaperContest, deep_run.KIND: DeepContest}


def is_agent_run(run: RunFolder) -> bool:
    """Only a finished one counts."""
    return status_of(run) == "finished" and run.manifest().kind in CONTESTS


def load_contests(runs: Sequence[RunFolder]) -> tuple[list[Contest], dict[str, str]]:
    """The contests, and why each other run is left out, by its name."""
    played, left_out = defaultdict[tuple[type[Contest], str], list[AgentResult]](list), {}
    for run in runs:
        try:
            result = (kind := CONTESTS[run.manifest().kind]).read(run)
            played[kind, digest_of(result.levels)].append(result)
        except DeceiverError as error:
            left_out[run.name] = error.cause.rstrip(".")
    names = [_name(kind, results[0].levels) for (kind, _), results in played.items()]
    contests = []
    for name, ((kind, digest), results) in zip(names, played.items(), strict=True):
        task = f"{name} ({digest})" if names.count(name) > 1 else name
        contests.append(kind(task, results[0].levels, kind.sort(results, left_out)))
    return contests, left_out


def _name(kind: type[Contest], levels: Sequence[Level]) -> str:
    place = levels[0].name if len(levels) == 1 else f"{len(levels):,} levels"
    return f"Mario, tested on {place}" if kind is DeepContest else f"Mario, {place}"


def mario_tables(contests: Sequence[Contest]) -> dict[str, Rows]:
    """By the name of each one's CSV file."""
    tables = defaultdict[str, Rows](list)
    for contest in contests:
        for arm, results in contest.arms.items():
            scores = {measure: contest.scores(arm, measure) for measure in contest.measures}
            who = {"game": contest.task, "arm": arm} | contest.length(arm)
            estimates = {measure: statistics.interquartile_mean([s]) for measure, s in scores.items()}
            tables[f"{contest.stem}-summary"].append(
                who | {"runs": len(results)} | estimate_columns(estimates)
            )
            for index, result in enumerate(results):
                own = {measure: float(values[index]) for measure, values in scores.items()}
                row = {"run": result.run.name} | who | {"seed": result.config.seed} | own
                tables[f"{contest.stem}-runs"].append(row | contest.details(result))
        for measure in contest.measures if isinstance(contest, DeepContest) else [contest.headline]:
            tables[f"{contest.stem}-comparisons"] += map(comparison_row, contest.verdicts(measure))
    return dict(tables)
