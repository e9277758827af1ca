"""How real, how varied and how copied a set of clips is.

Density and coverage are those of Naeem et al. 2020, on the features of a fixed random network.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

NEIGHBOURS = 5
_CHUNK, _RESPONSES = 128, 32 * 7 * 7


class Quality(NamedTuple):
    density: float
    coverage: float
    memorised: float


def features(clips: NDArray[Any], background: NDArray[Any]) -> Tensor:
    """(clip, feature): how strongly random filters respond in each cell of a 7×7 grid.

    The first filters sum to zero over space, so they respond to edges and blur weakens them.
    Vectors are their own features, in units of their spread.
    """
    if clips.dtype == np.float32:
        return torch.tensor((clips - background[0]) / background[1]).flatten(1)
    generator = torch.Generator().manual_seed(0)
    first = torch.randn(16, clips.shape[1], 4, 4, generator=generator)
    first -= first.mean(dim=(2, 3), keepdim=True)
    second = torch.randn(32, 16, 3, 3, generator=generator)
    centre = torch.tensor(background).float()
    result = torch.empty(len(clips), _RESPONSES)
    for start in range(0, len(clips), _CHUNK):
        x = (torch.tensor(clips[start : start + _CHUNK]) - centre) / 255
        x = functional.conv2d(x, first, stride=2, padding=1).relu_()
        x = functional.conv2d(x, second, stride=2, padding=1).relu_()
        result[start : start + _CHUNK] = functional.adaptive_avg_pool2d(x, 7).flatten(1)
    return result


class Reference:
    """The distinct real clips that a generator learnt from, as features. It needs more than five.

    Distances weigh two things equally: where the filters respond, and how much over the whole frame.
    By the first alone, a faint or blurred clip is close to everything and outscores real ones.
    """

    def __init__(self, real: Tensor) -> None:
        self._spreads = [part.var(dim=0).sum().sqrt().clamp(min=1e-9) for part in self._views(real)]
        self._real = self._scaled(real)
        nearest = [
            self._distances(part).topk(NEIGHBOURS + 1, largest=False).values for part in real.split(1024)
        ]
        self.radii = torch.cat(nearest)[:, -1]

    @staticmethod
    def _views(samples: Tensor) -> tuple[Tensor, ...]:
        if samples.shape[1] != _RESPONSES:
            return (samples.double(),)
        return samples.double(), samples.double().unflatten(1, (-1, 7 * 7)).mean(dim=2)

    def _scaled(self, samples: Tensor) -> Tensor:
        views = zip(self._views(samples), self._spreads, strict=True)
        return torch.cat([view / spread for view, spread in views], dim=1)

    def _distances(self, samples: Tensor) -> Tensor:
        return torch.cdist(self._scaled(samples), self._real)

    def quality(self, samples: Tensor, *, group: int) -> Quality:
        """Coverage grows with the number of samples, so it is the mean over groups of `group` of them."""
        group = min(group, len(samples))
        figures = []
        for part in samples[: len(samples) // group * group].split(group):
            distances = self._distances(part)
            inside = distances < self.radii
            first, second = distances.topk(2, largest=False).values.T
            density = inside.sum(dim=1).double().mean() / NEIGHBOURS
            figures.append([density, inside.any(dim=0).double().mean(), (first < second / 3).double().mean()])
        return Quality(*np.mean(figures, axis=0).tolist())


def nearest(samples: Tensor, real: Tensor) -> NDArray[np.int64]:
    """For each sample, the index of the closest real clip."""
    return torch.cdist(samples, real).argmin(dim=1).numpy()
