"""A sweep's scores so far, by arm, with the verdicts that its report would give."""

from collections.abc import Sequence

from msgspec import Struct

from deceiver.core.runs.folder import RunFolder
from deceiver.core.sweeps.record import status_of


class Standing(Struct, frozen=True):
    """An interquartile mean over seeds, with its 95% interval if there are enough of them."""

    task: str
    measure: str
    arm: str
    runs: int
    value: float
    low: float | None
    high: float | None


class Standings(Struct, frozen=True):
    scores: list[Standing]
    verdicts: list[str]
    left_out: dict[str, str]  # why, by run


def standings_of(runs: Sequence[RunFolder]) -> Standings:
    """Of the finished runs. It takes seconds, most of them to import scipy, and draws nothing."""
    from deceiver.core.reports.analysis import MEASURES
    from deceiver.core.reports.findings import findings_of
    from deceiver.core.reports.statistics import interquartile_mean

    atari, contests, verdicts, left_out = findings_of([run for run in runs if status_of(run) == "finished"])
    scores = [
        Standing(str(s.task), MEASURES["final"], s.arm, s.runs, *s.estimates["final"])
        for s in atari.summaries
    ]
    for contest in contests:
        for arm, own in contest.arms.items():
            estimate = interquartile_mean([contest.scores(arm, contest.headline)])
            scores.append(
                Standing(contest.task, contest.measures[contest.headline], arm, len(own), *estimate)
            )
    return Standings(scores, verdicts, left_out)
