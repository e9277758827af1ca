"""The sprites view, of Atari's screens or of any game's pictures in flat colours."""

from collections.abc import Callable
from itertools import product
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from deceiver.agents.replay import Frames
from deceiver.agents.sprites.layout import COLOURS, HEIGHT, WIDTH
from deceiver.core.views.sprites.cutting import Screen
from deceiver.core.views.sprites.eye import Eye
from deceiver.core.views.sprites.scene import Scene
from deceiver.core.views.view import View

Codes = NDArray[np.int32]  # a colour as one number
_CUBE = np.array(list(product((0, 85, 170, 255), repeat=3)), np.uint8)


def coded(picture: Frames) -> Codes:
    """(HEIGHT, WIDTH), so that sprites have the sizes that Atari's do."""
    padded = cv2.cvtColor(picture, cv2.COLOR_RGB2RGBA).view(np.int32)[..., 0] & 0xFFFFFF
    return np.asarray(cv2.resize(padded, (WIDTH, HEIGHT), interpolation=cv2.INTER_NEAREST_EXACT), np.int32)


def _channels(codes: Codes) -> NDArray[np.uint8]:
    return codes[..., None].view(np.uint8)[..., :3]


def palette_of(screens: Codes) -> NDArray[np.uint8]:
    """The commonest colours, and then a coarse cube for any that appear later."""
    codes, counts = np.unique(screens, return_counts=True)
    own = _channels(codes[np.argsort(-counts, kind="stable")[: COLOURS - len(_CUBE)]])
    return np.concatenate([np.resize(own, (COLOURS - len(_CUBE), 3)), _CUBE])


def indexed(codes: Codes, palette: NDArray[np.uint8]) -> Screen:
    """Each pixel's nearest colour of `palette`, worked out once for a run of equal pixels."""
    flat = codes.ravel()
    starts = np.flatnonzero(np.diff(flat, prepend=-1))
    distinct, places = np.unique(flat[starts], return_inverse=True)
    nearest = np.abs(_channels(distinct)[:, None].astype(np.int16) - palette).sum(axis=2).argmin(axis=1)
    return (
        np.asarray(nearest[places], np.uint8).repeat(np.diff(starts, append=len(flat))).reshape(codes.shape)
    )


class Sprites(View):
    """`picture_of` makes a colour picture of a screen. Atari's have colour numbers already, and need none."""

    def __init__(self, scene: Scene, picture_of: Callable[[Any], Frames] | None) -> None:
        self._eye, self._picture_of = Eye(scene), picture_of

    def see(self, screen: Any, action: int | None) -> NDArray[Any]:
        if action is None:
            self._eye.forget()
        if self._picture_of:
            screen = indexed(coded(self._picture_of(screen)), self._eye.scene.palette)[None]
        return self._eye.see(screen, action or 0)

    def picture(self, screen: Any) -> Frames | None:
        return self._picture_of(screen) if self._picture_of else None

    def state(self) -> dict[str, Any]:
        return self._eye.state()

    def restore(self, state: dict[str, Any]) -> None:
        self._eye.restore(state)
