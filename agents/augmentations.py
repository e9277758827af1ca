"""Image augmentations. One random transform covers all the frames of a sample, before and after."""

from collections.abc import Callable
from functools import cache
from typing import Literal

import cv2
import numpy as np

from deceiver.agents.compiled import compiled
from deceiver.agents.replay import Batch, Frames, Ids

Border = Literal["symmetric", "edge"]
Transform = Callable[[Frames], object]  # changes (frame, height, width) in place


def _rotation(rng: np.random.Generator, height: int, width: int) -> Transform:
    matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), rng.uniform(-7, 7), 1.0)

    def rotate(frames: Frames) -> None:
        planes = list(frames)
        turned = cv2.warpAffine(cv2.merge(planes), matrix, (width, height), borderMode=cv2.BORDER_REFLECT)
        cv2.split(turned, planes)

    return rotate


@compiled
def _move(frames: Frames, rows: Ids, columns: Ids, across: int) -> None:
    """Pixel (y, x) becomes (rows[y], columns[x]). But for the edges, columns[x] is x + across."""
    start, stop = max(0, -across), len(columns) - max(0, across)
    for frame in frames:
        source = frame.copy()
        for y in range(len(rows)):
            line, old = frame[y], source[rows[y]]
            for x in range(stop - start):
                line[np.uint64(start + x)] = old[np.uint64(start + across + x)]
            for edge in (range(start), range(stop, len(columns))):
                for x in edge:
                    line[x] = old[columns[x]]


@cache
def _bordered(length: int, reach: int, border: Border) -> Ids:
    return np.pad(np.arange(length), reach, border)


def _moved(rng: np.random.Generator, height: int, width: int, reach: int, border: Border) -> Transform:
    top, left = divmod(int(rng.integers((2 * reach + 1) ** 2)), 2 * reach + 1)
    rows = _bordered(height, reach, border)[top : top + height]
    columns = _bordered(width, reach, border)[left : left + width]
    return lambda frames: _move(frames, rows, columns, left - reach)


def _translation(rng: np.random.Generator, height: int, width: int) -> Transform:
    return _moved(rng, height, width, height // 10, "symmetric")


def _shift(rng: np.random.Generator, height: int, width: int) -> Transform:
    return _moved(rng, height, width, 4, "edge")


def _cutout(rng: np.random.Generator, height: int, width: int) -> Transform:
    first, second, third, fourth = rng.random(4).tolist()
    rows, columns = 10 + int(11 * first), 10 + int(11 * second)
    top, left = int(third * (height - rows + 1)), int(fourth * (width - columns + 1))
    return lambda frames: frames[:, top : top + rows, left : left + columns].fill(0)


def _flip(rng: np.random.Generator, height: int, width: int) -> Transform:
    axes = int(rng.integers(-1, 2))  # both, vertical or horizontal
    return lambda frames: [cv2.flip(frame, axes, frame) for frame in frames]


AUGMENTATIONS = {
    "rotation": _rotation,
    "translation": _translation,
    "cutout": _cutout,
    "flip": _flip,
    "shift": _shift,
}


def _by_channel(transform: Transform, frames: Frames, mosaic: int) -> None:
    """A mosaic that was moved as it is would change colour."""
    for top, left in np.ndindex(mosaic, mosaic):
        own = np.s_[:, top::mosaic, left::mosaic]
        transform(whole := frames[own].repeat(mosaic, axis=2).repeat(mosaic, axis=1))
        frames[own] = whole[own]


def augment(name: str, batch: Batch, rng: np.random.Generator, mosaic: int = 1) -> None:
    """Transform `batch` in place. Its frames' channels take turns in squares of side `mosaic`."""
    for state, next_state in zip(batch.states, batch.next_states, strict=True):
        transform = AUGMENTATIONS[name](rng, *state.shape[1:])
        for frames in (state, next_state):
            if mosaic == 1:
                transform(frames)
            else:
                _by_channel(transform, frames, mosaic)
