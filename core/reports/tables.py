"""The report's tables, as rows of plain values."""

import csv
from typing import Any

import numpy as np

from deceiver.assets import ASSETS
from deceiver.core.methods.clips.outputs import Outputs
from deceiver.core.reports.analysis import Analysis, Verdict
from deceiver.core.reports.results import Task, mean_curve
from deceiver.core.reports.statistics import Estimate

Rows = list[dict[str, Any]]


def estimate_columns(estimates: dict[str, Estimate]) -> dict[str, Any]:
    return {
        name + end: value
        for name, estimate in estimates.items()
        for end, value in zip(("", "_low", "_high"), estimate, strict=True)
    }


def _task_columns(task: Task) -> dict[str, Any]:
    """`task` is all of them in words."""
    return {"sticky_actions": task.sticky_actions, "game_version": task.version, "task": str(task)}


def comparison_row(v: Verdict) -> dict[str, Any]:
    game, more = (v.task.game, _task_columns(v.task)) if isinstance(v.task, Task) else (v.task, {})
    return (
        {"game": game, "measure": v.measure, "arm": v.arm, "against": v.against}
        | estimate_columns({"probability": v.comparison.probability})
        | {"p_value": v.comparison.p_value, "verdict": v.verdict, "caveat": v.caveat}
        | more
    )


def _beside_the_paper(analysis: Analysis) -> Rows:
    """Table 1 gives the best point of the mean curve, and appears to be of clipped scores. So is ours.

    The paper has no sticky actions, so only runs without them stand beside it.
    """
    with (ASSETS / "paper-table1.csv").open(encoding="utf-8", newline="") as file:
        published = [row for row in csv.DictReader(file) if Task(row["game"], 0.0) in analysis.tasks]
    rows = []
    for paper in published:
        name = f"{paper['method']} {paper['weight']}".strip()
        theirs = {
            "game": paper["game"],
            "method": name,
            "paper": float(paper["score"]),
            "paper_steps": int(paper["steps"]),
        }
        ours = []
        for arm in analysis.arms:
            results = analysis.of(Task(paper["game"], 0.0), arm)
            config = results[0].config if results else None
            if (
                config
                and config.method == paper["method"]
                and paper["weight"] in ("", str(config.synthetic.weight))
            ):
                steps, scores = mean_curve(results, "steps", "clipped")
                best = np.nanargmax(scores.mean(axis=0))
                figures = {"ours": float(scores[:, best].mean()), "our_steps": round(steps[best])}
                ours.append(figures | {"arm": arm, "preset": config.preset, "seeds": len(results)})
        rows += [
            theirs | row | {"sticky_actions": 0.0}
            for row in ours or [dict.fromkeys(("ours", "our_steps", "arm", "preset", "seeds"))]
        ]
    return rows


def tables(analysis: Analysis) -> dict[str, Rows]:
    """By the name of each one's CSV file."""
    runs: Rows = []
    curves: Rows = []
    labels: Rows = []
    for r in analysis.results:
        who = {"run": r.run.name, "game": r.task.game, "arm": r.arm, "seed": r.config.seed}
        ends = {
            "final_clipped": float(r.clipped[-1]),
            "steps": int(r.steps[-1]),
            "seconds": float(r.seconds[-1]),
        }
        where, reported = _task_columns(r.task), r.run.state().results
        games = {key: reported.get(key) for key in ("games", "distinct_games")}
        runs.append(who | analysis.measures[str(r.run.path)] | ends | where | games)
        if (held_out := Outputs(r.run).held_out()) and (rewarded := held_out.on_rewarded()):
            labels.append(who | rewarded._asdict() | where)
        for steps, *point in zip(
            r.steps, r.seconds.tolist(), r.scores.tolist(), r.clipped.tolist(), strict=True
        ):
            curves.append(
                who
                | {"steps": int(steps)}
                | dict(zip(("seconds", "score", "score_clipped"), point, strict=True))
                | where
            )
    summary = [
        {"game": s.task.game, "arm": s.arm, "runs": s.runs}
        | estimate_columns(s.estimates)
        | _task_columns(s.task)
        for s in analysis.summaries
    ]
    return {
        "summary": summary,
        "comparisons": [comparison_row(verdict) for verdict in analysis.verdicts],
        "table1": _beside_the_paper(analysis),
        "labels": labels,
        "runs": runs,
        "curves": curves,
    }
