"""Figures 10 to 12 of Mahajan et al. 2022, and the comparison of deep agents."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from deceiver.core.mario.learners.features import FEATURE_NAMES
from deceiver.core.reports.figures import COLOURS, Plate, plot_estimate, plot_mean, tidy
from deceiver.core.reports.mario import Contest, DeepContest, PaperContest
from deceiver.core.reports.results import aligned
from deceiver.core.reports.statistics import interquartile_mean

_NAMED_WEIGHTS = 8


def _distances(contest: PaperContest) -> Figure:
    figure = Figure((10, 1.6 + 0.6 * len(contest.arms)), layout="constrained")
    axes = figure.subplots()
    for colour, offset, measure in zip(COLOURS, (-0.2, 0.2), ("mean", "greatest"), strict=False):
        for row, arm in enumerate(contest.arms):
            scores = contest.scores(arm, measure)
            value, label = interquartile_mean([scores]).value, None if row else contest.measures[measure]
            axes.barh(row + offset, value, 0.38, color=colour, label=label)
            axes.plot(scores, np.full(len(scores), row + offset), ".", color="black", markersize=4)
    if len(contest.levels) == 1:
        (level,), start = contest.levels, contest.levels[0].start.column + 0.5
        if level.checkpoint:
            axes.axvline(level.checkpoint.column - start, color="grey", linestyle="--", label="checkpoint")
        if gap := level.widest_gap:
            edges = gap.first - start, gap.first + gap.width - start
            axes.axvspan(*edges, color="grey", alpha=0.3, linewidth=0, label=f"gap of {gap.width}")
    lengths = {arm: f"\n{contest.length(arm)['iterations']:,} iterations" for arm in contest.arms}
    names = [arm if " iterations=" in arm else arm + length for arm, length in lengths.items()]
    axes.set_yticks(range(len(names)), names)
    axes.invert_yaxis()
    tidy(axes, "tiles from the start, over each run's training")
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
    return figure


def _states(contest: PaperContest, arms: Sequence[str]) -> Figure:
    figure = Figure((10, 3.5), layout="constrained")
    axes = figure.subplots()
    for index, arm in enumerate(arms):
        states = np.array([result.curves["states"] for result in contest.arms[arm]])
        colour, label = COLOURS[index % len(COLOURS)], f"{arm} (n = {len(states)})"
        plot_mean(axes, np.arange(1, states.shape[1] + 1, dtype=np.float64), states, "-", colour, label)
    tidy(axes, "iteration", "distinct states")
    axes.set(xlim=(0, None), ylim=(0, None))
    axes.legend(frameon=False)
    return figure


def _weights(contest: PaperContest, arms: Sequence[str]) -> Figure:
    figure = Figure((10, 3.2 * len(arms)), layout="constrained")
    for arm, (each, change) in zip(arms, figure.subplots(len(arms), 2, squeeze=False), strict=True):
        results = contest.arms[arm]
        weights = np.array([result.curves["weights"] for result in results])  # (seed, iteration, feature)
        x, first = np.arange(1, weights.shape[1] + 1, dtype=np.float64), weights[0]
        each.plot(x, first, color="lightgrey", linewidth=0.6)
        for colour, feature in zip(COLOURS, np.argsort(-np.abs(first[-1]))[:_NAMED_WEIGHTS], strict=False):
            each.plot(x, first[:, feature], color=colour, label=FEATURE_NAMES[feature])
        each.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, fontsize=8)
        each.set_title(f"{arm}, seed {results[0].config.seed}", fontsize=10)
        tidy(each, "iteration", "weight")
        plot_mean(change, x, np.linalg.norm(np.diff(weights, axis=1, prepend=0), axis=2), "-", COLOURS[0])
        change.set_title(f"{arm} (n = {len(results)})", fontsize=10)
        change.set_ylim(bottom=0)
        tidy(change, "iteration", "change of the weights (norm)")
    return figure


def _deep(contest: DeepContest) -> Figure:
    figure = Figure((10, 3.2 * len(contest.measures)), layout="constrained")
    for (measure, title), (curves, final) in zip(
        contest.measures.items(), figure.subplots(2, 2), strict=True
    ):
        for row, results in enumerate(contest.arms.values()):
            colour, steps = COLOURS[row % len(COLOURS)], [result.curves["steps"] for result in results]
            values = aligned(steps, [result.curves[measure] for result in results])
            plot_mean(curves, max(steps, key=len), values, ".-", colour)
            plot_estimate(final, row, interquartile_mean([values[:, -1]]), colour)
            final.plot(values[:, -1], np.full(len(values), row), ".", color=colour, markeredgecolor="black")
        tidy(curves, "steps", title)
        curves.xaxis.set_major_formatter(EngFormatter(sep=""))
        curves.set(xlim=(0, None), ylim=(0, None))
        final.set_yticks(range(len(contest.arms)), list(contest.arms))
        final.set_ylim(len(contest.arms) - 0.5, -0.5)
        tidy(final, f"final {title}")
    return figure


def mario_plates(contests: Sequence[Contest]) -> Iterator[Plate]:
    deep = [contest for contest in contests if isinstance(contest, DeepContest)]
    for number, contest in enumerate(deep, 1):
        caption = (
            "Left: means with 95% t intervals. Right: interquartile means with 95% bootstrap intervals, "
            "and a dot for each seed."
        )
        yield Plate(
            f"mario-deep-{number}" if deep[1:] else "mario-deep", contest.task, caption, _deep(contest)
        )
    yield from _paper_plates([contest for contest in contests if isinstance(contest, PaperContest)])


def _paper_plates(contests: Sequence[PaperContest]) -> Iterator[Plate]:
    for number, contest in enumerate(contests, 1):
        stem, task = f"mario-{number}" if contests[1:] else "mario", contest.task
        caption = "Interquartile means over seeds, with a dot for each seed (the paper's Figure 10)."
        yield Plate(f"{stem}-distances", task, caption, _distances(contest))
        if exact := [arm for arm, results in contest.arms.items() if results[0].config.agent == "exact-q"]:
            caption = "States in exact Q's table, with a 95% t interval over seeds (the paper's Figure 11)."
            yield Plate(f"{stem}-states", task, caption, _states(contest, exact))
        if linear := [arm for arm, results in contest.arms.items() if "weights" in results[0].curves]:
            caption = (
                "Every weight of the first seed, with the largest named, and how far the weights move "
                "in an iteration, with a 95% t interval over seeds (the paper's Figure 12)."
            )
            yield Plate(f"{stem}-weights", task, caption, _weights(contest, linear))
