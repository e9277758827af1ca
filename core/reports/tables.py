"""The report's tables, as rows of plain values."""

import csv
from typing import Any

from deceiver.assets import ASSETS
from deceiver.core.atari.outputs import Outputs
from deceiver.core.reports.analysis import Analysis, Verdict
from deceiver.core.reports.results import mean_curve
from deceiver.core.reports.statistics import Estimate

Rows = list[dict[str, Any]]


def estimate_columns(estimates: dict[str, Estimate]) -> dict[str, Any]:
    return {
        name + end: value
        for name, estimate in estimates.items()
        for end, value in zip(("", "_low", "_high"), estimate, strict=True)
    }


def comparison_row(v: Verdict) -> dict[str, Any]:
    return (
        {"game": v.task, "measure": v.measure, "arm": v.arm, "against": v.against}
        | estimate_columns({"probability": v.comparison.probability})
        | {"p_value": v.comparison.p_value, "verdict": v.verdict}
    )


def _beside_the_paper(analysis: Analysis) -> Rows:
    """Table 1 gives the best point of the mean curve, and appears to be of clipped scores. So is ours."""
    with (ASSETS / "paper-table1.csv").open(newline="") as file:
        published = [row for row in csv.DictReader(file) if row["game"] in analysis.tasks]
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
            results = analysis.of(paper["game"], arm)
            config = results[0].config if results else None
            if (
                config
                and config.method == paper["method"]
                and paper["weight"] in ("", str(config.synthetic.weight))
            ):
                steps, scores = mean_curve(results, "steps", "clipped")
                best = scores.mean(axis=0).argmax()
                figures = {"ours": float(scores[:, best].mean()), "our_steps": round(steps[best])}
                ours.append(figures | {"arm": arm, "preset": config.preset, "seeds": len(results)})
        rows += [
            theirs | row for row in ours or [dict.fromkeys(("ours", "our_steps", "arm", "preset", "seeds"))]
        ]
    return rows


def tables(analysis: Analysis) -> dict[str, Rows]:
    """By the name of each one's CSV file."""
    runs: Rows = []
    curves: Rows = []
    labels: Rows = []
    for r in analysis.results:
        who = {"run": r.run.name, "game": r.task, "arm": r.arm, "seed": r.config.seed}
        ends = {
            "final_clipped": float(r.clipped[-1]),
            "steps": int(r.steps[-1]),
            "seconds": float(r.seconds[-1]),
        }
        runs.append(who | analysis.measures[str(r.run.path)] | ends)
        if (held_out := Outputs(r.run).held_out()) and (rewarded := held_out.on_rewarded()):
            labels.append(who | rewarded._asdict())
        for steps, *point in zip(
            r.steps, r.seconds.tolist(), r.scores.tolist(), r.clipped.tolist(), strict=True
        ):
            curves.append(
                who
                | {"steps": int(steps)}
                | dict(zip(("seconds", "score", "score_clipped"), point, strict=True))
            )
    summary = [
        {"game": s.task, "arm": s.arm, "runs": s.runs} | estimate_columns(s.estimates)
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
