import ctypes
import shutil
import sys

import numpy as np
import psutil
import pygame
import pytest

from deceiver.console.viewer.chrome import HELP_KEY, paint
from deceiver.console.viewer.mario import PLAYER, MarioScene
from deceiver.console.viewer.mario_overlay import centred_layers
from deceiver.console.viewer.samples import SamplesScene
from deceiver.console.viewer.watch import WatchScene
from deceiver.core.errors import JobError
from deceiver.core.mario.engine.observe import Seen
from deceiver.core.mario.game import Game
from deceiver.core.mario.players import PLAYERS
from deceiver.core.mario.playlist import Playlist, from_files
from deceiver.core.mario.state import Button
from deceiver.core.methods.config import RunConfig
from deceiver.core.methods.gallery import RunGalleries, Selection
from deceiver.core.settings import nested, resolve
from deceiver.core.training.showing import Showing


@pytest.fixture
def watcher(use, smoke_copy):
    smoke_copy.write_config(nested(smoke_copy.settings() | {"emulator.max_episode_steps": 40}))
    return use(WatchScene(Showing(smoke_copy)))


def test_watch_plays_at_the_consoles_speed_and_pauses_steps_and_speeds_up(watcher):
    emulator = watcher.scene.showing.game
    watcher.wait(0.44)
    assert emulator.steps == 6
    watcher.press("space")
    watcher.wait(1)
    watcher.press(".", ".")
    watcher.wait(1)
    assert emulator.steps == 8
    watcher.press("=", "p")
    watcher.wait(0.35)
    assert emulator.steps == 18
    watcher.press("r")
    assert emulator.steps == 0


def test_watch_shows_the_colour_screen_and_every_q_value(watcher):
    showing = watcher.scene.showing
    assert {f"{value:.3f}" for value in showing.values} | set(showing.game.action_names) <= set(watcher.texts)
    on_screen = pygame.surfarray.array3d(pygame.display.get_surface())
    assert (on_screen == showing.viewed.picture()[50, 80]).all(axis=2).mean() > 0.1


def test_watch_goes_on_to_the_next_game_even_if_the_run_is_gone(watcher):
    watcher.press(*"." * 40)
    assert watcher.reads("Game over")
    shutil.rmtree(watcher.scene.showing.run.path)
    watcher.press("p")
    watcher.wait(2.1)
    assert watcher.scene.showing.number == 1
    assert watcher.reads("mean of 1")
    assert watcher.reads("has saved no Atari agent")


@pytest.mark.parametrize(
    ("chance", "words"), [(0, "without sticky actions"), (0.25, "with sticky actions at 0.25")]
)
def test_watch_says_whether_actions_are_sticky(use, smoke_copy, chance, words):
    changes = {"emulator.sticky_actions": chance, "emulator.max_episode_steps": 1}
    smoke_copy.write_config(resolve(RunConfig, smoke_copy.settings(), changes))
    watcher = use(WatchScene(Showing(smoke_copy)))
    assert watcher.reads(f"boxing {words}")
    watcher.press(".")
    assert watcher.reads(f"steps, {words}.")


def test_watch_draws_a_network_that_has_diverged(watcher):
    watcher.scene.showing.values[:] = np.nan
    watcher.scene.showing.history.append((np.inf, 0))
    assert watcher.reads("nan")


@pytest.fixture
def mario(use, level_file):
    def start(first, *floors):
        paths = [level_file(f"floor-{number}", floor) for number, floor in enumerate(floors or ["X" * 60])]
        return use(MarioScene(from_files(*paths), PLAYERS, first))

    return start


def test_tab_hands_over_control_and_takes_it_back(mario):
    user = mario("solver")
    state = user.scene.attempt.game.state
    user.wait(0.5)
    user.press("tab")
    x, tick = state.x, state.tick
    user.wait(1)
    assert state.tick == tick > 0
    assert user.reads("Your turn")
    user.hold("left")
    user.hold("x")
    user.wait(0.8)
    assert state.x < x
    assert user.scene.attempt.buttons == Button.LEFT | Button.SPRINT
    user.press("tab", "=", "=")
    user.wait(1.2)
    assert user.reads("Finished")
    assert user.scene.period is None


def test_a_tap_between_two_ticks_still_jumps_and_space_pauses_only_an_agent(mario):
    user = mario(PLAYER)
    user.press("space")
    user.wait(0.1)
    assert (user.scene.attempt.game.state.jumps, user.scene.playback.paused) == (1, False)
    user.press("a", "a", "space")
    assert (user.scene.driver, user.scene.playback.paused) == ("heuristic", True)


def test_the_player_starts_again_from_the_checkpoint_and_r_from_the_start(mario):
    user = mario(PLAYER, "X" * 14 + "----XXX")
    user.hold("right")
    while not user.scene.attempt.over:
        user.turn(0.04)
    assert user.reads("Fell")
    user.wait(2.1)
    assert user.scene.attempt.game.state.x == 10.5 * 16
    user.press("r")
    assert user.scene.attempt.game.state.x == 8


