"""Runs of Mario agents, compared level by level as in Mahajan et al. 2022."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from deceiver.core.errors import DeceiverError
from deceiver.core.mario.agent_run import AGENT_FILE, AGENTS, KIND, AgentConfig, levels_of
from deceiver.core.mario.level import Level
from deceiver.core.reports import statistics
from deceiver.core.reports.analysis import Verdict, judge
from deceiver.core.reports.statistics import Scores
from deceiver.core.reports.tables import Rows, comparison_row, estimate_columns
from deceiver.core.runs.files import load_tree
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.metrics import read_metrics
from deceiver.core.settings import as_text, flatten
from deceiver.core.sweeps.record import status_of

MEASURES = {"mean": "mean distance", "greatest": "greatest distance", "finished": "share finished"}
_NOT_OF_THE_ARM = ("agent", "seed", "levels", "level_seed")


class AgentResult(NamedTuple):
    run: RunFolder
    config: AgentConfig
    curves: dict[str, Scores]  # `distance`, `finished` and, of a learner, `states`, by iteration
    weights: Scores  # (iteration, feature), or empty


class Contest(NamedTuple):
    """The runs on one set of levels. They are compared over the iterations that all of them have."""

    task: str
    levels: list[Level]
    arms: dict[str, list[AgentResult]]

    @property
    def iterations(self) -> int:
        return min(result.config.iterations for results in self.arms.values() for result in results)

    def scores(self, arm: str, measure: str) -> Scores:
        name = "finished" if measure == "finished" else "distance"
        curves = np.array([result.curves[name][: self.iterations] for result in self.arms[arm]])
        return np.asarray(curves.max(axis=1) if measure == "greatest" else curves.mean(axis=1))

    def verdicts(self) -> list[Verdict]:
        pairs = [(later, earlier) for earlier, later in combinations(self.arms, 2)]
        return judge(self.task, "mean", pairs, lambda arm: [self.scores(arm, "mean")])


def is_agent_run(run: RunFolder) -> bool:
    """Only a finished one counts."""
    return status_of(run) == "finished" and run.manifest().kind == KIND


def _read(run: RunFolder) -> AgentResult:
    config, metrics = run.config(AgentConfig), read_metrics(run.metrics_path)
    learns = config.agent != "heuristic"
    names = ["distance", "finished", *["states"] * learns]
    if any(
        f"train/{n}" not in metrics or len(metrics[f"train/{n}"].steps) != config.iterations for n in names
    ):
        raise DeceiverError("its metrics lack some iterations")
    weights = (
        load_tree(run.path / AGENT_FILE)["weight_history"] if config.uses("trace_decay") else np.empty(0)
    )
    return AgentResult(run, config, {n: np.array(metrics[f"train/{n}"].values) for n in names}, weights)


def _arm(config: AgentConfig, rivals: Sequence[AgentConfig]) -> str:
    """The agent, and the settings in which its runs differ."""
    others = [flatten(rival) for rival in rivals if rival.agent == config.agent]
    telling = (
        f"{key}={as_text(value)}"
        for key, value in flatten(config).items()
        if key not in _NOT_OF_THE_ARM and any(other[key] != value for other in others)
    )
    return " ".join([config.agent, *telling])


def load_contests(runs: Sequence[RunFolder]) -> tuple[list[Contest], dict[str, str]]:
    """The contests, and why each other run is left out, by its name."""
    levels, played, left_out = dict[str, list[Level]](), defaultdict[str, list[AgentResult]](list), {}
    for run in runs:
        try:
            result, own = _read(run), levels_of(run)
        except DeceiverError as error:
            left_out[run.name] = error.cause.rstrip(".")
            continue
        content = [(each.tiles.shape, each.tiles.tobytes(), each.start, each.finish_column) for each in own]
        digest = hashlib.sha256(repr(content).encode()).hexdigest()[:6]
        levels.setdefault(digest, own)
        played[digest].append(result)
    names = {key: own[0].name if len(own) == 1 else f"{len(own):,} levels" for key, own in levels.items()}
    contests = []
    for digest, results in played.items():
        arms = defaultdict[str, dict[int, AgentResult]](dict)
        rivals = list({result.config for result in results})
        for result in sorted(results, key=lambda r: (AGENTS.index(r.config.agent), r.config.seed)):
            first = arms[_arm(result.config, rivals)].setdefault(result.config.seed, result)
            if first is not result:
                left_out[result.run.name] = f"it repeats the settings and seed of {first.run.name}"
        name = names[digest]
        task = f"Mario, {name}" + (f" ({digest})" if list(names.values()).count(name) > 1 else "")
        contests.append(Contest(task, levels[digest], {arm: [*by.values()] for arm, by in arms.items()}))
    return contests, left_out


def mario_tables(contests: Sequence[Contest], verdicts: Sequence[Verdict]) -> dict[str, Rows]:
    """By the name of each one's CSV file."""
    summary: Rows = []
    runs: Rows = []
    for contest in contests:
        for arm, results in contest.arms.items():
            scores = {measure: contest.scores(arm, measure) for measure in MEASURES}
            who = {"game": contest.task, "arm": arm, "iterations": contest.iterations}
            estimates = {measure: statistics.interquartile_mean([s]) for measure, s in scores.items()}
            summary.append(who | {"runs": len(results)} | estimate_columns(estimates))
            for index, result in enumerate(results):
                own = {measure: float(values[index]) for measure, values in scores.items()}
                greedy = {"greedy_progress": result.run.state().results["score"] / 100}
                runs.append({"run": result.run.name} | who | {"seed": result.config.seed} | own | greedy)
    comparisons = [comparison_row(verdict) for verdict in verdicts]
    return {"mario-summary": summary, "mario-comparisons": comparisons, "mario-runs": runs}
