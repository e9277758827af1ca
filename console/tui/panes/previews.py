"""A diffusion model's latest samples, in a row."""

from textual.strip import Strip

from deceiver.console.tui.drawing import Drawing
from deceiver.console.tui.pixels import columns_for, motion, picture, rows_within
from deceiver.console.tui.text import line, paragraph, tiled
from deceiver.console.tui.theme import Palette
from deceiver.core.errors import DeceiverError
from deceiver.core.methods.clips.outputs import Clips, Outputs
from deceiver.core.methods.inspection import read_preview, versions
from deceiver.core.runs.listing import Entry, Stamp
from deceiver.core.views.artist import Artist


class Previews(Drawing):
    def __init__(self) -> None:
        super().__init__(classes="framed")
        self.border_title = "Latest samples"
        self._source: tuple[str, str, Stamp] | None = None
        self._clips: Clips | None = None
        self._artist, self._notice = Artist(), ""

    def show(self, entry: Entry, model: str) -> None:
        if (source := (entry.name, model, versions(entry.run).get(model))) != self._source:
            self._source, self._clips, self._notice = source, None, "None yet"
            try:
                if (clips := read_preview(entry.run, model)) is not None:
                    self._artist, self._clips = Outputs(entry.run).artist(clips), clips
            except DeceiverError as error:
                self._notice = str(error)
            self.redraw()

    def draw(self, palette: Palette, width: int) -> list[Strip]:
        if self._clips is None:
            return paragraph(self._notice, palette.muted, width)
        artist = self._artist
        rows = max(1, min(self.size.height, rows_within((width - 1) // 2, artist.aspect)))
        columns = columns_for(rows, artist.aspect)
        across, down = max(1, (width + 1) // (columns + 1)), (self.size.height + 1) // (rows + 1)
        shown = self._clips[: across * down]
        return tiled(
            [[*picture(motion(clip, artist), columns, rows), line()] for clip in shown], columns, across
        )
