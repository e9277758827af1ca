"""One game's screens, step after step, as frames of sprites."""

from typing import Any

import numpy as np

from deceiver.agents.sprites import layout
from deceiver.agents.sprites.layout import COLOURS, FINE, SPRITE_SHAPE, Numbers, sprite_parts
from deceiver.core.views.frames import LUMINANCE
from deceiver.core.views.sprites import tracking
from deceiver.core.views.sprites.cutting import MOST_RUNS, PIECE, Screen, cut, join
from deceiver.core.views.sprites.maps import find_ground, map_far, map_near, scenery
from deceiver.core.views.sprites.scene import Scene
from deceiver.core.views.sprites.tracking import fill_slots, find_player, follow


class Eye:
    """It remembers the last step's `tracks`. `pieces`, `runs` and `scenery` are of the last step too."""

    def __init__(self, scene: Scene) -> None:
        self.scene, self._own = scene, np.isin(np.arange(COLOURS), scene.looks[:, tracking.COLOUR])
        self._lumas = (scene.palette @ LUMINANCE).round().astype(np.int64)
        self._runs = np.empty((MOST_RUNS, PIECE + 1), np.int32)
        self._frame = np.zeros(SPRITE_SHAPE, np.int16)
        self._parts = sprite_parts(self._frame)
        self.forget()

    def forget(self) -> None:
        self.tracks = np.zeros((0, tracking.COLUMNS), np.float32)
        self._votes = np.zeros(COLOURS, np.float32)
        self._frame[0] = 0
        places = [
            *self.scene.looks[:, [tracking.X, tracking.Y]],
            np.array(self.scene.background.shape[::-1]) / 2,
        ]
        self._frame[0, [layout.X, layout.Y]] = FINE * places[0]

    def see(self, screens: Screen, action: int) -> Numbers:
        """`screens` are those of one step, in order, and `action` was taken in it."""
        scene, (slots, taken, near, far) = self.scene, self._parts
        self.pieces, count = cut(screens, scene.background, self._own, self._runs)
        sprites = join(self.pieces, scene.kin, self._own, scene.worn)
        self.tracks = follow(sprites, self.tracks, scene.kin, scene.habits, scene.pushes[action])
        slots[1:], taken[...], self.runs = 0, action, self._runs[:count]
        player = find_player(self.tracks, slots[0], scene.looks, scene.visits)
        fill_slots(self.tracks, player, scene.visits, slots)
        self.scenery = scenery(screens[-1], scene.background, self.runs, self.pieces, self.tracks)
        x, y = int(slots[0, layout.X]) // FINE, int(slots[0, layout.Y]) // FINE
        map_near(self.scenery, x, y, find_ground(self.scenery, x, y, self._votes), self._lumas, near)
        map_far(self.scenery, scene.background, far)
        return self._frame.copy()

    def state(self) -> dict[str, Any]:
        return {"tracks": self.tracks.copy(), "votes": self._votes.copy(), "player": self._frame[0].copy()}

    def restore(self, state: dict[str, Any]) -> None:
        self.tracks, self._votes[:], self._frame[0] = state["tracks"].copy(), state["votes"], state["player"]
