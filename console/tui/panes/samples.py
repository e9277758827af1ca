"""The synthetic samples, each with its action, confidence and reward."""

from collections.abc import Iterable
from dataclasses import replace

from textual.strip import Strip
from textual.widget import Widget

from deceiver.console.tui.drawing import Drawing
from deceiver.console.tui.panes.cards import SIZES, Cards
from deceiver.console.tui.panes.pane import NothingToShow
from deceiver.console.tui.panes.threshold import ThresholdPane
from deceiver.console.tui.text import hint, justified, line
from deceiver.console.tui.theme import Palette
from deceiver.core.methods.gallery import Selection
from deceiver.core.runs.listing import Entry

_SIGNS = {0: "both signs", 1: "positive", -1: "negative"}
_ORDERS = {
    "as generated": Selection(),
    "most confident": Selection(order="confidence"),
    "least confident": Selection(order="confidence", reverse=True),
}


class Samples(ThresholdPane):
    _sign = 0
    _order = "as generated"

    def parts(self) -> Iterable[Widget]:
        self.cards, self._hints = Cards(), Drawing(self._keys, classes="hints")
        return self.slider, self.cards, self._hints

    def show(self, entry: Entry) -> None:
        inspection, threshold = self.inspect(entry)
        if inspection.samples is None:
            later = " yet. Until then, the Generators tab shows what the models draw" * (
                entry.status != "finished"
            )
            raise NothingToShow(f"This run has no synthetic samples{later}.")
        self.cards.show(inspection, replace(_ORDERS[self._order], sign=self._sign or None), threshold)
        self._hints.redraw()

    def _keys(self, palette: Palette, width: int) -> list[Strip]:
        keys = line(
            *hint("f", _SIGNS[self._sign], "screen.pane('next_sign')", palette),
            *hint("b", self._order, "screen.pane('next_order')", palette),
            *hint("z", "size", "screen.pane('next_size')", palette),
            *hint("enter", "look closer", "screen.pane('look_closer')", palette),
        )
        colours = line(
            ("since the action: ", palette.muted),
            ("■ brighter ", palette.pen(palette.colour(1))),
            ("■ darker", palette.pen(palette.colour(0))),
        )
        if self._inspection and self._inspection.artist.in_colour:
            colours = line(("faint: before the action", palette.muted))
        if self._inspection and self._inspection.is_atari:
            keys = Strip.join([keys, line(("rewards clipped", palette.muted))])
        return [justified(keys, colours, width)]

    def action_next_sign(self) -> None:
        self._sign, self.cards.cursor = {0: 1, 1: -1, -1: 0}[self._sign], 0
        self.update()

    def action_next_order(self) -> None:
        orders = list(_ORDERS)
        self._order, self.cards.cursor = orders[(orders.index(self._order) + 1) % len(orders)], 0
        self.update()

    def action_next_size(self) -> None:
        self.cards.size_index = (self.cards.size_index + 1) % len(SIZES)
        self.update()

    def action_look_closer(self) -> None:
        self.cards.action_open()
