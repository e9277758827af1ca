"""Curves as braille dots over shaded bands, with axes. A plot costs about a millisecond."""

import math
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

from deceiver.console.tui.text import fitted, line, short
from deceiver.console.tui.theme import Palette
from deceiver.core.runs.curves import Curve, Floats

Spelling = Callable[[float, int], str]  # of a value, to so many figures

FEW_POINTS = 20  # up to which each is marked, and none is smoothed
MARGIN = 8  # cells left of the curves
_DOTS = np.array([[1, 8], [2, 16], [4, 32], [64, 128]])  # braille's bits, by (row, column) of a cell
_BRAILLE, _POINT, _RULE, _UPPER, _LOWER = 0x2800, *map(ord, "●│▀▄")
_CLOCK_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200, 86400)
_BAND_STRENGTH, _RAW_STRENGTH = 0.17, 0.3


class Trace(NamedTuple):
    label: str
    colour: int  # of the palette's series
    curve: Curve
    raw: Curve | None = None  # drawn faintly behind a smoothed curve


class Scale(NamedTuple):
    """Maps values to 0 to 1."""

    low: float
    high: float

    @classmethod
    def around(cls, arrays: Sequence[Floats]) -> "Scale":
        low, high = min(float(a.min()) for a in arrays), max(float(a.max()) for a in arrays)
        pad = (
            0.0 if high - low > 1e-9 * max(abs(high), 1e-30) else abs(high) / 10 if abs(high) > 1e-30 else 1.0
        )
        return cls(low - pad, high + pad)

    def cells(self, values: Floats | float, count: int) -> NDArray[np.int64]:
        share = np.clip((values - self.low) / (self.high - self.low), 0, 1)
        return np.asarray(np.rint(share * (count - 1)), np.int64)

    def ticks(self, most: int, *, clock: bool = False) -> list[float]:
        least = (self.high - self.low) / max(most, 1)
        decade = 10.0 ** math.floor(math.log10(least))
        steps = [*(_CLOCK_STEPS if clock else ()), *(factor * decade for factor in (1, 2, 5, 10))]
        step = next(step for step in steps if step >= least)
        first, last = math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9)
        return (
            [index * step for index in range(first, last + 1)]
            if last > first
            else self.ticks(most + 1, clock=clock)
        )


def x_scale(traces: Sequence[Trace]) -> Scale:
    """From 0, if that wastes little room or there is only one place."""
    xs = [trace.curve.x for trace in traces if len(trace.curve.x)]
    low, high = min(x.min() for x in xs), max(x.max() for x in xs)
    return Scale.around([*xs, np.zeros(1)] if low < high / 5 or low == high else xs)


def clock(seconds: float, figures: int = 3) -> str:
    unit, suffix = next(
        (pair for pair in ((86400, "d"), (3600, "h"), (60, "m")) if seconds >= pair[0]), (1, "s")
    )
    return f"{seconds / unit:.{figures}g}{suffix}"


def _logarithm(curve: Curve) -> Curve:
    x, y = curve.x[curve.y > 0], curve.y[curve.y > 0]
    spread = None if curve.spread is None else np.minimum(curve.spread[curve.y > 0], y) / y / math.log(10)
    return Curve(x, np.log10(y), spread)


