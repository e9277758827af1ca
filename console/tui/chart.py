"""A titled plot with a legend, which reads off the values under the mouse."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from textual import events
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.strip import Strip

from deceiver.console.tui.drawing import Drawing
from deceiver.console.tui.plot import FEW_POINTS, MARGIN, Spelling, Trace, clock, plot, x_scale
from deceiver.console.tui.text import fitted, line, printable, short
from deceiver.console.tui.theme import Palette
from deceiver.console.tui.workspace import Lens
from deceiver.core.runs.curves import smoothed, thinned
from deceiver.core.runs.metrics import Series

_MOST_IN_LEGEND = 12


def trace_of(label: str, colour: int, series: Series, lens: Lens, *, exact: bool = False) -> Trace:
    """An `exact` metric, such as a count, has no noise to smooth."""
    raw = thinned(series, lens.axis)
    if exact or not lens.smoothing or len(raw.x) <= FEW_POINTS:
        return Trace(label, colour, raw)
    return Trace(label, colour, smoothed(raw, lens.smoothing), raw)


class Chart(Drawing, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "enlarge", show=False)]

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.traces: Sequence[Trace] = ()
        self._spell_x: Spelling = short
        self._logarithmic, self._waiting = False, ""
        self._rule: float | None = None
        self._pointed_at: float | None = None
        self._captions = [Content(), Content()]

    def show(
        self,
        title: str,
        traces: Sequence[Trace],
        lens: Lens | None = None,
        *,
        rule: float | None = None,
        waiting: str = "Nothing yet",
    ) -> None:
        """The legend gives the values under the mouse, or else the last ones, unless there is a `rule`."""
        self.traces = [trace for trace in traces if len(trace.curve.x)]
        self._spell_x = clock if lens and lens.axis == "time" else short
        self._logarithmic, self._rule, self._waiting = bool(lens and lens.logarithmic), rule, waiting
        self._title = title
        self._update()

    @property
    def _marked(self) -> float | None:
        return self._rule if self._pointed_at is None else self._pointed_at

    def _update(self) -> None:
        at, entries = self._pointed_at, []
        for label, colour, curve, _ in self.traces[:_MOST_IN_LEGEND]:
            value = curve.y[-1 if at is None else np.abs(curve.x - at).argmin()]
            figure = "" if at is None and self._rule is not None else short(value)
            entries.append(
                Content.assemble(
                    ("━ ", self.palette.colour(colour).hex), printable(f"{label} {figure}".strip())
                )
            )
        place = "" if self._pointed_at is None else f" at {self._spell_x(self._pointed_at, 3)}"
        captions = [Content(printable(self._title) + place), Content("  ").join(entries)]
        # Setting a caption repaints the whole widget, even with the same words.
        if not all(map(Content.is_same, captions, self._captions)):
            self.border_title, self.border_subtitle = self._captions = captions
        self.redraw()

    def draw(self, palette: Palette, width: int) -> list[Strip]:
        height = self.size.height
        if not self.traces:
            notice = fitted(line((self._waiting.center(width), palette.muted)), width)
            return [*[line()] * ((height - 1) // 2), notice]
        return plot(
            self.traces,
            palette,
            (width, height),
            spell_x=self._spell_x,
            logarithmic=self._logarithmic,
            rule=self._marked,
        )

    def on_mouse_move(self, event: events.MouseMove) -> None:
        at, room = event.get_content_offset(self), self.size.width - MARGIN - 1
        if at is None or at.x < MARGIN or not self.traces or room < 1:
            self.on_leave()
            return
        low, high = x_scale(self.traces)
        self._pointed_at = low + (high - low) * (at.x - MARGIN) / room
        self._update()

    def on_leave(self) -> None:
        if self._pointed_at is not None:
            self._pointed_at = None
            self._update()

    def on_click(self, event: events.Click) -> None:
        if event.chain == 2:
            self.action_enlarge()

    def action_enlarge(self) -> None:
        if self.is_maximized:
            self.screen.minimize()
        else:
            self.screen.maximize(self, container=False)
