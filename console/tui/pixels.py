"""Pictures in the terminal. A cell is four pixels in two colours."""

from functools import lru_cache
from itertools import groupby

import numpy as np
from numpy.typing import NDArray
from rich.color import Color
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

from deceiver.core.methods.clips.outputs import Clips
from deceiver.core.methods.gallery import STATE_FRAMES
from deceiver.core.views.artist import Artist

Picture = NDArray[np.float32]  # (height, width, RGB), from 0 to 255

# By bits: top left 1, top right 2, bottom left 4, bottom right 8.
_QUADRANTS = np.array([ord(character) for character in " ▘▝▀▖▌▞▛▗▚▐▜▄▙▟█"], "<u4")
_FAINT = 0.25
_LEVEL = 12  # colours are rounded to this, so that a stretch of background is one piece of text


@lru_cache(maxsize=1 << 14)
def _style(colours: int) -> Style:
    """Six bytes: the pen's RGB, then the paper's."""
    channels = colours.to_bytes(6)
    return Style.from_color(Color.from_rgb(*channels[:3]), Color.from_rgb(*channels[3:]))


def cells(characters: NDArray[np.uint32], pens: NDArray[np.int64], papers: NDArray[np.int64]) -> list[Strip]:
    """Lines from code points and 0xRRGGBB colours, each as (row, column)."""
    lines = []
    for codes, colours in zip(characters, (pens << 24 | papers).tolist(), strict=True):
        text, start, segments = codes.astype("<u4").tobytes().decode("utf-32-le"), 0, []
        for colour, run in groupby(colours):
            stop = start + len(list(run))
            segments.append(Segment(text[start:stop], _style(colour)))
            start = stop
        lines.append(Strip(segments, len(text)))
    return lines


def _resampler(source: int, target: int) -> Picture:
    """(target, source): the share of each source pixel in each target pixel."""
    edges, starts = np.linspace(0, source, target + 1)[:, None], np.arange(source)
    overlap = np.clip(np.minimum(edges[1:], starts + 1) - np.maximum(edges[:-1], starts), 0, None)
    return np.asarray(overlap * target / source, np.float32)


def picture(image: Picture, columns: int, rows: int) -> list[Strip]:
    channels = image.transpose(2, 0, 1)
    scaled = _resampler(image.shape[0], 2 * rows) @ channels @ _resampler(image.shape[1], 2 * columns).T
    quarters = scaled.reshape(3, rows, 2, columns, 2).transpose(1, 3, 2, 4, 0).reshape(rows, columns, 4, 3)
    light = quarters.sum(axis=3)
    widest = np.take_along_axis(quarters, np.ptp(quarters, axis=2).argmax(axis=2)[..., None, None], axis=3)
    # Colours that are equally bright are told apart by the channel in which they differ most.
    light = np.where(np.ptp(light, axis=2, keepdims=True) > 3 * _LEVEL, light, 3 * widest[..., 0])
    lit = light > (light.max(axis=2, keepdims=True) + light.min(axis=2, keepdims=True)) / 2
    lit &= np.ptp(light, axis=2, keepdims=True) > 3 * _LEVEL

    def mean_of(chosen: NDArray[np.bool_]) -> NDArray[np.int64]:
        mean = (quarters * chosen[..., None]).sum(axis=2) / np.maximum(chosen.sum(axis=2), 1)[..., None]
        rounded = np.clip(np.rint(mean / _LEVEL) * _LEVEL, 0, 255).astype(np.int64)
        return np.asarray(rounded @ [1 << 16, 1 << 8, 1])

    return cells(_QUADRANTS[lit @ [1, 2, 4, 8]], mean_of(lit), mean_of(~lit))


def still(frame: NDArray[np.uint8]) -> Picture:
    """Of a picture in grey or in colour."""
    return np.broadcast_to(np.atleast_3d(frame), (*frame.shape[:2], 3)).astype(np.float32)


def columns_for(rows: int, aspect: float) -> int:
    """A cell is twice as high as it is wide."""
    return max(1, round(2 * rows * aspect))


def rows_within(columns: int, aspect: float) -> int:
    return int(columns / (2 * aspect))


def motion(clip: Clips, artist: Artist) -> Picture:
    """The last frame, in orange where it is brighter than before the action and in blue where darker.

    Tints would hide a game's own colours, so there the frame before the action shows through faintly.
    """
    before, after = map(still, artist.pictures(clip[[STATE_FRAMES - 1, -1]]))
    if artist.in_colour:
        return np.asarray(after + (before - after) * _FAINT, np.float32)
    tint = np.where(after > before, (255, 140, 50), (60, 170, 255))
    strength = np.clip((np.abs(after - before) - 12) / 40, 0, 1)  # a generated frame is a little noisy
    return np.asarray(after * (1 - strength) + tint * strength, np.float32)
