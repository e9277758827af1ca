"""Image augmentations. One random transform covers all the frames of a sample, before and after.

Each draws for a whole batch at once. The compiled loops take half of OpenCV's or NumPy's time, or less.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, Literal

import cv2
import numpy as np

from deceiver.agents.compiled import compiled
from deceiver.agents.replay import STACK, Batch, Frames, Ids

Border = Literal["symmetric", "edge"]
Stacks = tuple[Frames, Frames]  # states and next states, each a contiguous (sample, frame, height, width)
Transform = Callable[[Stacks], object]  # changes them in place

_EVEN, _HALF = np.uint64(0x00FF00FF00FF00FF), np.uint64(0x0080008000800080)
_BYTE, _WHOLE = np.uint64(8), np.uint64(256)


@cache
def _bordered(length: int, reach: int, border: Border) -> Ids:
    return np.pad(np.arange(length), reach, border)


@compiled
def _between(first: Any, second: Any, share: Any) -> Any:
    """Each of a word's eight bytes, `share` / 256 of the way to the second word's."""
    rest = _WHOLE - share
    even = (first & _EVEN) * rest + (second & _EVEN) * share + _HALF
    odd = (first >> _BYTE & _EVEN) * rest + (second >> _BYTE & _EVEN) * share + _HALF
    return even >> _BYTE & _EVEN | odd & ~_EVEN


@compiled
def _rotate(stacks: Stacks, angles: Frames, rows: Ids, columns: Ids) -> None:
    """Bilinear, about the centre. A pixel's eight frames are one word, and are all turned at once."""
    samples, _, height, width = stacks[0].shape
    words, bordered = np.empty((height, width), np.uint64), np.empty((len(rows), len(columns)), np.uint64)
    flat, source, down = words.reshape(-1), bordered.reshape(-1), np.uint64(len(columns))
    reach, one = (len(columns) - width) // 2, np.uint64(1)
    for sample in range(samples):
        before, after = stacks[0][sample].reshape(STACK, -1), stacks[1][sample].reshape(STACK, -1)
        for i in range(len(flat)):
            word = np.uint64(0)
            for frame in range(STACK):
                word |= (np.uint64(before[frame, i]) | np.uint64(after[frame, i]) << 32) << 8 * frame
            flat[i] = word
        for y in range(len(rows)):
            line, old = bordered[y], words[rows[y]]
            for x in range(width):
                line[np.uint64(reach + x)] = old[x]
            for x in range(reach):
                line[x], line[-1 - x] = old[columns[x]], old[columns[-1 - x]]
        # Places are in 2⁻¹⁶ of a pixel, and rounded to 2⁻⁸.
        cosine, sine = np.cos(angles[sample]) * 65536, np.sin(angles[sample]) * 65536
        for y in range(height):
            dx, dy = -(width - 1) / 2, y - (height - 1) / 2
            left = round(cosine * dx - sine * dy) + (len(columns) - 1) * 32768 + 128
            top = round(sine * dx + cosine * dy) + (len(rows) - 1) * 32768 + 128
            for x in range(width):
                u, v = np.uint64(left + x * round(cosine)), np.uint64(top + x * round(sine))
                at, across = np.uint64((v >> 16) * down + (u >> 16)), np.uint64(u >> 8 & 255)
                a, b, c, d = source[at], source[at + one], source[at + down], source[at + down + one]
                if (a ^ b) | (a ^ c) | (a ^ d):  # most of a game's picture is flat
                    a = _between(_between(a, b, across), _between(c, d, across), np.uint64(v >> 8 & 255))
                words[y, x] = a
        for frame in range(STACK):
            for i in range(len(flat)):
                before[frame, i], after[frame, i] = flat[i] >> 8 * frame, flat[i] >> 8 * frame + 32


def _rotation(rng: np.random.Generator, count: int, height: int, width: int) -> Transform:
    angles, reach = np.radians(rng.uniform(-7, 7, count)), max(height, width) // 16 + 2  # sin 7° < 1/8
    rows, columns = _bordered(height, reach, "symmetric"), _bordered(width, reach, "symmetric")
    return lambda stacks: _rotate(stacks, angles, rows, columns)


