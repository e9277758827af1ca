"""Image augmentations. One random transform covers all the frames of a sample, before and after."""

from collections.abc import Callable

import cv2
import numpy as np

from deceiver.agents.replay import Batch, Frames

Transform = Callable[[Frames], Frames]  # of (frame, height, width)


def _rotation(rng: np.random.Generator, height: int, width: int) -> Transform:
    matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), rng.uniform(-7, 7), 1.0)

    def rotate(frames: Frames) -> Frames:
        channels = cv2.merge(list(frames))
        turned = cv2.warpAffine(channels, matrix, (width, height), borderMode=cv2.BORDER_REFLECT)
        return np.stack(cv2.split(turned)).astype(np.uint8, copy=False)

    return rotate


def _moved(rng: np.random.Generator, height: int, width: int, reach: int, border: int) -> Transform:
    top, left = rng.integers(2 * reach + 1, size=2)

    def move(frames: Frames) -> Frames:
        padded = (cv2.copyMakeBorder(frame, reach, reach, reach, reach, border) for frame in frames)
        return np.array([frame[top : top + height, left : left + width] for frame in padded], np.uint8)

    return move


def _translation(rng: np.random.Generator, height: int, width: int) -> Transform:
    return _moved(rng, height, width, height // 10, cv2.BORDER_REFLECT)


def _shift(rng: np.random.Generator, height: int, width: int) -> Transform:
    return _moved(rng, height, width, 4, cv2.BORDER_REPLICATE)


def _cutout(rng: np.random.Generator, height: int, width: int) -> Transform:
    rows, columns = rng.integers(10, 21, size=2)
    top, left = rng.integers(height - rows + 1), rng.integers(width - columns + 1)

    def cut(frames: Frames) -> Frames:
        frames[:, top : top + rows, left : left + columns] = 0
        return frames

    return cut


def _flip(rng: np.random.Generator, height: int, width: int) -> Transform:
    axes = int(rng.integers(-1, 2))  # both, vertical or horizontal
    return lambda frames: np.array([cv2.flip(frame, axes) for frame in frames], np.uint8)


AUGMENTATIONS = {
    "rotation": _rotation,
    "translation": _translation,
    "cutout": _cutout,
    "flip": _flip,
    "shift": _shift,
}


def augment(name: str, batch: Batch, rng: np.random.Generator) -> None:
    """Transform `batch` in place."""
    for index, state in enumerate(batch.states):
        transform = AUGMENTATIONS[name](rng, *state.shape[1:])
        batch.states[index] = transform(state)
        batch.next_states[index] = transform(batch.next_states[index])
