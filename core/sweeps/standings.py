"""A sweep's scores so far, by arm, with the verdicts that its report would give."""

from collections.abc import Sequence

from msgspec import Struct

from deceiver.core.runs.folder import RunFolder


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
    from deceiver.core.reports import analysis, mario, results, statistics
    from deceiver.core.sweeps.record import status_of

    finished = [run for run in runs if status_of(run) == "finished"]
    loaded, left_out = results.load_results([run for run in finished if not mario.is_agent_run(run)])
    contests, unread = mario.load_contests([run for run in finished if mario.is_agent_run(run)])
    atari = analysis.Analysis(loaded)
    scores = [
        Standing(s.task, analysis.MEASURES["final"], s.arm, s.runs, *s.estimates["final"])
        for s in atari.summaries
    ]
    verdicts = [verdict for verdict in atari.verdicts if verdict.measure == "final"]
    for contest in contests:
        verdicts += contest.verdicts()
        for arm, own in contest.arms.items():
            estimate = statistics.interquartile_mean([contest.scores(arm, contest.headline)])
            scores.append(
                Standing(contest.task, contest.measures[contest.headline], arm, len(own), *estimate)
            )
    return Standings(scores, list(map(str, verdicts)), left_out | unread)
