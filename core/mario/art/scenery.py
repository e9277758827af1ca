"""What lies behind a level: a morning sky, clouds, mountains and woods, each passing at its own speed."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from deceiver.core.mario.levels.tiles import MAX_ROWS, TILE_PX

_PERIOD_PX = 768
_HEIGHT_PX = MAX_ROWS * TILE_PX
_SKY_BANDS = 12
_SKY = np.vstack(
    [np.linspace((255, 226, 196), (214, 228, 240), 5), np.linspace((196, 221, 244), (104, 170, 236), 7)]
).astype(int)
# Nearer things come later, so the largest index at a pixel is what shows there.
SCENERY_COLOURS = [
    (0, 0, 0),
    *map(tuple, _SKY.tolist()),
    *[(226, 226, 246), (252, 248, 250)],  # clouds
    *[(164, 176, 222), (182, 190, 230), (238, 236, 250)],  # mountains
    *[(128, 174, 196), (104, 160, 172), (88, 144, 156)],  # hills and woods
]
_CLOUD, _MOUNTAIN, _HILL = _SKY_BANDS + 1, _SKY_BANDS + 3, _SKY_BANDS + 6
# (x, height above the level's bottom, size)
_CLOUDS = [(60, 176, 11), (210, 204, 8), (330, 158, 9), (480, 192, 13), (650, 168, 8), (400, 290, 12)]
_PEAKS = [(40, 128), (150, 104), (265, 146), (350, 112), (470, 96), (560, 136), (680, 110)]


def scenery(left: int, bottom: int, width: int, height: int) -> NDArray[np.uint8]:
    """Palette indices for a view whose lower edge is `bottom` pixels above the level's."""
    rows = slice(_HEIGHT_PX - bottom - height, _HEIGHT_PX - bottom)
    canvas = np.zeros((height, width), np.uint8)
    for layer, slowness in _layers():
        start = left // slowness % _PERIOD_PX
        for x in range(0, width, _PERIOD_PX):
            part = canvas[:, x : x + _PERIOD_PX]
            np.maximum(part, layer[rows, start : start + part.shape[1]], out=part)
    return canvas


@cache
def _layers() -> list[tuple[NDArray[np.uint8], int]]:
    """Each layer twice over, so that any period of it is one slice, with how much slower it passes."""
    up, x = np.ogrid[_HEIGHT_PX:0:-1, :_PERIOD_PX]

    def from_x(centre: int) -> NDArray[np.int64]:
        return np.asarray((x - centre + _PERIOD_PX // 2) % _PERIOD_PX - _PERIOD_PX // 2)

    def wave(cycles: int, phase: float = 0) -> NDArray[np.float64]:
        return np.asarray(np.sin(2 * np.pi * cycles * x / _PERIOD_PX + phase))

    sky = 1 + np.clip((up - 50) // 15, 0, _SKY_BANDS - 1).repeat(_PERIOD_PX, axis=1)
    for centre, base, size in _CLOUDS:
        for across, radius in ((-1.7, 0.7), (-0.6, 1.25), (0.7, 1.0), (1.8, 0.6)):
            puff = np.hypot(from_x(centre) - across * size, up - base - 2) < radius * size
            sky = np.where(puff & (up >= base), _CLOUD + (up > base + 2), sky)

    mountains = np.zeros_like(sky)
    for centre, peak in sorted(_PEAKS, key=lambda item: -item[1]):
        inside = up < peak - 0.8 * np.abs(from_x(centre)) + 1.5 * wave(41)
        lit = from_x(centre) < 3 * np.sin(up / 5) + (peak - up) / 5
        snow = lit & (up > 112 + 3 * wave(70))
        mountains = np.where(inside, _MOUNTAIN + lit + snow, mountains)

    hills = (up < 62 + 9 * wave(3) + 5 * wave(7, 1)) * _HILL
    ridge = 30 + 6 * wave(2, 2) + 4 * wave(5)
    woods = (up < ridge) * (_HILL + 1)
    for tree in range(44):
        centre = (tree * 67 + tree * tree * 5) % _PERIOD_PX
        below_tip = ridge[0, centre] + 16 + tree * 7 % 15 - up
        half_width = np.minimum(below_tip / 4 + below_tip % 6 / 2, 9 + below_tip % 6 / 2)
        woods = np.maximum(
            woods, (below_tip > 0) * (np.abs(from_x(centre)) < half_width) * (_HILL + 1 + tree % 2)
        )
    woods = np.maximum(woods, (up < ridge - 8) * (_HILL + 2))

    layers = ((sky, 12), (mountains, 7), (hills, 4), (woods, 2))
    return [(np.tile(layer.astype(np.uint8), 2), slowness) for layer, slowness in layers]
