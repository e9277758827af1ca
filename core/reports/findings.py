"""What a set of runs shows, before any of it is drawn or written."""

from collections.abc import Sequence
from typing import NamedTuple

from deceiver.core.reports.analysis import Analysis
from deceiver.core.reports.mario import Contest, is_agent_run, load_contests
from deceiver.core.reports.results import load_results
from deceiver.core.runs.folder import RunFolder


class Findings(NamedTuple):
    atari: Analysis
    contests: list[Contest]  # of Mario's agents
    verdicts: list[str]  # on the final score, or on each contest's headline
    left_out: dict[str, str]  # why, by run


def findings_of(runs: Sequence[RunFolder]) -> Findings:
    of_mario = {run: is_agent_run(run) for run in runs}
    results, left_out, without_samples = load_results([run for run in runs if not of_mario[run]])
    contests, unread = load_contests([run for run in runs if of_mario[run]])
    atari = Analysis(results, without_samples)
    of_contests = [str(verdict) for contest in contests for verdict in contest.verdicts()]
    return Findings(atari, contests, atari.conclusions() + of_contests, left_out | unread)
