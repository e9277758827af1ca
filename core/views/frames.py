"""Frames are pictures, vectors or sprites. This is what is usual of them, and how people see them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deceiver.agents.sprites.layout import SPRITE_SHAPE, is_sprites

FRAME_SHAPE = (84, 84)
LUMINANCE = (0.299, 0.587, 0.114)  # of red, green and blue
MOST_NUMBERS = 1024  # in a vector
_SIDE = 42


def is_vector(frames: NDArray[Any]) -> bool:
    return bool(frames.dtype == np.float32)


def blank_frames(count: tuple[int, ...], shape: Sequence[int]) -> NDArray[Any]:
    kind = np.float32 if len(shape) == 1 else np.int16 if tuple(shape) == SPRITE_SHAPE else np.uint8
    return np.zeros((*count, *shape), kind)


def background_of(frames: NDArray[Any]) -> NDArray[Any]:
    """Each pixel's median. Of vectors or sprites, each number's mean and spread, as (2, *frame)."""
    if not (is_vector(frames) or is_sprites(frames)):
        return np.asarray(np.median(frames, axis=0), np.uint8)
    spread = frames.std(axis=0, dtype=np.float64)
    return np.array([frames.mean(axis=0, dtype=np.float64), np.where(spread > 1e-6, spread, 1)], np.float32)


def pictured(frames: NDArray[Any], background: NDArray[Any] | None = None) -> NDArray[np.uint8]:
    """Pictures stay as they are. A vector has a bar for each number, up or down from its mean."""
    if not is_vector(frames):
        return frames
    scores = frames if background is None else (frames - background[0]) / background[1]
    width, heights = max(_SIDE, frames.shape[-1]), np.linspace(3, -3, _SIDE)[:, None]
    places = (np.arange(width) + 0.5) * frames.shape[-1] / width
    bars = np.arcsinh(scores)[..., None, places.astype(int)]
    filled = (np.abs(heights - bars / 2) <= np.abs(bars) / 2 + 4 / _SIDE) & (np.abs(places % 1 - 0.5) < 0.4)
    return np.where(filled, np.uint8(230), np.uint8(30))
