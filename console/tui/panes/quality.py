"""How far the samples can be trusted: the predictor on held-out play, and their likeness to real clips."""

from collections.abc import Iterable
from functools import partial

import numpy as np
from textual.containers import Container, Vertical, VerticalScroll
from textual.strip import Strip
from textual.widget import Widget

from deceiver.console.tui.chart import Chart
from deceiver.console.tui.drawing import Drawing
from deceiver.console.tui.panes.metrics import PLAIN, POSITIVE, REAL
from deceiver.console.tui.panes.pane import NothingToShow
from deceiver.console.tui.panes.threshold import ThresholdPane
from deceiver.console.tui.plot import Trace
from deceiver.console.tui.text import Span, aligned, line, paragraph
from deceiver.console.tui.theme import Palette
from deceiver.console.units import number
from deceiver.core.methods.clips.outputs import GeneratorReport
from deceiver.core.methods.inspection import Inspection
from deceiver.core.runs.listing import Entry

_ARROWS = {"UPRIGHT": "↗", "UPLEFT": "↖", "DOWNRIGHT": "↘", "DOWNLEFT": "↙"}
_ARROWS |= {"UP": "↑", "DOWN": "↓", "LEFT": "←", "RIGHT": "→", "NOOP": "·", "": ""}
_ABOUT = (
    "Density near 1: samples lie where real clips do. Coverage: the share of real clips with a sample near. "
    "Damaged: a part is unlike any real frame. Held-out real clips show what a perfect generator would score."
)


def _symbol(action: str) -> str:
    direction = action.removesuffix("FIRE")
    return _ARROWS[direction] + "F" * (direction != action) if direction in _ARROWS else action[:2]


def _confusion(inspection: Inspection, threshold: float, palette: Palette, width: int) -> list[Strip]:
    counts = inspection.confusion(threshold)
    if inspection.held_out is None:
        return paragraph(
            "These samples came with their actions, so there is no predictor.", palette.muted, width
        )
    if not counts.any():
        return paragraph("This threshold keeps no step of held-out play.", palette.muted, width)
    names = [inspection.action_name(action) for action in range(len(counts))]
    cell = max(3, min(7, (width - 20) // len(names)))
    washes = [palette.wash(palette.primary_colour, 0.04 + 0.06 * level) for level in range(11)]
    header = "".join(_symbol(name).center(cell) for name in names)
    lines = [line((f"{'true ↓ label →':15}{header}{'n':>5}", palette.muted))]
    for name, row in zip(names, counts, strict=True):
        percents = np.rint(100 * row / max(row.sum(), 1)).astype(int).tolist()
        cells = [(f"{percent or ''}".center(cell), washes[-(-percent // 10)]) for percent in percents]
        lines.append(line((f"{name[:14]:15}", palette.muted), *cells, (f"{row.sum():5}", palette.muted)))
    return lines


def _likeness(report: GeneratorReport | None, palette: Palette, width: int) -> list[Strip]:
    if report is None:
        return paragraph("Measured once all the samples are generated.", palette.muted, width)
    rows: list[list[Span]] = [
        [(title, palette.muted) for title in ("", "", "density", "coverage", "memorised", "damaged")]
    ]
    for sign, quality in report.quality.items():
        for source, figures, style in (
            ("generated", quality.generated, palette.bold),
            ("real", quality.held_out, palette.muted),
        ):
            if figures:
                shares = (number(share, ".1%") for share in (figures.memorised, figures.damaged))
                values = number(figures.density), number(figures.coverage), *shares
                rows.append([(text, style) for text in (sign, source, *values)])
    return [*aligned(rows, left=2), *paragraph(_ABOUT, palette.muted, width)]


class Quality(ThresholdPane):
    def parts(self) -> Iterable[Widget]:
        self._matrix, self._likeness = Drawing(id="confusion", classes="framed"), Drawing(classes="framed")
        self._matrix.border_title = "Confusion on the real play that is kept, % of each row"
        self._likeness.border_title, self._chart = "Sample quality", Chart()
        side = Vertical(self._chart, self._likeness, id="trade-off")
        return self.slider, VerticalScroll(Container(self._matrix, side, id="quality"))

    def show(self, entry: Entry) -> None:
        inspection, threshold = self.inspect(entry)
        if inspection.held_out is None and not inspection.outputs.report():
            raise NothingToShow(
                f"This run has not measured a predictor{' yet' * (entry.status != 'finished')}."
            )
        self._matrix.paint(partial(_confusion, inspection, threshold))
        self._likeness.paint(partial(_likeness, inspection.outputs.report()))
        colours = {"kept": PLAIN, "accuracy": REAL, "confirmed": POSITIVE}
        traces = [Trace(name, colours[name], curve) for name, curve in inspection.trade_off().items()]
        self._chart.show("Held-out real play by threshold", traces, rule=threshold)