@compiled
def _move(stacks: Stacks, tops: Ids, lefts: Ids, rows: Ids, columns: Ids) -> None:
    """Each sample becomes the part from (top, left) of its picture with a border, `rows` by `columns`."""
    samples, frames, height, width = stacks[0].shape
    reach, size = (len(columns) - width) // 2, height * width
    source = np.zeros(len(rows) * width + 2 * reach, np.uint8)  # with the border above and below
    for stack in stacks:
        for sample in range(samples):
            top, across = tops[sample], lefts[sample] - reach
            start = reach + top * width
            for frame in range(frames):
                flat = stack[sample, frame].reshape(-1)
                for i in range(size):
                    source[np.uint64(reach + reach * width + i)] = flat[i]
                for y in range(top, reach) if top < reach else range(reach + height, top + height):
                    for x in range(width):
                        source[np.uint64(reach + y * width + x)] = flat[np.uint64(rows[y] * width + x)]
                # One long copy is right but for the columns that it takes from a neighbouring line.
                for i in range(size):
                    flat[i] = source[np.uint64(start + across + i)]
                for x in range(-across) if across < 0 else range(width - across, width):
                    old = start + columns[lefts[sample] + x]
                    for y in range(height):
                        flat[np.uint64(y * width + x)] = source[np.uint64(y * width + old)]


def _moved(
    rng: np.random.Generator, count: int, sides: tuple[int, int], reach: int, border: Border
) -> Transform:
    tops, lefts = np.divmod(rng.integers((2 * reach + 1) ** 2, size=count), 2 * reach + 1)
    rows, columns = (_bordered(side, reach, border) for side in sides)
    return lambda stacks: _move(stacks, tops, lefts, rows, columns)


def _translation(rng: np.random.Generator, count: int, height: int, width: int) -> Transform:
    return _moved(rng, count, (height, width), height // 10, "symmetric")


def _shift(rng: np.random.Generator, count: int, height: int, width: int) -> Transform:
    return _moved(rng, count, (height, width), 4, "edge")


@compiled
def _blacken(stacks: Stacks, draws: Frames) -> None:
    _, _, height, width = stacks[0].shape
    for sample, (first, second, third, fourth) in enumerate(draws):
        rows, columns = 10 + int(11 * first), 10 + int(11 * second)
        top, left = int(third * (height - rows + 1)), int(fourth * (width - columns + 1))
        for stack in stacks:
            stack[sample, :, top : top + rows, left : left + columns] = 0


def _cutout(rng: np.random.Generator, count: int, height: int, width: int) -> Transform:
    draws = rng.random((count, 4))
    return lambda stacks: _blacken(stacks, draws)


def _flip(rng: np.random.Generator, count: int, height: int, width: int) -> Transform:
    axes = rng.integers(-1, 2, count)  # both, vertical or horizontal

    def flip(stacks: Stacks) -> None:
        for stack in stacks:
            for sample in np.flatnonzero(axes):
                cv2.flip(lines := stack[sample].reshape(-1, width), 1, lines)
            whole_lines = stack.view((np.void, width))
            whole_lines[axes < 1] = whole_lines[axes < 1, :, ::-1]

    return flip


AUGMENTATIONS = {
    "rotation": _rotation,
    "translation": _translation,
    "cutout": _cutout,
    "flip": _flip,
    "shift": _shift,
}


def _by_channel(transform: Transform, stacks: Stacks, mosaic: int) -> None:
    """A mosaic that was moved as it is would change colour."""
    for top, left in np.ndindex(mosaic, mosaic):
        own = np.s_[..., top::mosaic, left::mosaic]
        before, after = (stack[own].repeat(mosaic, axis=3).repeat(mosaic, axis=2) for stack in stacks)
        transform((before, after))
        stacks[0][own], stacks[1][own] = before[own], after[own]


def augment(name: str, batch: Batch, rng: np.random.Generator, mosaic: int = 1) -> None:
    """Transform `batch` in place. Its frames' channels take turns in squares of side `mosaic`."""
    stacks, (count, _, height, width) = (batch.states, batch.next_states), batch.states.shape
    transform = AUGMENTATIONS[name](rng, count, height, width)
    if mosaic == 1:
        transform(stacks)
    else:
        _by_channel(transform, stacks, mosaic)
