"""A Gymnasium game's observations as frames of one plane, in which every channel can still be read."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from deceiver.agents.replay import Frames
from deceiver.core.errors import InputError
from deceiver.core.games.game import Game
from deceiver.core.views.fit import GREY, Fit
from deceiver.core.views.frames import FRAME_SHAPE, LUMINANCE
from deceiver.core.views.view import View, resized

Levels = NDArray[np.float32]  # (height, width, channel), from 0 to 255

_MOST_CHANNELS, _MOST_FITTING_STEPS = 16, 200
_FAINT_LEVELS = 32  # a channel that spans fewer is stretched
_PICTURES = (
    "Deceiver needs a vector, or a Box of (height, width) with or without up to 16 channels before or after."
)


def _way_out(space: gymnasium.Space[Any]) -> str:
    """The wrapper that makes a picture of these observations."""
    parts: dict[Any, Any] = {}
    if isinstance(space, spaces.Dict | spaces.Tuple):
        parts = dict(space.spaces) if isinstance(space, spaces.Dict) else dict(enumerate(space.spaces))
    for key, part in parts.items():
        if isinstance(part, spaces.Box) and len(part.shape) in (2, 3):
            return (
                "Register it wrapped in gymnasium.wrappers.TransformObservation("
                f"env, lambda observation: observation[{key!r}], env.observation_space[{key!r}])."
            )
    if len(space.shape or ()) == 4:
        return "Leave out FrameStackObservation: four frames are stacked for you."
    return "Register it wrapped in gymnasium.wrappers.FlattenObservation."


def _stretched(levels: Levels, lowest: float, width: float) -> Levels:
    """The given levels get half the range. Others, which may yet appear, are squeezed in around them."""
    share = (levels - lowest) / width
    inside = share.clip(0, 1)
    beyond = np.sign(share - inside) * np.log1p(np.abs(share - inside) * 128 / 12)
    return np.asarray(40 * (lowest > 0) + 128 * inside + 12 * beyond, np.float32)


class Pixels(View):
    """The space's bounds are black and white."""

    def __init__(self, name: str, space: gymnasium.Space[Any], fit: Fit) -> None:
        if not isinstance(space, spaces.Box):
            raise InputError(
                f"{name} has observations of the kind {type(space).__name__}.",
                f"{_PICTURES} {_way_out(space)}",
            )
        shape = space.shape
        # The channels are the last axis, unless only the first can be.
        last = len(shape) == 3 and (shape[0] == shape[1] or shape[2] in (1, 3) or shape[2] <= shape[0])
        self._name, self._shape, self._channels_first = name, shape, len(shape) == 3 and not last
        channels = shape[0 if self._channels_first else 2] if len(shape) == 3 else 1
        if len(shape) not in (2, 3) or channels > _MOST_CHANNELS:
            raise InputError(f"{name} has observations of shape {shape}.", f"{_PICTURES} {_way_out(space)}")
        self._low, high = float(space.low.min()), float(space.high.max())
        if not 0 < high - self._low < 2**32:
            raise InputError(
                f"{name} has observations from {self._low:g} to {high:g}, so black and white are unknown.",
                "Give its observation space the bounds of its pixels, such as 0 and 255.",
            )
        self._scale, self._fit = 255 / (high - self._low), fit
        weights = np.array(LUMINANCE if channels == 3 else range(1, channels + 1), np.float32)
        self._weights = weights / weights.sum()
        rows, columns = np.indices(FRAME_SHAPE) % fit.mosaic
        self._turns = (rows * fit.mosaic + columns)[None] % channels

    def levels(self, screen: Any) -> Levels:
        try:
            given = np.asarray(screen, np.float32)
        except (TypeError, ValueError):
            raise InputError(f"{self._name} gave a {type(screen).__name__} that is no picture.") from None
        if given.shape != self._shape:
            raise InputError(
                f"{self._name} gave a picture of shape {given.shape}, and its space has {self._shape}."
            )
        levels: Levels = (np.atleast_3d(given) - self._low) * self._scale
        if not (levels.min() > -1 and levels.max() < 256):
            raise InputError(
                f"{self._name} gave pixels from {given.min():g} to {given.max():g}, outside its bounds."
            )
        levels = np.moveaxis(levels, 0, 2) if self._channels_first else levels
        for channel, span in self._fit.faint.items():
            levels[..., channel] = _stretched(levels[..., channel], *span)
        return levels

    def frame(self, screen: Any) -> Frames:
        """In a mosaic, a pixel is half its own channel and half the mean of all, so no thin line is lost."""
        levels = self.levels(screen)
        if self._fit.mosaic == 1:
            return resized(_bytes(levels @ self._weights))
        planes = np.stack([resized(plane) for plane in _bytes(np.moveaxis(levels, 2, 0))])
        return _bytes((np.take_along_axis(planes, self._turns, axis=0)[0] + planes.mean(axis=0)) / 2)

    def picture(self, screen: Any) -> Frames:
        levels = self.levels(screen)
        return _bytes(levels if levels.shape[2] == 3 else np.dstack([levels @ self._weights] * 3))


def _bytes(levels: NDArray[Any]) -> Frames:
    return np.ascontiguousarray(levels.round().clip(0, 255), np.uint8)


def fit_for(lowest: Levels, highest: Levels, steps: int) -> Fit:
    """From the extremes of each channel. One that has not varied yet is taken to be like the others."""
    widths = highest - lowest
    usual = float(widths.max()) if 0 < widths.max() < _FAINT_LEVELS else _FAINT_LEVELS / 2
    faint = {
        channel: (float(lowest[channel]), float(widths[channel]) or usual)
        for channel in np.flatnonzero(widths < _FAINT_LEVELS).tolist()
    }
    # The sides divide the four pixels of the networks' patches, so each weight sees one channel.
    return Fit(1 if len(widths) == 1 else 2 if len(widths) <= 4 else 4, faint, steps)


def fit_pixels(name: str, game: Game, seed: int, most_steps: int) -> Fit:
    """Play at random until every channel has shown a wide range."""
    pixels, rng, steps = Pixels(name, game.space, GREY), np.random.default_rng(seed), 0
    levels = pixels.levels(game.reset(int(rng.integers(2**62))))
    lowest, highest = levels.min(axis=(0, 1)), levels.max(axis=(0, 1))
    while (highest - lowest).min() < _FAINT_LEVELS and steps < min(_MOST_FITTING_STEPS, most_steps):
        step, steps = game.step(int(rng.integers(len(game.action_names)))), steps + 1
        levels = pixels.levels(step.frame)
        lowest, highest = (
            np.minimum(lowest, levels.min(axis=(0, 1))),
            np.maximum(highest, levels.max(axis=(0, 1))),
        )
        if step.terminated or step.truncated:
            game.reset()
    return fit_for(lowest, highest, steps)
