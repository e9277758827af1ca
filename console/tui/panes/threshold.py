"""A threshold to try out: what it would keep of the samples and of real play. The run is not changed."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
from textual import events
from textual.message import Message
from textual.strip import Strip

from deceiver.console.tui.drawing import Drawing
from deceiver.console.tui.panes.pane import NothingToShow, Pane
from deceiver.console.tui.text import Span, hint, line
from deceiver.console.tui.theme import Palette
from deceiver.console.tui.workspace import Workspace
from deceiver.console.units import number
from deceiver.core.methods.inspection import Inspection, versions
from deceiver.core.methods.registry import has_samples
from deceiver.core.runs.listing import Entry

_LABEL = 19  # cells before the slider
_HEIGHTS = "▁▂▃▄▅▆▇█"


class Slider(Drawing):
    """Its track is the histogram of the samples' confidence, from 0 to 1."""

    @dataclass
    class Moved(Message):
        threshold: float

    def __init__(self) -> None:
        super().__init__()
        self._shown: tuple[Inspection, float] | None = None

    def show(self, inspection: Inspection, threshold: float) -> None:
        self._shown = inspection, threshold
        self.redraw()

    def _track(self, width: int) -> int:
        return max(2, min(101, width - _LABEL - 16))

    def draw(self, palette: Palette, width: int) -> list[Strip]:
        if self._shown is None:
            return []
        (inspection, threshold), track = self._shown, self._track(width)
        counts = np.histogram(inspection.samples.confidence if inspection.samples else [], track, (0, 1))[0]
        heights = "".join(
            _HEIGHTS[h] for h in np.ceil(7 * np.sqrt(counts / max(counts.max(), 1))).astype(int)
        )
        knob, own = min(track - 1, int(threshold * track)), inspection.threshold
        slider = line(
            *hint("[", "", "screen.pane('nudge', -0.01)", palette)[:1],
            *hint("]", "", "screen.pane('nudge', 0.01)", palette)[:1],
            (f"threshold {threshold:.2f} ", palette.bold),
            (heights[:knob], palette.faint),
            ("┃", palette.bold),
            (heights[knob + 1 :] + " ", palette.primary),
            *(
                [("the run's own" * bool(own or inspection.samples), palette.muted)]
                if threshold == own
                else hint("0", f"back to {own:.2f}", "screen.pane('reset_threshold')", palette)
            ),
        )
        return [slider, line(*_effect(inspection, threshold, palette, width))]

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self.on_mouse_move(event)

    def on_mouse_move(self, event: events.MouseEvent) -> None:
        at, track = event.get_content_offset(self), self._track(self.size.width)
        if event.button and at and at.y == 0 and _LABEL <= at.x < _LABEL + track:
            self.post_message(self.Moved((at.x - _LABEL) / (track - 1)))


def _effect(inspection: Inspection, threshold: float, palette: Palette, width: int) -> list[Span]:
    spans: list[Span] = []
    if by_sign := inspection.kept_by_sign(threshold):
        kept, total = map(sum, zip(*by_sign.values(), strict=True))
        signs = ", ".join(f"{count:,} {'0+−'[sign]}" for sign, (count, _) in by_sign.items())
        style = palette.good if all(count for count, _ in by_sign.values()) else palette.error
        spans += [("keeps ", palette.muted), (f"{kept:,}", style + palette.bold)]
        spans += [(f" of {total:,} ({signs})  ", palette.muted)]
    if inspection.held_out:
        point = inspection.held_out.at(threshold)
        spans += [(f"real play: keeps {point.kept:.0%}, ", palette.muted)]
        spans += [(number(point.accuracy, ".0%"), palette.live + palette.bold), (" right", palette.muted)]
        if inspection.is_atari and width >= 120:
            spans += [(", ", palette.muted), (number(point.confirmed, ".0%"), palette.bold)]
            spans += [(" right or with the same effect", palette.muted)]
    return spans


class ThresholdPane(Pane):
    def __init__(self, workspace: Workspace) -> None:
        self.slider = Slider()
        super().__init__(workspace)
        self._inspection: Inspection | None = None

    def depends_on(self, entry: Entry) -> Hashable:
        return (
            entry.name,
            entry.status,
            self.workspace.thresholds.get(entry.name),
            *versions(entry.run).values(),
        )

    def inspect(self, entry: Entry) -> tuple[Inspection, float]:
        """The run's outputs, and the threshold that is being tried on them."""
        if not has_samples(method := entry.settings.get("method")):
            raise NothingToShow(f"The method {method} generates no samples.")
        known, self._inspection = self._inspection, None  # which it stays if a file is damaged
        if known and known.run == entry.run:
            known.refresh()
            self._inspection = known
        else:
            self._inspection = Inspection(entry.run)
        threshold = self.workspace.thresholds.get(entry.name, self._inspection.threshold)
        self.slider.show(self._inspection, threshold)
        return self._inspection, threshold

    def _try(self, threshold: float) -> None:
        if self.entry:
            self.workspace.thresholds[self.entry.name] = round(min(1.0, max(0.0, threshold)), 2)
            self.update()

    def on_slider_moved(self, event: Slider.Moved) -> None:
        self._try(event.threshold)

    def action_nudge(self, step: float) -> None:
        if self.entry and self._inspection and self._inspection.run == self.entry.run:
            self._try(self.workspace.thresholds.get(self.entry.name, self._inspection.threshold) + step)

    def action_reset_threshold(self) -> None:
        if self.entry:
            self.workspace.thresholds.pop(self.entry.name, None)
            self.update()
