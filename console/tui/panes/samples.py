"""The synthetic samples, each with its action, confidence and reward."""

from collections.abc import Iterable
from typing import get_args

from textual.strip import Strip
from textual.widget import Widget

from deceiver.console.tui.drawing import Drawing
from deceiver.console.tui.panes.gallery import SIZES, Gallery
from deceiver.console.tui.panes.pane import NothingToShow
from deceiver.console.tui.panes.threshold import ThresholdPane
from deceiver.console.tui.text import hint, justified, line
from deceiver.console.tui.theme import Palette
from deceiver.core.atari.inspection import Order
from deceiver.core.runs.listing import Entry

_SIGNS = {0: "both signs", 1: "positive", -1: "negative"}
_ORDERS: tuple[Order, ...] = get_args(Order)


class Samples(ThresholdPane):
    _sign = 0
    _order: Order = "as generated"

    def parts(self) -> Iterable[Widget]:
        self.gallery, self._hints = Gallery(), Drawing(self._keys, classes="hints")
        return self.slider, self.gallery, self._hints

    def show(self, entry: Entry) -> None:
        inspection, threshold = self.inspect(entry)
        if not len(inspection.confidence):
            later = " yet. Until then, the Generators tab shows what the models draw" * (
                entry.status != "finished"
            )
            raise NothingToShow(f"This run has no synthetic samples{later}.")
        self.gallery.show(inspection, inspection.chosen(self._sign, self._order), threshold)
        self._hints.redraw()

    def _keys(self, palette: Palette, width: int) -> list[Strip]:
        keys = line(
            *hint("f", _SIGNS[self._sign], "screen.pane('next_sign')", palette),
            *hint("b", self._order, "screen.pane('next_order')", palette),
            *hint("z", "size", "screen.pane('next_size')", palette),
            *hint("enter", "look closer", "screen.pane('look_closer')", palette),
        )
        colours = line(
            ("in the last step: ", palette.muted),
            ("■ brighter ", palette.pen(palette.colour(1))),
            ("■ darker", palette.pen(palette.colour(0))),
        )
        return [justified(keys, colours, width)]

    def action_next_sign(self) -> None:
        self._sign, self.gallery.cursor = {0: 1, 1: -1, -1: 0}[self._sign], 0
        self.update()

    def action_next_order(self) -> None:
        self._order, self.gallery.cursor = _ORDERS[(_ORDERS.index(self._order) + 1) % len(_ORDERS)], 0
        self.update()

    def action_next_size(self) -> None:
        self.gallery.size_index = (self.gallery.size_index + 1) % len(SIZES)
        self.update()

    def action_look_closer(self) -> None:
        self.gallery.action_open()