def _polyline(x: NDArray[np.int64], y: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Every dot on the straight lines between the points."""
    along = np.concatenate([[0], np.cumsum(np.maximum(np.abs(np.diff(x)), np.abs(np.diff(y))))])
    dots = np.arange(along[-1] + 1)
    return np.rint(np.interp(dots, along, x)).astype(np.int64), np.rint(np.interp(dots, along, y)).astype(
        np.int64
    )


class _Canvas:
    """Each cell has a character, and the index of a pen and of a wash. Index 0 is none."""

    def __init__(self, width: int, height: int, across: Scale, up: Scale) -> None:
        self.width, self.height, self.across, self.up = width, height, across, up
        self.characters = np.full((height, width), ord(" "), "<u4")
        self.pens, self.washes = np.zeros((2, height, width), np.int64)
        self.styles = [Style.null()]

    def _index(self, style: Style) -> int:
        self.styles.append(style)
        return len(self.styles) - 1

    def band(self, curve: Curve, spread: Floats, pen: Style, wash: Style) -> None:
        places = np.linspace(self.across.low, self.across.high, self.width)
        low, high = (np.interp(places, curve.x, curve.y + side * spread) for side in (-1, 1))
        halves = np.arange(2 * self.height)[::-1, None]
        inside = (self.up.cells(low, len(halves)) <= halves) & (halves <= self.up.cells(high, len(halves)))
        inside &= (places >= curve.x[0]) & (places <= curve.x[-1]) & (high > low)
        upper, lower = inside[0::2], inside[1::2]
        edge = (upper ^ lower) & (self.washes == 0)
        self.characters[edge], self.pens[edge] = np.where(upper, _UPPER, _LOWER)[edge], self._index(pen)
        self.characters[upper & lower], self.washes[upper & lower] = ord(" "), self._index(wash)

    def rule(self, x: float, pen: Style) -> None:
        column = self.across.cells(x, 2 * self.width) // 2
        self.characters[:, column], self.pens[:, column] = _RULE, self._index(pen)

    def curve(self, curve: Curve, pen: Style, *, points: bool = False) -> None:
        x = self.across.cells(curve.x, 2 * self.width)
        y = 4 * self.height - 1 - self.up.cells(curve.y, 4 * self.height)
        columns, rows = _polyline(x, y)
        bits = np.zeros_like(self.pens)
        np.bitwise_or.at(bits, (rows // 4, columns // 2), _DOTS[rows % 4, columns % 2])
        self.characters[bits > 0], self.pens[bits > 0] = _BRAILLE + bits[bits > 0], self._index(pen)
        if points:
            self.characters[y // 4, x // 2] = _POINT

    def row(self, row: int) -> list[Segment]:
        text, count, start = self.characters[row].tobytes().decode("utf-32-le"), len(self.styles), 0
        segments = []
        for key, cells in groupby((self.pens[row] * count + self.washes[row]).tolist()):
            stop = start + len(list(cells))
            segments.append(Segment(text[start:stop], self.styles[key // count] + self.styles[key % count]))
            start = stop
        return segments


def _labels(values: Sequence[float], spell: Spelling) -> list[str]:
    """With as few figures as tell them apart."""
    spellings = [[spell(value, figures) for value in values] for figures in (3, 4, 5)]
    return next((labels for labels in spellings if len(set(labels)) == len(labels)), spellings[0])


def _x_axis(scale: Scale, width: int, spell: Spelling) -> str:
    text, ticks = "", scale.ticks(width // 8, clock=spell is clock)
    for tick, label in zip(ticks, _labels(ticks, spell), strict=True):
        centre = MARGIN + int(scale.cells(tick, 2 * width)) // 2
        start = min(centre - len(label) // 2, MARGIN + width - len(label))
        if start > len(text):
            text = text.ljust(start) + label
    return text


def plot(
    traces: Sequence[Trace],
    palette: Palette,
    size: tuple[int, int],
    *,
    spell_x: Spelling = short,
    logarithmic: bool = False,
    rule: float | None = None,
) -> list[Strip]:
    """The y axis is `logarithmic` only if no curve goes below 0. `rule` marks a place on the x axis."""
    width, height = size[0] - MARGIN, size[1] - 1
    traces = [trace for trace in traces if len(trace.curve.x)]
    if width < 2 or height < 1 or not traces:
        return []
    across = x_scale(traces)
    logarithmic = logarithmic and all(trace.curve.y.min() >= 0 < trace.curve.y.max() for trace in traces)
    if logarithmic:
        traces = [t._replace(curve=_logarithm(t.curve), raw=t.raw and _logarithm(t.raw)) for t in traces]
    curves = [trace.curve for trace in traces]
    up = Scale.around(
        [c.y + side * (0 if c.spread is None else c.spread) for c in curves for side in (-1, 1)]
    )
    raws = [trace.raw.y for trace in traces if trace.raw and len(trace.raw.y)]
    # One spike must not flatten the smoothed curves, so the raw ones may run off the top.
    up = Scale.around([np.array(up), *(np.sort(y)[[len(y) // 20, -1 - len(y) // 20]] for y in raws)])

    canvas = _Canvas(width, height, across, up)
    for _, index, curve, _ in traces:
        if curve.spread is not None:
            colour = palette.colour(index)
            canvas.band(
                curve, curve.spread, palette.pen(colour, _BAND_STRENGTH), palette.wash(colour, _BAND_STRENGTH)
            )
    for _, index, _, raw in traces:
        if raw and len(raw.x):
            canvas.curve(raw, palette.pen(palette.colour(index), _RAW_STRENGTH))
    if rule is not None:
        canvas.rule(rule, palette.muted)
    for _, index, curve, _ in traces:
        canvas.curve(
            curve, palette.pen(palette.colour(index)), points=len(curve.x) <= min(FEW_POINTS, 1 + width // 4)
        )

    ticks = up.ticks(min(7, max(3, height // 2)))
    rows = (height - 1 - up.cells(np.array(ticks), 4 * height) // 4).tolist()
    labels = dict(
        zip(rows, _labels([10**tick if logarithmic else tick for tick in ticks], short), strict=True)
    )
    lines = []
    for row in range(height):
        label = fitted(line((labels.get(row, ""), palette.muted)), MARGIN - 1, right=True)
        lines.append(Strip([*label, Segment("┤" if row in labels else "│", palette.faint), *canvas.row(row)]))
    return [*lines, line((_x_axis(across, width, spell_x), palette.muted))]
