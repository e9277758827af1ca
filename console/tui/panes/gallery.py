"""Samples as cards to move among, and one sample at large."""

from typing import ClassVar

import numpy as np
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.screen import ModalScreen
from textual.strip import Strip

from deceiver.console.tui.drawing import Drawing
from deceiver.console.tui.pixels import motion, picture, still
from deceiver.console.tui.text import bar, beside, fitted, justified, line, tiled
from deceiver.console.tui.theme import Palette
from deceiver.core.atari.inspection import Inspection, Sample
from deceiver.core.atari.outputs import Integers

SIZES = (10, 14, 21, 7)  # rows of a card's picture
_CAPTION_ROWS = 2


def _verdict(sample: Sample, threshold: float, palette: Palette) -> Strip:
    return line(("✓ kept", palette.good) if sample.confidence >= threshold else ("✗ rejected", palette.muted))


class Gallery(Drawing, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left,h", "move(-1, 0)", show=False),
        Binding("right,l", "move(1, 0)", show=False),
        Binding("up,k", "move(0, -1)", show=False),
        Binding("down,j", "move(0, 1)", show=False),
        Binding("pageup", "page(-1)", show=False),
        Binding("pagedown", "page(1)", show=False),
        Binding("home", "move(-1000000000, 0)", show=False),
        Binding("end", "move(1000000000, 0)", show=False),
        Binding("enter", "open", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.inspection: Inspection | None = None
        self.indices: Integers = np.empty(0, np.int64)
        self.cursor = self._top = self.size_index = 0
        self.threshold = 0.0
        self._pictures: dict[tuple[int, int, bool], list[Strip]] = {}

    def show(self, inspection: Inspection, indices: Integers, threshold: float) -> None:
        if inspection is not self.inspection:
            self._pictures = {}
        self.inspection, self.indices, self.threshold = inspection, indices, threshold
        self.action_move(0, 0)

    def _grid(self) -> tuple[int, int, int]:
        """The rows of a picture, and the cards across and down."""
        width, height = self.size
        rows = max(2, min(SIZES[self.size_index], height - _CAPTION_ROWS))
        across = max(1, round((width + 1) / (2 * rows + 1)))
        rows = max(2, min(rows, ((width + 1) // across - 1) // 2))
        return rows, across, max(1, height // (rows + _CAPTION_ROWS))

    def action_move(self, right: int, down: int) -> None:
        self.cursor = max(0, min(self.cursor + right + down * self._grid()[1], len(self.indices) - 1))
        self.redraw()

    def action_page(self, direction: int) -> None:
        self.action_move(0, direction * self._grid()[2])

    def action_open(self) -> None:
        if len(self.indices):
            self.app.push_screen(SampleScreen(self))

    def on_focus(self) -> None:
        self.redraw()

    on_blur = on_focus

    def on_mouse_scroll_down(self) -> None:
        self.action_page(1)

    def on_mouse_scroll_up(self) -> None:
        self.action_page(-1)

    def on_click(self, event: events.Click) -> None:
        rows, across, down = self._grid()
        if at := event.get_content_offset(self):
            column, row = at.x // (2 * rows + 1), at.y // (rows + _CAPTION_ROWS)
            place = (self._top + row) * across + column
            if column < across and row < down and place < len(self.indices):
                self.action_move(place - self.cursor, 0)
                if event.chain == 2:
                    self.action_open()

    def draw(self, palette: Palette, width: int) -> list[Strip]:
        if self.inspection is None or not len(self.indices):
            return [line(("There is no sample of this sign.", palette.muted))]
        rows, across, down = self._grid()
        self._top = min(max(self._top, self.cursor // across - down + 1), self.cursor // across)
        drawn, self._pictures, cards = self._pictures, {}, []
        for place in range(self._top * across, min(len(self.indices), (self._top + down) * across)):
            sample = self.inspection.sample(int(self.indices[place]))
            key = sample.number, rows, bool(sample.confidence >= self.threshold)
            dimming = np.float32(1.0 if key[2] else 0.55)
            self._pictures[key] = drawn.get(key) or picture(motion(sample.clip) * dimming, 2 * rows, rows)
            cards.append(self._pictures[key] + self._caption(sample, place, palette, 2 * rows))
        return tiled(cards, 2 * rows, across)

    def _caption(self, sample: Sample, place: int, palette: Palette, width: int) -> list[Strip]:
        assert self.inspection
        action = line((self.inspection.action_name(sample.action), palette.bold))
        reward = line((f"{sample.reward:+g}", palette.good if sample.reward > 0 else palette.error))
        confidence = line((f"{sample.confidence:.3f} ", palette.text))
        lines = [
            justified(fitted(action, width - reward.cell_length - 1), reward, width),
            fitted(Strip.join([confidence, _verdict(sample, self.threshold, palette)]), width),
        ]
        if place == self.cursor and self.has_focus:
            return [fitted(strip, width).apply_style(palette.cursor) for strip in lines]
        return lines


class SampleScreen(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,enter,q", "dismiss"),
        Binding("left,h", "step(-1)"),
        Binding("right,l", "step(1)"),
    ]

    def __init__(self, gallery: Gallery) -> None:
        super().__init__()
        self._gallery, self._drawing = gallery, Drawing(self._sample, classes="dialog")

    def compose(self) -> ComposeResult:
        self._drawing.border_subtitle = "← → other samples · esc close"
        yield self._drawing

    def on_mount(self) -> None:
        self.action_step(0)

    def action_step(self, step: int) -> None:
        gallery = self._gallery
        gallery.action_move(step, 0)
        self._drawing.border_title = Content(f"Sample {gallery.cursor + 1:,} of {len(gallery.indices):,}")
        self._drawing.redraw()

    def _sample(self, palette: Palette, width: int) -> list[Strip]:
        gallery, inspection, side = self._gallery, self._gallery.inspection, 25
        assert inspection
        sample = inspection.sample(int(gallery.indices[gallery.cursor]))
        rows = max(2, min(42, self.app.size.height - 6, (width - side - 3) // 4))
        frames = {"State": still(sample.clip[3]), "Next state": still(sample.clip[-1])}
        blocks = [
            [line((name, palette.heading)), *picture(frame, 2 * rows, rows)] for name, frame in frames.items()
        ]
        verdict = Strip.join(
            [
                line((f"Reward {sample.reward:+g}  ", palette.heading)),
                _verdict(sample, gallery.threshold, palette),
            ]
        )
        actions = [
            line(
                (
                    f"{inspection.action_name(action)[:13]:14}",
                    palette.bold if action == sample.action else palette.muted,
                ),
                *bar(sample.probabilities[action], 6, palette.primary, palette),
                (f"{sample.probabilities[action]:5.2f}", palette.text),
            )
            for action in np.argsort(-sample.probabilities, kind="stable")[:rows].tolist()
        ]
        return beside([*blocks, [verdict, *actions]], [2 * rows, 2 * rows, side], gap=1)
