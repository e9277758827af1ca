"""Which metrics share a chart, and what they are called there."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from deceiver.console.tui.chart import Chart, trace_of
from deceiver.console.tui.workspace import Lens
from deceiver.core.runs.listing import Entry
from deceiver.core.runs.metrics import Series

REAL, SYNTHETIC, PLAIN, POSITIVE, NEGATIVE = range(5)  # places in the palette's series


class Line(NamedTuple):
    metric: str
    label: str = ""
    colour: int = PLAIN
    exact: bool = False  # never smoothed


class Figure(NamedTuple):
    title: str
    lines: tuple[Line, ...]

    def has_data(self, series: Mapping[str, Series], points: int = 1) -> bool:
        return any(len(series[line.metric].steps) >= points for line in self.lines if line.metric in series)

    def show(self, chart: Chart, series: Mapping[str, Series], lens: Lens) -> None:
        traces = [
            trace_of(label, colour, series[metric], lens, exact=exact)
            for metric, label, colour, exact in self.lines
            if metric in series
        ]
        chart.show(self.title, traces, lens)


def _both(title: str, prefix: str) -> Figure:
    return Figure(
        title, (Line(f"{prefix}/real", "real", REAL), Line(f"{prefix}/synthetic", "synthetic", SYNTHETIC))
    )


def _single(title: str, metric: str, *, exact: bool = False) -> Figure:
    return Figure(title, (Line(metric, exact=exact),))


def diffusion_loss(model: str) -> Figure:
    colour = {"positive": POSITIVE, "negative": NEGATIVE}.get(model, PLAIN)
    return Figure(f"Diffusion loss, {model}", (Line(f"diffusion/{model}/loss", colour=colour),))


SCORE = Figure("Score", (Line("train/score", "training"), Line("eval/score", "evaluation", POSITIVE, True)))
AGENT = (
    _both("TD error", "td_error"),
    _both("Q-value", "q"),
    _single("Loss", "losses/td"),
    _single("Exploration ε", "train/epsilon", exact=True),
    _single("Steps a game", "train/episode_steps"),
)
COLLECTION = Figure(
    "Rewarded clips collected",
    (
        Line("collect/positive_clips", "positive", POSITIVE, True),
        Line("collect/negative_clips", "negative", NEGATIVE, True),
    ),
)
ACCURACY = Figure("Predictor accuracy", (Line("predictor/accuracy", "training"),))
PREDICTOR_LOSS = _single("Predictor loss", "predictor/loss")
PATTERN_KL = _single("Pattern KL from the corpus", "samples/pattern_kl", exact=True)
_GAN = (
    PATTERN_KL,
    _single("Share of tiles that need repair", "samples/broken_share", exact=True),
    _single("Share of windows copied", "samples/copied_share", exact=True),
)
_MOST_FIGURES = 24


def _score(entry: Entry) -> Figure:
    if (chance := entry.sticky_actions) is None:
        return SCORE
    return SCORE._replace(title=f"Score (sticky {chance:g})" if chance else "Score (not sticky)")


def training_figures(entry: Entry, metrics: Iterable[str]) -> list[Figure]:
    """Any kind of run but Atari's gets a chart for each metric that it logs."""
    if entry.kind == "atari":
        return [_score(entry), *AGENT]
    known = _GAN if entry.kind == "mario-gan" else ()
    others = set(metrics) - {line.metric for figure in known for line in figure.lines}
    return [*known, *(_single(metric, metric) for metric in sorted(others))][:_MOST_FIGURES]


def headline(entry: Entry, series: Mapping[str, Series]) -> Figure:
    """The one chart that says most about a run in its present stage."""
    if (stage := entry.stage).startswith("diffusion "):
        return diffusion_loss(stage.removeprefix("diffusion "))
    by_stage = {"collect": COLLECTION, "predictor": ACCURACY, "held-out play": ACCURACY}
    figures = [*training_figures(entry, series), _score(entry)]
    return by_stage.get(stage) or next(
        (figure for figure in figures if figure.has_data(series, 2)), figures[0]
    )
