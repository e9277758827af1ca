"""Samples as cards to move among, and one sample at large."""

from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.screen import ModalScreen
from textual.strip import Strip

from deceiver.console.tui.drawing import Drawing
from deceiver.console.tui.pixels import columns_for, motion, picture, rows_within, still
from deceiver.console.tui.text import bar, beside, clickable, fitted, justified, line, tiled
from deceiver.console.tui.theme import Palette
from deceiver.core.methods.clips.outputs import Clips, Integers
from deceiver.core.methods.gallery import STATE_FRAMES, Gallery, Selection
from deceiver.core.methods.inspection import Inspection
from deceiver.core.views.artist import Artist

SIZES = (10, 14, 21, 7)  # rows of a card's picture
_CAPTION_ROWS = 2


class _Sample(NamedTuple):
    clip: Clips
    sign: int
    reward: str
    action: int
    confidences: NDArray[np.float32]  # in each action
    confidence: float
    kept: bool
    damaged: bool
    dropped: bool


def _verdict(sample: _Sample, palette: Palette) -> Strip:
    if sample.dropped:
        return line(("✗ damaged", palette.error))
    verdict = ("✓ kept", palette.good) if sample.kept else ("✗ rejected", palette.muted)
    return line(verdict, (", damaged" * sample.damaged, palette.error))


