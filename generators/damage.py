"""Tell clips that hold something broken, missing or stray from sound ones, knowing only real clips."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from deceiver.generators.lanes import find_lanes

Clips = NDArray[Any]
Flags = NDArray[np.bool_]
Numbers = NDArray[np.float64]
Check = Callable[[Clips], Flags]
Family = tuple[Numbers, NDArray[Any]]  # points, and the clip that each is in

_VISIBLE = 20  # grey levels from the background
_SPECK = 150  # grey levels in all. A blob with fewer is not judged, and so few more change no shape much.
_FAR = 48  # pixels of distance that count as much as a factor of e in size
APART = 100  # keeps shapes of different sorts from matching
# So that no coordinate is 0. SciPy splits just above it, which never ends while denormals are flushed.
OFFSET = np.pi


class OutOfRange:
    """For vectors: a number lies outside its real range by more than its spread in play."""

    def __init__(self, real: Clips, background: NDArray[Any]) -> None:
        low, high = real.min(axis=(0, 1)), real.max(axis=(0, 1))
        self._middle, self._reach = (low + high) / 2, (high - low) / 2 + background[1]

    def __call__(self, clips: Clips) -> Flags:
        return np.asarray((np.abs(clips - self._middle) > self._reach).any(axis=(1, 2)))


def _describe(groups: NDArray[Any], count: int, pixels: NDArray[Any]) -> tuple[Numbers, Numbers]:
    """Each group's mass, and its shape: mass, contrast, height, width and place. Pixels are level, y, x."""
    levels, *axes = pixels
    mass = np.bincount(groups, levels, count).astype(np.float64)

    def mean(values: NDArray[Any]) -> Numbers:
        return np.asarray(np.bincount(groups, levels * values, count) / np.maximum(mass, 1))

    centres = [mean(axis) for axis in axes]
    spreads = [np.sqrt(np.abs(mean(axis**2) - centre**2)) for axis, centre in zip(axes, centres, strict=True)]
    sizes = np.log([mass + _SPECK, mean(levels) + 3 * _VISIBLE, *(spread + 1 for spread in spreads)])
    return mass, np.vstack([sizes, np.array(centres) / _FAR * mass / (mass + _SPECK)]).T


class Strangeness(ABC):
    """A clip is damaged if one of its points is further from every real one than is usual among them.

    Every fourth real clip is set apart to fix how far, for each family of points.
    """

    passing: float  # of real clips, for each family
    least_tolerance: float
    most_clips: int
    chunk: int

    def __init__(self, real: Clips) -> None:
        real = real[:: -(-len(real) // self.most_clips)]
        known = [self._families(part) for part in self._chunks(np.delete(real, np.s_[::4], axis=0))]
        self._trees = [
            KDTree(distinct(OFFSET + np.concatenate([points for points, _ in family])))
            for family in zip(*known, strict=True)
        ]
        usual = np.quantile(self._strangeness(real[::4]), self.passing, axis=0, method="higher")
        self._tolerances = np.maximum(usual, self.least_tolerance)

    @abstractmethod
    def _families(self, clips: Clips) -> list[Family]: ...

    def _chunks(self, clips: Clips) -> list[Clips]:
        return [clips[start : start + self.chunk] for start in range(0, len(clips), self.chunk)]

    def _strangeness(self, clips: Clips) -> Numbers:
        """(clip, family): the distance from its strangest point to the nearest real one."""
        parts = []
        for part in self._chunks(clips):
            parts.append(worst := np.zeros((len(part), len(self._trees))))
            for column, tree, (points, owners) in zip(
                worst.T, self._trees, self._families(part), strict=True
            ):
                np.maximum.at(column, owners, np.minimum(tree.query(OFFSET + points)[0], APART))
        return np.concatenate(parts)

    def __call__(self, clips: Clips) -> Flags:
        return np.asarray((self._strangeness(clips) > self._tolerances).any(axis=1))


class StrangeShapes(Strangeness):
    """For pictures. A shape is a set of pixels that are all brighter, or all darker, than the background.

    Blobs show what is broken or stray, and lanes and whole frames show what is missing or doubled.
    """

    passing, least_tolerance, most_clips, chunk = 0.99, 0.3, 1600, 64

    def __init__(self, real: Clips, background: NDArray[Any]) -> None:
        self._background, self._lanes = background, find_lanes(real, background)
        super().__init__(real)

    def _families(self, clips: Clips) -> list[Family]:
        """For blobs, lanes and whole frames: their shapes."""
        height, width = self._background.shape
        marks = (clips.astype(np.int16) - self._background).reshape(-1, 1, height, width)
        # A plane for each frame's brighter pixels and one for its darker, with a blank row between planes.
        planes = np.pad(np.concatenate([marks, -marks], axis=1), ((0, 0), (0, 0), (0, 1), (0, 0)))
        visible, count = (planes >= _VISIBLE).reshape(-1, width), 2 * len(marks)
        found = np.flatnonzero(visible)
        plane, y, x = np.unravel_index(found, (count, height + 1, width))
        pixels = np.array([planes.ravel()[found], y, x], np.float64)

        def family(shapes: Numbers, within: NDArray[Any], sort: Any = 0) -> Family:
            points = np.column_stack([shapes, APART * (within % 2 + 2 * sort)])
            return points, within // (2 * clips.shape[1])

        blobs, labels = cv2.connectedComponents(visible.view(np.uint8))
        blob, within = labels.ravel()[found].astype(np.int64), np.zeros(blobs, np.int64)
        within[blob] = plane
        mass, shapes = _describe(blob, blobs, pixels)
        lanes = [np.empty((0, shapes.shape[1]))]
        for lane in self._lanes:
            inside = pixels[1 + lane.axis] == lane.place
            lanes.append(_describe(plane[inside], count, pixels[:, inside])[1])
        sort, lane_plane = np.divmod(np.arange(len(self._lanes) * count), count)
        return [
            family(shapes[mass >= _SPECK], within[mass >= _SPECK]),
            family(np.concatenate(lanes), lane_plane, sort),
            family(_describe(plane, count, pixels)[1], np.arange(count)),
        ]


def distinct(points: NDArray[Any]) -> NDArray[Any]:
    """A tree cannot split equal points, and most real ones recur."""
    rows = np.ascontiguousarray(points).view(f"V{points.shape[1] * points.itemsize}")
    return points[np.unique(rows, return_index=True)[1]]
