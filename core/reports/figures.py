"""The report's figures."""

import zlib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from scipy import stats

from deceiver.core.games.names import short_name
from deceiver.core.methods.clips.outputs import Outputs
from deceiver.core.methods.clips.settings import SIGNS
from deceiver.core.reports.analysis import MEASURES, Analysis
from deceiver.core.reports.results import Result, Task, mean_curve
from deceiver.core.reports.statistics import ALPHA, Estimate, Scores

COLOURS = [colormaps["tab20"](i) for i in (*range(0, 20, 2), *range(1, 20, 2))]
_SHORT_NAME = 40  # of an arm, two of which fit side by side


class Plate(NamedTuple):
    name: str
    task: str
    caption: str
    figure: Figure


def tidy(axes: Axes, x: str, y: str = "") -> None:
    axes.set(xlabel=x, ylabel=y)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)


def plot_mean(axes: Axes, x: Scores, ys: Scores, style: str, colour: Any, label: str | None = None) -> None:
    """`ys` is (seed, x). The band is a t interval. Where a seed has no value, there is no band."""
    mean = np.nanmean(ys, axis=0)
    axes.plot(x, mean, style, color=colour, label=label)
    if len(ys) > 1:
        reach = stats.t.ppf(1 - ALPHA / 2, len(ys) - 1) * stats.sem(ys)
        axes.fill_between(x, mean - reach, mean + reach, color=colour, alpha=0.15, linewidth=0)


def plot_estimate(axes: Axes, row: int, estimate: Estimate, colour: Any) -> None:
    value, low, high = estimate
    if low is not None and high is not None:
        axes.plot([low, high], [row, row], color=colour, linewidth=9, alpha=0.5, solid_capstyle="butt")
    axes.plot(value, row, "|", color="black", markersize=13)


def _curves(analysis: Analysis, task: Task) -> Figure:
    figure = Figure((10, 4), layout="constrained")
    by_steps, by_time = figure.subplots(1, 2, sharey=True)
    for index, arm in enumerate(analysis.arms):
        if not (results := analysis.of(task, arm)):
            continue
        colour = COLOURS[index % len(COLOURS)]
        for axes, (x, scores) in (
            (by_steps, mean_curve(results, "steps")),
            (by_time, mean_curve(results, "seconds")),
        ):
            label = f"{arm} (n = {len(results)})" if axes is by_steps else None
            plot_mean(axes, x / 60 if axes is by_time else x, scores, ".-", colour, label)
    tidy(by_steps, "steps, collection included", "score")
    tidy(by_time, "minutes, the generators' training included")
    by_steps.xaxis.set_major_formatter(EngFormatter(sep=""))
    by_steps.set_xlim(left=0)
    by_time.set_xlim(left=0)
    columns = 2 if max(map(len, analysis.arms)) <= _SHORT_NAME else 1
    figure.legend(loc="outside lower center", ncols=columns, frameon=False)
    return figure


def _intervals(analysis: Analysis, task: Task) -> Figure:
    summaries = [summary for summary in analysis.summaries if summary.task == task]
    figure = Figure((10, 1.2 + 0.35 * len(summaries)), layout="constrained")
    for axes, (measure, title) in zip(figure.subplots(1, 3, sharey=True), MEASURES.items(), strict=True):
        for row, summary in enumerate(summaries):
            colour = COLOURS[analysis.arms.index(summary.arm) % len(COLOURS)]
            plot_estimate(axes, row, summary.estimates[measure], colour)
        axes.set_yticks(range(len(summaries)), [summary.arm for summary in summaries])
        axes.set_ylim(len(summaries) - 0.5, -0.5)
        tidy(axes, title)
    return figure


