"""Rows and columns of the screen that always hold something, and hold the same things again and again.

A paddle's column is one. A denoiser that looks at small areas cannot tell that it must hold exactly one
paddle, but the real frames can.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

_MOST_CLIPS = 2000
_OCCUPIED = 0.98  # of the real frames
_NOVEL = 0.25  # the most real frames whose content in a lane is seen only once
_USUAL = 0.25  # the quantile of real strength to which a fainter line is raised


class Lane(NamedTuple):
    axis: int  # of a frame: 0 for a row and 1 for a column
    place: int
    contents: Tensor  # (content, pixel): the distinct real ones, less the background
    strength: float


def find_lanes(clips: NDArray[Any], background: NDArray[Any]) -> list[Lane]:
    """Vectors have none."""
    if clips.dtype != np.uint8:
        return []
    frames, lanes = clips[:: -(-len(clips) // _MOST_CLIPS)].reshape(-1, *background.shape), []
    differs = frames != background
    for axis in (0, 1):
        for place in np.flatnonzero(differs.any(axis=2 - axis).mean(axis=0) >= _OCCUPIED).tolist():
            lines = frames.take(place, axis + 1)
            _, first, counts = np.unique(lines.view(f"V{lines.shape[1]}"), True, return_counts=True)
            if (counts == 1).sum() <= _NOVEL * len(lines):
                marks = torch.tensor(lines).float() - torch.tensor(background.take(place, axis))
                lanes.append(Lane(axis, place, marks[first], float(marks.norm(dim=1).quantile(_USUAL))))
    return lanes


def snap(frames: Tensor, lanes: Sequence[Lane]) -> None:
    """Put the nearest real content into each lane of `frames`, which are grey levels less the background.

    A faint line is first made as strong as real ones. Otherwise its match is the faintest real one,
    such as a paddle that has all but left the screen, and not one in the same place.
    """
    for lane in lanes:
        lines, contents = frames.select(lane.axis + 1, lane.place), lane.contents.to(frames.device)
        gain = (lane.strength / lines.norm(dim=1, keepdim=True).clamp(min=1e-3)).clamp(min=1)
        distances = torch.addmm(contents.square().sum(dim=1), lines * gain, contents.T, alpha=-2)
        lines.copy_(contents[distances.argmin(dim=1)])