def test_a_finish_and_n_both_lead_to_the_next_level(mario):
    user = mario("solver", "X" * 6, "X" * 50)
    user.wait(2.7)
    user.settle()
    assert user.reads("floor-1")
    user.press("n")
    user.settle()
    assert user.reads("1 of 2")


def test_a_level_that_cannot_be_made_is_told_and_not_tried_for_ever(use, level_file):
    level, asked = from_files(level_file("short", "X" * 6)).level(0), []

    def level_at(place):
        asked.append(place)
        if place:
            raise JobError("No playable level.")
        return level

    user = use(MarioScene(Playlist(level_at, None), PLAYERS, "solver"))
    for _ in range(3):
        user.wait(2.7)
        user.settle()
    assert user.reads("No playable level.")
    assert asked == [0, 1]


def test_o_shows_the_observation(mario):
    user = mario("heuristic")
    assert not user.reads("Observation")
    user.press("o")
    assert user.reads("Observation")


def test_the_deep_agents_overlay_is_the_grid_that_moves_with_mario(use, level_file):
    playlist = from_files(level_file("flat", "X" * 60))
    user = use(MarioScene(playlist, PLAYERS, "deep", overlay=True))
    user.wait(1)
    assert user.reads("Centred view")
    game = Game(playlist.level(0))
    for _ in range(60):
        game.step(Button.RIGHT)
    x, y, shares = centred_layers(game)[Seen.SOLID]
    assert game.state.x % 16
    assert x == game.state.x - 3 * 16
    assert y + 16 * shares[:, 3].argmax() == pytest.approx(13 * 16, abs=1)  # the top of the ground


@pytest.mark.skipif(sys.platform != "linux", reason="finds pygame's own SDL among the process's mappings")
def test_a_gamepad_plugged_in_later_takes_over_plays_and_lets_go_when_unplugged(mario):
    user = mario("solver")
    mapped = (mapping.path for mapping in psutil.Process().memory_maps())
    sdl = ctypes.CDLL(next(path for path in mapped if "libSDL2-2" in path))
    sdl.SDL_JoystickOpen.restype = ctypes.c_void_p
    device = sdl.SDL_JoystickAttachVirtual(1, 6, 15, 0)  # a game controller, its axes, buttons and hats
    pad = ctypes.c_void_p(sdl.SDL_JoystickOpen(device))
    user.turn()
    sdl.SDL_JoystickSetVirtualButton(pad, pygame.CONTROLLER_BUTTON_Y, 1)
    user.turn()
    assert user.scene.driver == PLAYER
    sdl.SDL_JoystickSetVirtualAxis(pad, pygame.CONTROLLER_AXIS_LEFTX, 30_000)
    sdl.SDL_JoystickSetVirtualButton(pad, pygame.CONTROLLER_BUTTON_A, 1)
    user.wait(0.2)
    assert user.scene.attempt.buttons == Button.RIGHT | Button.JUMP
    sdl.SDL_JoystickDetachVirtual(device)
    user.wait(0.2)
    assert user.scene.attempt.buttons == 0
    sdl.SDL_JoystickClose(pad)


@pytest.mark.parametrize("size", [(200, 900), (1900, 200), (640, 480), (1920, 1080)])
def test_every_control_stays_inside_a_window_of_any_shape(size, smoke_run, level_file):
    detail = SamplesScene(RunGalleries(smoke_run), Selection())
    detail.open(0)
    for scene in (
        SamplesScene(RunGalleries(smoke_run), Selection()),
        detail,
        WatchScene(Showing(smoke_run)),
        MarioScene(from_files(level_file("flat", "X" * 30)), PLAYERS, "solver", overlay=True),
    ):
        paint(pygame.Surface((1, 1), depth=32), scene, [HELP_KEY], helping=True)
        surface = pygame.Surface(size, depth=32)
        targets = paint(surface, scene, [*scene.keys(), HELP_KEY]).targets
        assert targets
        assert all(surface.get_rect().inflate(2, 2).contains(target.rect) for target in targets)


def test_a_race_shows_action_values_and_goes_on_until_the_last_ghost_ends(use, level_file):
    def stander(game):
        return 8

    stander.values = [0.0] * 8 + [12.5]
    agents = PLAYERS | {"stander": lambda: stander}
    scene = MarioScene(from_files(level_file("flat", "X" * 30)), agents, "heuristic", ghosts=["stander"])
    user = use(scene)
    while not scene.attempt.over:
        scene.tick()
    assert not scene.ended
    user.press("p")
    assert user.reads("12.5") and user.reads("heuristic, finished")
    while not scene.ended:
        scene.tick()
    assert scene.ghosts["stander"].stuck
