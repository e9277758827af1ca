"""A level GAN's samples as of its last checkpoint."""

from collections.abc import Hashable, Iterable
from functools import partial

from textual.containers import VerticalScroll
from textual.strip import Strip
from textual.widget import Widget

from deceiver.console.tui.drawing import Drawing
from deceiver.console.tui.level_art import small
from deceiver.console.tui.panes.pane import NothingToShow, Pane
from deceiver.console.tui.text import hint, line, tiled
from deceiver.console.tui.theme import Palette
from deceiver.core.mario.design.run import SAMPLES_FOLDER, sample_levels
from deceiver.core.mario.levels.level import Level
from deceiver.core.runs.listing import Entry, stamp

_LEAST_COLUMNS = 64


def _levels(levels: list[Level], palette: Palette, width: int) -> list[Strip]:
    """Side by side, if the room holds most of two."""
    across = max(1, width // _LEAST_COLUMNS)
    room = (width - 2 * (across - 1)) // across
    pictures = [[*small(level.tiles[:, :room]), line()] for level in levels]
    return tiled(pictures, room, across, gap=2)


def _keys(palette: Palette, width: int) -> list[Strip]:
    about = ("The same latents each time, unsearched and unrepaired.  ", palette.muted)
    return [line(about, *hint("L", "generate with it", "screen.levels", palette))]


class GanLevels(Pane):
    def parts(self) -> Iterable[Widget]:
        self._drawing = Drawing()
        return VerticalScroll(self._drawing), Drawing(_keys, classes="hints")

    def depends_on(self, entry: Entry) -> Hashable:
        return entry.name, stamp(entry.run.path / SAMPLES_FOLDER)

    def show(self, entry: Entry) -> None:
        if not (levels := sample_levels(entry.run)):
            raise NothingToShow("Sample levels appear at the run's first checkpoint.")
        self._drawing.paint(partial(_levels, levels))