def _predictor(results: Sequence[Result]) -> Figure:
    figure = Figure((10, 3), layout="constrained")
    axes = figure.subplots()
    columns = {
        "accuracy": "accuracy",
        "confirmed": "confirmed by the game, on real play",
        "kept": "share kept",
    }
    if not all(result.config.is_atari for result in results):
        del columns["confirmed"]  # only an emulator checks labels
    curves = {tuple(held_out.curve()) for result in results if (held_out := Outputs(result.run).held_out())}
    for colour, (column, label) in zip(COLOURS, columns.items(), strict=False):
        for index, curve in enumerate(curves):
            values = np.array([getattr(point, column) for point in curve], float)
            axes.plot(
                [point.threshold for point in curve], values, color=colour, label=None if index else label
            )
    tidy(axes, "confidence threshold")
    axes.set(xlim=(0, 1), ylim=(0, 1.02))
    figure.legend(loc="outside right center", frameon=False)
    return figure


def _samples(result: Result) -> Figure | None:
    if not (samples := Outputs(result.run).samples()):
        return None
    chosen = [(sign, i) for sign in SIGNS for i in np.flatnonzero(samples.signs == sign)[:2]]
    if not chosen:
        return None
    figure = Figure((10, 1.25 * -(-len(chosen) // 2)), layout="constrained")
    for place, (sign, index) in enumerate(chosen, 1):
        axes = figure.add_subplot(-(-len(chosen) // 2), 2, place)
        axes.imshow(
            np.hstack(list(Outputs(result.run).pictures(samples.clips[index]))),
            cmap="gray",
            vmin=0,
            vmax=255,
            interpolation="nearest",
        )
        title = f"{SIGNS[sign]} reward, confidence {samples.confidence[index]:.2f}"
        damaged = samples.damaged is not None and bool(samples.damaged[index])
        axes.set_title(title + ", damaged" * damaged, fontsize=9)
        axes.set_axis_off()
    return figure


def _damage(result: Result) -> str:
    """Sentences for a caption, if the run has measured it."""
    report, words = Outputs(result.run).report(), ""
    for sign, quality in report.quality.items() if report else ():
        if (share := quality.generated.damaged) is not None:
            real = quality.held_out.damaged if quality.held_out else None
            words += f" {share:.0%} of its {sign} samples are damaged"
            words += "." if real is None else f", and {real:.0%} of held-out real clips."
    return words


def _stem(task: Task, tasks: Sequence[Task]) -> str:
    """Of the task's files: the game's name, if that is fit for a file and tells it from the other tasks."""
    name = task.game.replace(" ", "-")
    if name != short_name(name):
        return f"{short_name(name)}-{zlib.crc32(str(task).encode()):08x}"
    shared = any(other.game == task.game and other != task for other in tasks)
    return f"{name}-sticky-{task.sticky_actions}" if shared else name


def _drawn(analysis: Analysis, task: Task) -> Iterator[tuple[str, str, Figure]]:
    if task in analysis.tasks:
        caption = "Mean score, with a 95% t interval over seeds (the paper's Figures 7–9 and 11–13)."
        yield "curves", caption, _curves(analysis, task)
    caption = "Interquartile means, with 95% stratified bootstrap intervals from three seeds up."
    yield "intervals", caption, _intervals(analysis, task)
    if generating := [result for result in analysis.of(task) if Outputs(result.run).report_path.exists()]:
        if predicting := [result for result in generating if Outputs(result.run).path("held-out").exists()]:
            caption = "Each action predictor on held-out play (the paper's Figure 6)."
            yield "predictor", caption, _predictor(predicting)
        if figure := _samples(generating[0]):
            caption = f"The first samples of {generating[0].run.name}, unpicked (the paper's Figure 3)."
            yield "samples", caption + _damage(generating[0]), figure


def plates(analysis: Analysis) -> Iterator[Plate]:
    tasks = list(dict.fromkeys(summary.task for summary in analysis.summaries))
    for task in tasks:
        for name, caption, figure in _drawn(analysis, task):
            figure.suptitle(str(task), fontsize=11)
            yield Plate(f"{_stem(task, tasks)}-{name}", str(task), caption, figure)
