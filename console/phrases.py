"""Results in words, the same on the command line and in the console."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from deceiver.console.units import duration, number, size

if TYPE_CHECKING:
    from deceiver.core.reports.standings import Standing


def cost_lines(cost: Mapping[str, Any]) -> list[str]:
    """A dry run's document in words."""
    lines = [f"{cost['runs_left']:,} of {cost['runs']:,} runs are left."]
    if cost["runs_left"]:
        lines.append(
            f"Memory: up to {size(cost['memory_bytes'])} a run. Disk: at most {size(cost['disk_bytes'])}."
        )
    if cost["seconds"]:
        here = f"about {duration(cost['seconds'])} here, {cost['runs_at_once']} at a time"
        lines.append(f"Time: {duration(cost['run_seconds'])} over all runs, so {here}.")
    return lines


def interval(score: "Standing") -> str:
    return "–" if score.low is None else f"{number(score.low)} to {number(score.high)}"


def games_played(games: float, distinct: float) -> str:
    """Games that repeat one another are one piece of evidence."""
    counted = f"{distinct:,.0f} {'distinct ' * (distinct < games)}game{'s' * (distinct != 1)}"
    return f"{counted} of {games:,.0f} played" if distinct < games else counted


def score_beside(random: float | None, normalised: float | None) -> list[str]:
    """What there is to compare a score with."""
    return [
        *([] if random is None else [f"random play scores {number(random)}"]),
        *([] if normalised is None else [f"normalised {normalised:z.2f}: random is 0, a human 1"]),
    ]


def verdict(report: Mapping[str, Any]) -> str:
    """Of the solver."""
    if report["solved"]:
        return f"finished in {len(report['actions']):,} ticks, with {report['jumps']:,} jumps"
    if report["solved"] is None:
        return f"out of budget at column {report['column']}"
    return f"no way found: {report['obstacle']}"
