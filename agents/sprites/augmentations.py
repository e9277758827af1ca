"""The image augmentations, done to sprites: each goes where the picture's transform would take it."""

import numpy as np
from numpy.typing import NDArray

from deceiver.agents.compiled import compiled
from deceiver.agents.replay import Batch
from deceiver.agents.sprites.layout import (
    AGE,
    FAR_SHAPE,
    FINE,
    LEFT,
    NEAR_SHAPE,
    SLOTS,
    WIDTH,
    Numbers,
    X,
    Y,
    sprite_parts,
)  # fmt: skip

Maps = NDArray[np.float64]  # (sample, 2, 3): affine maps, about the middle of a screen whose sides are 1
_SIDE = 84  # of the pictures, in whose pixels the ranges are given
_ROWS, _COLUMNS = FAR_SHAPE[1:]
_NEAR_SIDE = NEAR_SHAPE[1]


def _maps(name: str, count: int, rng: np.random.Generator) -> Maps:
    maps = np.tile(np.eye(2, 3), (count, 1, 1))
    if name == "rotation":
        angles = np.radians(rng.uniform(-7, 7, count))
        maps[:, 0, 0] = maps[:, 1, 1] = np.cos(angles)
        maps[:, 0, 1], maps[:, 1, 0] = np.sin(angles), -np.sin(angles)
    elif name == "flip":
        maps[:, [0, 1], [0, 1]] = np.array([(-1, -1), (1, -1), (-1, 1)])[rng.integers(3, size=count)]
    else:
        reach = 4 if name == "shift" else _SIDE // 10
        maps[..., 2] = rng.integers(-reach, reach + 1, (count, 2)) / _SIDE
    return maps


@compiled
def _move_sprites(sprites: Numbers, maps: Maps, height: int) -> None:
    wide, high = FINE * (WIDTH - 1), FINE * (height - 1)
    for sample in range(len(sprites)):
        matrix = maps[sample]
        for frame in range(sprites.shape[1]):
            for slot in range(SLOTS):
                sprite = sprites[sample, frame, slot]
                if slot and not sprite[AGE]:
                    continue
                x, y = sprite[X] / wide - 0.5, sprite[Y] / high - 0.5
                for axis in range(2):
                    place = matrix[axis, 0] * x + matrix[axis, 1] * y + matrix[axis, 2] + 0.5
                    sprite[X + axis], edge = np.rint(place * (high if axis else wide)), LEFT + 2 * axis
                    if matrix[axis, axis] < 0:
                        sprite[edge], sprite[edge + 1] = sprite[edge + 1], sprite[edge]


@compiled
def _take_cells(cells: Numbers, sources: NDArray[np.uint16]) -> None:
    """In (sample, frame, plane, cell), each cell takes the value of its sample's source for it."""
    old = np.empty(cells.shape[3], np.int16)
    for sample, frame, plane in np.ndindex(cells.shape[:3]):
        own = cells[sample, frame, plane]
        for cell in range(len(old)):
            old[cell] = own[cell]
        for cell in range(len(old)):
            own[cell] = old[sources[sample, cell]]


@compiled
def _sources(maps: Maps, rows: int, columns: int) -> NDArray[np.uint16]:
    """For each cell of a grid over the screen, the one that a map takes to it. The edges repeat."""
    sources = np.empty((len(maps), rows * columns), np.uint16)
    for sample in range(len(maps)):
        matrix = maps[sample]
        for row in range(rows):
            for column in range(columns):
                x, y = (column + 0.5) / columns - 0.5 - matrix[0, 2], (row + 0.5) / rows - 0.5 - matrix[1, 2]
                across = int((matrix[0, 0] * x + matrix[1, 0] * y + 0.5) * columns)
                down = int((matrix[0, 1] * x + matrix[1, 1] * y + 0.5) * rows)
                sources[sample, row * columns + column] = min(max(down, 0), rows - 1) * columns + min(
                    max(across, 0), columns - 1
                )
    return sources


def _cut_out(batch: Batch, rng: np.random.Generator, height: int) -> None:
    """Sprites whose middle is in the hole go out of sight."""
    sizes = rng.integers(10, 21, (len(batch.states), 2)) / _SIDE
    starts = rng.random(sizes.shape) * (1 - sizes)

    def inside(axis: int, places: NDArray[np.float64]) -> NDArray[np.bool_]:
        return np.abs(places - (starts + sizes / 2)[:, axis, None, None]) < sizes[:, axis, None, None] / 2

    cells = inside(0, (np.arange(_COLUMNS) + 0.5) / _COLUMNS) & inside(
        1, (np.arange(_ROWS)[:, None] + 0.5) / _ROWS
    )
    samples, rows, columns = cells.nonzero()
    for sprites, _, _, far in map(sprite_parts, (batch.states, batch.next_states)):
        hidden = inside(0, sprites[..., X] / (FINE * WIDTH)) & inside(1, sprites[..., Y] / (FINE * height))
        sprites[..., AGE][hidden] = far[samples, :, :, rows, columns] = 0


def augment_sprites(name: str, batch: Batch, rng: np.random.Generator, height: int) -> None:
    """Transform `batch` in place. Boxes stay upright, and only a flip changes the map around the player."""
    if name == "cutout":
        _cut_out(batch, rng, height)
        return
    maps = _maps(name, len(batch.states), rng)
    sources = _sources(maps, _ROWS, _COLUMNS)
    for sprites, _, near, far in map(sprite_parts, (batch.states, batch.next_states)):
        _move_sprites(sprites, maps, height)
        _take_cells(far.reshape(*far.shape[:3], -1), sources)
        if name == "flip":
            _take_cells(near.reshape(*near.shape[:3], -1), _sources(maps, _NEAR_SIDE, _NEAR_SIDE))
