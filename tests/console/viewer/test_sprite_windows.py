import gymnasium
import numpy as np
import pygame
import pytest

import deceiver
from deceiver.console.viewer.canvas import GOLD, TEAL
from deceiver.console.viewer.samples import SamplesScene
from deceiver.console.viewer.watch import WatchScene
from deceiver.core.methods.gallery import RunGalleries, Selection
from deceiver.core.training.showing import Showing
from deceiver.core.views.sprites.drawing import Painter

SKY, PADDLE, BALL = (200, 220, 250), (30, 30, 160), (220, 30, 30)


def extent(colour, area=None):
    """The box around all that has this colour in the window, or in an area of it."""
    surface = pygame.display.get_surface()
    area = area or surface.get_rect()
    xs, ys = np.nonzero((pygame.surfarray.array3d(surface.subsurface(area)) == colour).all(axis=2))
    return (
        pygame.Rect(xs.min(), ys.min(), np.ptp(xs) + 1, np.ptp(ys) + 1).move(area.topleft)
        if len(xs)
        else None
    )


def test_samples_are_painted_in_colour_at_ataris_aspect_and_only_when_on_show(use, painted_run, monkeypatch):
    painted, screen = [], Painter._screen
    monkeypatch.setattr(Painter, "_screen", lambda *both: painted.append(1) or screen(*both))
    scene = SamplesScene(RunGalleries(painted_run), Selection())
    assert not painted
    user = use(scene)
    assert len(painted) == len(scene.shown) == 8
    user.press("return")
    assert user.reads("this sample is a copy of it")
    state = extent((0, 0, 240), pygame.Rect(0, 0, 215, 250))
    player = extent((240, 0, 0), state)
    assert state.width / state.height == pytest.approx(1.2, abs=0.01)
    assert (player.left - state.left) / state.width == pytest.approx(50 / 160, abs=0.01)
    user.press("right")
    assert user.reads("80 of 168,000 pixels differ")  # a row of 8 above and below, in each of 5 frames
    user.press("end", "escape", "tab")
    assert user.reads("Previews") and extent((240, 0, 0))


class Catch(gymnasium.Env):
    """Wider than high. The paddle is hidden in the last two of every forty steps."""

    observation_space = gymnasium.spaces.Box(0, 255, (60, 120, 3), np.uint8)
    action_space = gymnasium.spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        self.x, self.time = 60, 0
        return self.picture(), {}

    def step(self, action):
        self.x, self.time = min(max(self.x + (0, -3, 3)[action], 0), 108), self.time + 1
        return self.picture(), 0, False, self.time == 200, {}

    def picture(self):
        picture = np.full((60, 120, 3), SKY, np.uint8)
        picture[self.time % 20 * 2 :][:2, 30:33] = BALL
        if self.time % 40 < 38:
            picture[50:54, self.x : self.x + 12] = PADDLE
        return picture


def test_watch_outlines_the_sprites_of_ones_own_game_and_says_when_the_player_is_gone(use, monkeypatch):
    monkeypatch.setitem(
        gymnasium.registry, "Catch-v0", gymnasium.envs.registration.EnvSpec("Catch-v0", Catch)
    )
    settings = {"view": "sprites", "eval.every_steps": 0, "agent.warmup_steps": 1000, "threads": 1}
    run = deceiver.run("Catch-v0", preset="smoke", method="none", steps=600, settings=settings)
    user = use(WatchScene(Showing(run.folder)))
    user.press(*"." * 10)
    game = extent(SKY, pygame.Rect(0, 0, 600, 600))
    paddle, ball = extent(PADDLE, game), extent(BALL, game)
    assert user.reads("the player is in sight") and not user.reads("moving") and not extent(GOLD, game)
    assert extent(PADDLE, pygame.Rect(690, 50, 400, 180))
    user.press("o")
    assert {"player", "moving", "still"} <= set(user.texts)
    for colour, sprite in ((GOLD, paddle), (TEAL, ball)):
        assert extent(colour, game).contains(sprite) and sprite.inflate(14, 14).contains(extent(colour, game))
    for _ in range(29):
        user.scene.tick()
    assert {"the player is out of sight", "last seen"} <= set(user.texts)
