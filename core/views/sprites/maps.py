"""Two coarse maps of what is left of a screen once its moving sprites are gone."""

import numpy as np
from numpy.typing import NDArray

from deceiver.agents.compiled import compiled
from deceiver.agents.sprites.layout import FULL, NEAR_COLUMNS, NEAR_ROWS, WIDTH, Numbers
from deceiver.core.views.sprites.cutting import FIRST, LAST, PIECE, ROW, WHOLE, Screen, Table
from deceiver.core.views.sprites.tracking import MOVER, SLOT, Tracks

_GROUND_REACH = 9  # pixels around the player
_GROUND_MEMORY = 0.95


@compiled
def scenery(screen: Screen, background: Screen, runs: Table, pieces: Table, tracks: Tracks) -> Screen:
    """`screen` without the player and the moving sprites that have a slot."""
    left = screen.copy()
    for run in runs:
        track = pieces[run[PIECE], WHOLE] if run[PIECE] >= 0 else -1
        if track >= 0 and (tracks[track, SLOT] == 0 or (tracks[track, SLOT] > 0 and tracks[track, MOVER])):
            y, beside = run[ROW], run[FIRST] - 1 if run[FIRST] else run[LAST] + 1
            usual = left[y, beside] == background[y, beside]
            for x in range(run[FIRST], run[LAST] + 1):
                left[y, x] = background[y, x] if usual else left[y, beside]
    return left


@compiled
def find_ground(screen: Screen, x: int, y: int, votes: NDArray[np.float32]) -> int:
    """The colour that the player has mostly been on of late. `votes` are that memory, by colour."""
    for colour in range(len(votes)):
        votes[colour] = np.floor(votes[colour] * _GROUND_MEMORY)
    for row in range(max(0, y - _GROUND_REACH), min(len(screen), y + _GROUND_REACH + 1), 2):
        for column in range(max(0, x - _GROUND_REACH), min(WIDTH, x + _GROUND_REACH + 1), 2):
            votes[screen[row, column]] += 1
    return int(votes.argmax())


@compiled
def map_near(screen: Screen, x: int, y: int, ground: int, lumas: NDArray[np.int64], near: Numbers) -> None:
    """What lies off the screen is not ground, and is as bright."""
    # One sum counts the ground in its low bits, and adds up the brightness above them.
    codes, cells = np.empty(len(lumas), np.int64), near.shape[2]
    for colour in range(len(lumas)):
        codes[colour] = (lumas[colour] - lumas[ground] << 16) + (colour == ground)
    words, line, sums = screen.view(np.uint64), np.empty(cells, np.int64), np.empty(cells, np.int64)
    for down in range(near.shape[1]):
        sums[:] = 0
        top = max(0, y + NEAR_ROWS[down])
        for row in range(top, min(len(screen), y + NEAR_ROWS[down + 1])):
            changed = np.uint64(row == top)
            for word in range(WIDTH // 8):
                changed |= words[row, word] ^ words[row - 1, word]
            for cell in range(cells if changed else 0):
                total = 0
                for column in range(max(0, x + NEAR_COLUMNS[cell]), min(WIDTH, x + NEAR_COLUMNS[cell + 1])):
                    total += codes[screen[row, np.uint64(column)]]
                line[cell] = total
            for cell in range(cells):
                sums[cell] += line[cell]
        for cell in range(cells):
            area = (NEAR_ROWS[down + 1] - NEAR_ROWS[down]) * (NEAR_COLUMNS[cell + 1] - NEAR_COLUMNS[cell])
            near[0, down, cell] = np.ceil(FULL * (area - (sums[cell] & 0xFFFF)) / area)
            near[1, down, cell] = np.rint((sums[cell] >> 16) / area * FULL / 255)


@compiled
def map_far(screen: Screen, background: Screen, far: Numbers) -> None:
    """A cell is eight pixels wide. Its colour is that of most of its unusual pixels, if most agree."""
    words, usual, rows = screen.view(np.uint64), background.view(np.uint64), far.shape[1]
    for down in range(rows):
        top, bottom = down * len(screen) // rows, (down + 1) * len(screen) // rows
        for cell in range(WIDTH // 8):
            count, lead, colour = 0, 0, 0
            for y in range(top, bottom):
                if words[y, cell] == usual[y, cell]:
                    continue
                for x in range(8 * cell, 8 * cell + 8):
                    pixel = int(screen[y, x])
                    if pixel != background[y, x]:
                        colour = pixel if lead == 0 else colour
                        count, lead = count + 1, lead + (1 if pixel == colour else -1)
            far[0, down, cell], far[1, down, cell] = np.ceil(FULL * count / (8 * (bottom - top))), colour
