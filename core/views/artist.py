"""What draws a run's frames for people. Nothing is drawn until it is asked for."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from deceiver.core.errors import damaged
from deceiver.core.games.names import ATARI_ASPECT, game_names
from deceiver.core.runs.folder import RunFolder
from deceiver.core.views.fit import fit_path, load_fit
from deceiver.core.views.frames import pictured
from deceiver.core.views.sprites.drawing import Painter


class Artist(NamedTuple):
    pictures: Callable[[NDArray[Any]], NDArray[np.uint8]] = pictured  # of any number of frames
    aspect: float = 1.0  # the width that a picture is shown at, over its height
    in_colour: bool = False  # pictures then end in an axis of red, green and blue


def sprite_artist(run: RunFolder) -> Artist:
    if not (scene := load_fit(run).scene):
        raise damaged(fit_path(run), "it is not of sprites, as the run's clips are")
    height, width = scene.size.tolist()
    is_atari = run.settings().get("game") in game_names()
    return Artist(Painter(scene).pictures, ATARI_ASPECT if is_atari else width / height, in_colour=True)