class Cards(Drawing, can_focus=True):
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
        self._clips: Clips | None = None
        self._artist = Artist()
        self._pictures: dict[tuple[int, int, bool], list[Strip]] = {}

    def show(self, inspection: Inspection, selection: Selection, threshold: float) -> None:
        samples = inspection.samples
        assert samples
        if samples.clips is not self._clips:
            self._clips, self._artist, self._pictures = samples.clips, inspection.artist, {}
        self._gallery = Gallery.of(samples, inspection.rewards, drop_damaged=inspection.drop_damaged)
        self.inspection, self._kept = (
            inspection,
            samples.kept(threshold, drop_damaged=inspection.drop_damaged),
        )
        self.indices = selection.indices(self._gallery, threshold)
        self.action_move(0, 0)

    def sample(self, place: int) -> _Sample:
        index, gallery = self.indices[place], self._gallery
        assert (
            gallery.actions is not None
            and gallery.probabilities is not None
            and gallery.confidence is not None
        )
        label = int(gallery.actions[index]), gallery.probabilities[index], float(gallery.confidence[index])
        sign, reward = int(gallery.signs[index]), gallery.reward_text(index)
        verdict = bool(self._kept[index]), gallery.is_damaged(index), gallery.is_dropped(index)
        return _Sample(np.asarray(gallery.clips[index]), sign, reward, *label, *verdict)

    def _columns(self, rows: int) -> int:
        return columns_for(rows, self._artist.aspect)

    def _grid(self) -> tuple[int, int, int]:
        """The rows of a picture, and the cards across and down."""
        width, height = self.size
        rows = max(2, min(SIZES[self.size_index], height - _CAPTION_ROWS))
        across = max(1, round((width + 1) / (self._columns(rows) + 1)))
        rows = max(2, min(rows, rows_within((width + 1) // across - 1, self._artist.aspect)))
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
            column, row = at.x // (self._columns(rows) + 1), at.y // (rows + _CAPTION_ROWS)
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
        drawn, self._pictures, cards, columns = self._pictures, {}, [], self._columns(rows)
        for place in range(self._top * across, min(len(self.indices), (self._top + down) * across)):
            sample = self.sample(place)
            key = int(self.indices[place]), rows, sample.kept
            dimming = np.float32(1.0 if sample.kept else 0.55)
            self._pictures[key] = drawn.get(key) or picture(
                motion(sample.clip, self._artist) * dimming, columns, rows
            )
            cards.append(self._pictures[key] + self._caption(sample, place, palette, columns))
        return tiled(cards, columns, across)

    def _caption(self, sample: _Sample, place: int, palette: Palette, width: int) -> list[Strip]:
        assert self.inspection
        action = line((self.inspection.action_name(sample.action), palette.bold))
        reward = line((sample.reward, palette.good if sample.sign > 0 else palette.error))
        confidence = line((f"{sample.confidence:.3f} ", palette.text))
        lines = [
            justified(fitted(action, width - reward.cell_length - 1), reward, width),
            fitted(Strip.join([confidence, _verdict(sample, palette)]), width),
        ]
        if place == self.cursor and self.has_focus:
            return [fitted(strip, width).apply_style(palette.cursor) for strip in lines]
        return lines


class SampleScreen(ModalScreen[None]):
    """The state's last frame beside a later one, which is the clip's last at first."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,enter,q", "dismiss"),
        Binding("left,h", "step(-1)"),
        Binding("right,l", "step(1)"),
        Binding("up,k", "turn(-1)"),
        Binding("down,j,space", "turn(1)"),
    ]

    def __init__(self, cards: Cards) -> None:
        super().__init__()
        self._cards, self._drawing = cards, Drawing(self._sample, classes="dialog")
        self._frame = -1  # modulo the clip's length

    def compose(self) -> ComposeResult:
        self._drawing.border_subtitle = "← → other samples · ↑ ↓ other frames · esc close"
        yield self._drawing

    def on_mount(self) -> None:
        self.action_step(0)

    def action_step(self, step: int) -> None:
        cards = self._cards
        cards.action_move(step, 0)
        self._drawing.border_title = Content(f"Sample {cards.cursor + 1:,} of {len(cards.indices):,}")
        self._drawing.redraw()

    def action_turn(self, frames: int) -> None:
        self._frame += frames
        self._drawing.redraw()

    def _timeline(self, frames: int, frame: int, palette: Palette) -> Strip:
        spans = [
            (
                f" {other + 1} ",
                clickable(
                    palette.cursor + palette.bold if other == frame else palette.muted,
                    f"screen.turn({other - frame})",
                ),
            )
            for other in range(frames)
        ]
        return line(
            *spans[:STATE_FRAMES],
            ("▸", palette.heading),
            *spans[STATE_FRAMES:],
            ("  ▸ the action", palette.muted),
        )

    def _sample(self, palette: Palette, width: int) -> list[Strip]:
        inspection, sample, side = self._cards.inspection, self._cards.sample(self._cards.cursor), 25
        assert inspection
        artist = inspection.artist
        rows = max(2, min(42, self.app.size.height - 7, rows_within((width - side - 3) // 2, artist.aspect)))
        frames, columns = len(sample.clip), columns_for(rows, artist.aspect)
        frame = self._frame % frames
        later = "Next state" if frame == frames - 1 else f"Frame {frame + 1} of {frames}"
        blocks = [
            [
                line((name, palette.heading)),
                *picture(still(artist.pictures(sample.clip[index])), columns, rows),
            ]
            for name, index in (("State", STATE_FRAMES - 1), (later, frame))
        ]
        facts = [
            line(
                (f"Reward {sample.reward}", palette.heading),
                (", clipped" * inspection.is_atari, palette.muted),
            ),
            _verdict(sample, palette),
            line(("Confidence", palette.heading), (", pooled" * inspection.is_pooled, palette.muted)),
        ]
        actions = [
            line(
                (
                    f"{inspection.action_name(action)[:13]:14}",
                    palette.bold if action == sample.action else palette.muted,
                ),
                *bar(sample.confidences[action], 6, palette.primary, palette),
                (f"{sample.confidences[action]:5.2f}", palette.text),
            )
            for action in np.argsort(-sample.confidences, kind="stable")[: max(rows - 2, 1)].tolist()
        ]
        parts = beside([*blocks, [*facts, *actions]], [columns, columns, side], gap=1)
        return [*parts, self._timeline(frames, frame, palette)]
