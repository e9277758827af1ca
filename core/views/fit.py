"""What is learnt of a game's screens from its first steps, and saved with the run."""

from msgspec import Struct

from deceiver.core.games.names import MARIO, game_names
from deceiver.core.games.settings import AUTO, Setup
from deceiver.core.runs.folder import RunFolder

FIT_FILE = "view.json"


class Fit(Struct, frozen=True):
    # Channels take turns in squares of this many pixels a side. With 1 they are mixed into one grey.
    mosaic: int = 1
    # For each channel that uses little of its bounds, the levels that are stretched: (lowest, width).
    faint: dict[int, tuple[float, float]] = {}
    steps: int = 0  # played to find that


GREY = Fit()


def is_fitted(run: RunFolder, setup: Setup) -> bool:
    """Atari and Mario are known to read well in grey, and format 1 saw every game so."""
    return setup.view == AUTO and setup.game not in (MARIO, *game_names()) and run.manifest().format > 1


def fit_of(run: RunFolder, setup: Setup) -> Fit:
    return run.read_json(FIT_FILE, Fit) if is_fitted(run, setup) else GREY
