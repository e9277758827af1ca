"""Compiled loops that number the distinct parts of a batch of pictures."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from deceiver.agents.compiled import compiled
from deceiver.agents.replay import STACK

Array = NDArray[Any]

BLOCK = 4  # pixels along a block's side, so that one of its lines is a 32-bit word
OUTSIDE = -1  # the number of a place beyond the picture's edge


@compiled
def _number_rows(keys: Array) -> tuple[Array, int]:
    """Move the distinct rows of `keys` to its top. Returns where each row now stands, and their count."""
    words, bits = keys.view(np.uint64), 2
    while 1 << bits < 2 * len(keys):
        bits += 1
    slots, mask = np.zeros(1 << bits, np.uint32), np.uint64((1 << bits) - 1)  # a hash table of 1 + number
    numbers, count, one = np.empty(len(keys), np.int32), np.uint64(0), np.uint64(1)
    for new in range(len(words)):
        digest = np.uint64(0)
        for i in range(words.shape[1]):
            digest = (digest ^ digest >> np.uint64(32) ^ words[new, i]) * np.uint64(0x9E3779B97F4A7C15)
        slot = digest >> np.uint64(64 - bits)
        while slots[slot]:
            differs = np.uint64(0)
            for i in range(words.shape[1]):
                differs |= words[slots[slot] - one, i] ^ words[new, i]
            if not differs:
                break
            slot = (slot + one) & mask
        if not slots[slot]:
            for i in range(words.shape[1]):
                words[count, i] = words[new, i]
            count += one
            slots[slot] = count
        numbers[new] = slots[slot] - one
    return numbers, int(count)


@compiled
def _changed_places(words: Array) -> Array:
    """(sample, row, column): nonzero where a block is not as in the sample before. Most are."""
    samples, frames, height, columns = words.shape
    planes = words.reshape(samples, frames, -1)
    changed, differs = np.ones((samples, height // BLOCK, columns), np.int32), np.empty_like(words[0, 0])
    flat = differs.ravel()
    for sample in range(1, samples):
        flat[:] = 0
        for frame in range(frames):
            own, before = planes[sample, frame], planes[sample - 1, frame]
            for i in range(len(flat)):
                flat[i] |= own[i] ^ before[i]
        for row in range(height // BLOCK):
            for column in range(columns):
                found = 0
                for y in range(BLOCK):
                    found |= differs[np.uint64(row * BLOCK + y), column]
                changed[sample, row, column] = found
    return changed


@compiled
def distinct_blocks(words: Array, background: Array, mixture: Array) -> tuple[Array, Array]:
    """Cut stacks of frames into blocks of 4×4 pixels. Both arguments are uint8 pictures viewed as int32.

    `words` is (sample, frame, height, width / 4). Returns each place's number, (sample, row, column),
    and for each number `mixture` times the frames less the background, in the order (y, x, channel).
    """
    ids = _changed_places(words)
    keys, new = np.empty((np.count_nonzero(ids), STACK + 1, BLOCK), np.int32), np.uint64(0)
    for sample in range(len(ids)):
        for row in range(ids.shape[1]):
            for column in range(ids.shape[2]):
                if ids[sample, row, column]:
                    for y in range(BLOCK):
                        line = np.uint64(row * BLOCK + y)
                        behind, differs = background[line, column], 0
                        for frame in range(STACK):
                            differs |= words[sample, frame, line, column] ^ behind
                        shown = differs != 0  # all lines that show only background are alike
                        for frame in range(STACK):
                            keys[new, frame, y] = words[sample, frame, line, column] * shown
                        keys[new, STACK, y] = behind * shown
                    new += np.uint64(1)
    numbers, count = _number_rows(keys.reshape(len(keys), -1))
    flat, places, new = ids.ravel(), ids[0].size, np.uint64(0)
    for i in range(len(flat)):
        if flat[i]:
            flat[i] = numbers[new]
            new += np.uint64(1)
        else:
            flat[i] = flat[np.uint64(i - places)]
    pixels = keys.view(np.uint8).reshape(len(keys), STACK + 1, -1)
    rows, spread = np.empty((count, BLOCK**2, STACK), np.float32), mixture.T.copy()
    for number in range(count):
        for i in range(BLOCK**2):
            own = pixels[number, :, i]
            level = np.float32(own[STACK])
            a, b, c, d = own[0] - level, own[1] - level, own[2] - level, own[3] - level
            for k in range(STACK):
                rows[number, i, k] = a * spread[0, k] + b * spread[1, k] + c * spread[2, k] + d * spread[3, k]
    return ids, rows.reshape(count, -1)


@compiled
def distinct_windows(ids: Array, size: int, stride: int, margin: int, side: int) -> tuple[Array, Array]:
    """Slide a window over `ids` to side × side places, from `margin` beyond the top left corner.

    Returns each place's number, and for each number the ids in its window.
    """
    samples, height, width = ids.shape
    members = np.full((samples, side, side, size**2 + size % 2), OUTSIDE, np.int32)  # whole 64-bit words
    for down in range(size):
        for across in range(size):
            k, top, left = np.uint64(down * size + across), down - margin, across - margin
            rows = range(max(0, -(top // stride)), min(side, -((top - height) // stride)))
            columns = range(max(0, -(left // stride)), min(side, -((left - width) // stride)))
            for sample in range(samples):
                for row in rows:
                    for column in columns:
                        y, x = np.uint64(row * stride + top), np.uint64(column * stride + left)
                        members[sample, np.uint64(row), np.uint64(column), k] = ids[sample, y, x]
    keys = members.reshape(samples * side**2, -1)
    numbers, count = _number_rows(keys)
    return numbers.reshape(samples, side, side), keys[:count, : size**2].copy()
