"""The sprites view beside the emulator that feeds it, and beside OpenCV's connected components alone."""

from collections.abc import Iterator
from itertools import cycle, islice

import cv2
import numpy as np

from deceiver.core.bench.rows import Row, cost
from deceiver.core.games.opening import open_game
from deceiver.core.games.settings import SPRITES, Setup
from deceiver.core.stopwatch import seconds
from deceiver.core.views.fitting import SPRITE_STEPS, fit_view
from deceiver.core.views.sprites.cutting import Screen
from deceiver.core.views.sprites.eye import Eye

_GAMES = (
    "pong",
    "boxing",
    "riverraid",
    "krull",
    "yars_revenge",
    "journey_escape",
)  # from sparse to the busiest
_STEPS = 500


def _rows(name: str) -> Iterator[Row]:
    setup = Setup(name, view=SPRITES)
    scene, game = fit_view(setup, 0, 5 * SPRITE_STEPS).fit.scene, open_game(setup, palette=True)
    assert scene
    eye, actions = Eye(scene), np.random.default_rng(0).integers(len(game.action_names), size=_STEPS // 5)
    screens = list[Screen]()

    def emulate() -> None:
        game.reset(1)
        screens[:] = [game.step(action).frame for action in actions.repeat(5).tolist()]

    def see() -> None:
        for each in screens:
            eye.see(each, 0)

    def label() -> None:
        for each in islice(cycle(screens[::10]), _STEPS):
            changed = each[-1] != scene.background
            for colour in np.flatnonzero(np.bincount(each[-1][changed])):
                cv2.connectedComponentsWithStats((changed & (each[-1] == colour)).view(np.uint8))

    emulate()
    ours, emulator, library = (taken / _STEPS * 1e6 for taken in seconds(see, emulate, label, rounds=3))
    yield cost(f"see a step of {name}", ours, "µs", emulator, "emulating it")
    yield cost(f"see a step of {name}", ours, "µs", library, "OpenCV's pieces of one of its four frames")


def measure() -> Iterator[Row]:
    cv2.setNumThreads(1)
    for name in _GAMES:
        yield from _rows(name)
