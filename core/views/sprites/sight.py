"""What an agent has of one frame of sprites, ready to be shown beside the game."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from deceiver.agents.replay import STACK
from deceiver.agents.sprites.layout import (
    AGE,
    FINE,
    FULL,
    NEAR_COLUMNS,
    NEAR_ROWS,
    STILL,
    Numbers,
    X,
    Y,
    sprite_parts,
)
from deceiver.core.views.sprites.drawing import boxes
from deceiver.core.views.sprites.scene import Scene

Role = Literal["player", "moving", "still"]
Shares = NDArray[np.float64]


class Outline(NamedTuple):
    """Its edges are shares of the screen's width and height, so they fit a picture of any size."""

    role: Role  # a sprite is moving if it has moved within the state's frames
    left: float
    top: float
    right: float
    bottom: float


class Sight(NamedTuple):
    outlines: list[Outline]  # the player's last
    player: Literal[
        "in sight", "out of sight", "not found"
    ]  # the last, if the game's first steps showed none
    place: tuple[float, float]  # of the near map's centre, as shares of the screen
    near: Shares  # for each pixel around that place, its cell's share that is not ground. Darker is below 0.
    far: Shares  # for each cell of the screen, the share that is not as usual
    far_colours: NDArray[np.uint8]


def sight_of(frame: Numbers, scene: Scene) -> Sight:
    sprites, _, near, far = sprite_parts(frame)
    size = scene.background.shape[::-1]
    edges = ((boxes(sprites) + np.array([0, 0, 1, 1])) / (size * 2)).clip(0, 1).tolist()
    outlines = [
        Outline("player" if not slot else "moving" if sprites[slot, STILL] < STACK else "still", *edges[slot])
        for slot in np.flatnonzero(sprites[:, AGE])[::-1]
    ]
    across, down = (sprites[0, [X, Y]] / FINE / size).tolist()
    cells = np.where(near[1] < 0, -near[0], near[0]) / FULL
    return Sight(
        outlines,
        "in sight" if sprites[0, AGE] else "out of sight" if len(scene.looks) else "not found",
        (across, down),
        cells.repeat(np.diff(NEAR_ROWS), axis=0).repeat(np.diff(NEAR_COLUMNS), axis=1),
        far[0] / FULL,
        scene.palette[far[1]],
    )
