"""How a run turns its game's pictures into frames. It is fitted at the start, and saved with the run."""

from msgspec import Struct

from deceiver.core.atari.config import AtariConfig
from deceiver.core.atari.games import MARIO
from deceiver.core.runs.folder import RunFolder

VIEW_FILE = "view.json"


class View(Struct, frozen=True):
    # Channels take turns in squares of this many pixels a side. With 1 they are mixed into one grey.
    mosaic: int = 1
    # For each channel that uses little of its bounds, the levels that are stretched: (lowest, width).
    faint: dict[int, tuple[float, float]] = {}
    steps: int = 0  # played to fit it


GREY = View()


def is_fitted(run: RunFolder, config: AtariConfig) -> bool:
    """Atari and Mario are known to read well in grey, and format 1 saw every game so."""
    return not config.is_atari and config.game != MARIO and run.manifest().format > 1


def view_of(run: RunFolder, config: AtariConfig) -> View:
    return run.read_json(VIEW_FILE, View) if is_fitted(run, config) else GREY
