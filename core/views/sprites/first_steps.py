"""Play a game's first steps at random, fit the sprites view on them, and judge whether it suits the game."""

from collections.abc import Callable
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from deceiver.agents.replay import Frames
from deceiver.agents.sprites.layout import AGE, SLOTS, Numbers
from deceiver.assets import ASSETS
from deceiver.core.games.game import Game, Step
from deceiver.core.views.sprites.drawing import boxes
from deceiver.core.views.sprites.eye import Eye
from deceiver.core.views.sprites.fitting import fit_scene
from deceiver.core.views.sprites.player import SURE
from deceiver.core.views.sprites.scene import Scene
from deceiver.core.views.sprites.sightings import Opening
from deceiver.core.views.sprites.stamps import StampCollection
from deceiver.core.views.sprites.view import coded, indexed, palette_of
from deceiver.core.views.view import Played

_HOLDS = 2, 12  # steps for which an action is held, so that the player has time to obey
_STEPS_BETWEEN_LOOKS = 10  # at the colours, and at how much the sprites explain
_LEAST_EXPLAINED = 0.5


class SpriteFit(NamedTuple):
    scene: Scene
    played: list[Played]
    explained: float  # the share of the screen's changes that lay in the box of a sprite in a slot

    @property
    def suits(self) -> bool:
        """Around a player, the maps show what the sprites leave out."""
        return self.scene.evidence > SURE or self.explained >= _LEAST_EXPLAINED


def atari_palette() -> NDArray[np.uint8]:
    """NTSC's, as the emulator draws it."""
    return np.array(bytearray.fromhex((ASSETS / "atari-palette.txt").read_text("utf-8"))).reshape(-1, 3)


def _play(game: Game, seed: int, steps: int, keep: Callable[[Any], Any]) -> list[Played]:
    rng, action, left, block = np.random.default_rng(seed), 0, 0, np.empty(0)
    played = [Played(None, Step(keep(game.reset(int(rng.integers(2**62)))), 0.0, False, False), False)]
    for number in range(steps):
        if not left:
            action, left = int(rng.integers(len(game.action_names))), int(rng.integers(*_HOLDS))
        step, left = game.step(action), left - 1
        screen = keep(step.frame)
        # One large block goes back to the system afterwards, where the heap would keep many small ones.
        block = block if number else np.empty((steps, *screen.shape), screen.dtype)
        block[number] = screen
        played.append(Played(action, step._replace(frame=block[number]), game.lost_life))
        if step.terminated or step.truncated:
            played.append(Played(None, Step(keep(game.reset()), 0.0, False, False), False))
    return played


def _explained(opening: Opening, frames: list[Numbers]) -> float:
    """Each step that changes counts the same, so that a flash or a new room does not decide."""
    shares = []
    for step in np.flatnonzero(~opening.first)[:: _STEPS_BETWEEN_LOOKS // 2]:
        changed = (opening.screens[step][-1] != opening.screens[step - 1][-1]).view(np.uint8)
        if count := changed.sum():
            sprites = np.concatenate([frame[:SLOTS] for frame in frames[step - 1 : step + 1]])
            for box in boxes(sprites[sprites[:, AGE] > 0]).tolist():
                cv2.rectangle(changed, box[:2], box[2:], (0,), cv2.FILLED)
            shares.append(1 - changed.sum() / count)
    return float(np.mean(shares)) if shares else 0.0


def fit_sprites(game: Game, picture_of: Callable[[Any], Frames] | None, seed: int, steps: int) -> SpriteFit:
    """`picture_of` is as for `Sprites`."""
    palette, sizes = atari_palette(), list[tuple[int, ...]]()

    def keep(screen: Any) -> Any:
        if picture_of:
            sizes.append((picture := picture_of(screen)).shape[:2])
            return coded(picture)
        if not len(sizes) % _STEPS_BETWEEN_LOOKS:  # a few games have PAL's colours
            palette[screen[-1]] = np.asarray(game.picture())
        sizes.append(screen.shape[1:])
        return screen

    played = _play(game, seed, steps, keep)
    screens = [each.step.frame for each in played]
    if picture_of:
        palette = palette_of(np.stack(screens[::_STEPS_BETWEEN_LOOKS])[:, ::2, ::2])
        screens = [indexed(screen, palette)[None] for screen in screens]
    actions, first = zip(*((each.action or 0, each.action is None) for each in played), strict=True)
    opening = Opening(screens, np.array(actions), np.array(first))
    scene = fit_scene(opening, game.action_names, palette, sizes[0])
    eye, stamps, frames = Eye(scene), StampCollection(), []
    for each, screen in zip(played, screens, strict=True):
        if each.action is None:
            eye.forget()
        frames.append(eye.see(screen, each.action or 0))
        stamps.add(eye, frames[-1])
    played = [
        each._replace(step=each.step._replace(frame=frame))
        for each, frame in zip(played, frames, strict=True)
    ]
    return SpriteFit(stamps.into(scene), played, _explained(opening, frames))
