"""What is learnt of a game's screens from its first steps, and saved with the run."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from deceiver.core.games.names import MARIO, game_names
from deceiver.core.games.settings import VIEWS, Setup
from deceiver.core.runs.files import load_tree, save_tree
from deceiver.core.runs.folder import RunFolder
from deceiver.core.views.sprites.scene import Scene


class Fit(NamedTuple):
    # Channels take turns in squares of this many pixels a side. With 1 they are mixed into one grey.
    mosaic: int = 1
    # For each channel that uses little of its bounds, the levels that are stretched: (lowest, width).
    faint: Mapping[int, tuple[float, float]] = {}
    steps: int = 0  # played to find all this
    scene: Scene | None = None  # with one, the game is seen as sprites


GREY = Fit()


def fit_path(run: RunFolder) -> Path:
    return run.path / "view.safetensors"


def is_fitted(run: RunFolder, setup: Setup) -> bool:
    """As pixels, Atari and Mario are known to read well in grey, and format 1 saw every game so."""
    own_pictures = setup.view in VIEWS and setup.game not in (MARIO, *game_names())
    return setup.tries_sprites or fit_path(run).exists() or (own_pictures and run.manifest().format > 1)


def save_fit(run: RunFolder, fit: Fit) -> None:
    save_tree(fit_path(run), fit._asdict() | {"scene": fit.scene and fit.scene._asdict()})


def load_fit(run: RunFolder) -> Fit:
    tree = load_tree(fit_path(run))
    return Fit(**tree)._replace(scene=tree["scene"] and Scene(**tree["scene"]))


def fit_of(run: RunFolder, setup: Setup) -> Fit:
    return load_fit(run) if is_fitted(run, setup) else GREY
