"""Mario's movement, against the Mario AI Framework's figures."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deceiver.core.mario.game import Game, play
from deceiver.core.mario.levels.level import Level
from deceiver.core.mario.levels.tiles import IS_SOLID, Tile
from deceiver.core.mario.state import Button, Kind, Status

RIGHT, LEFT, JUMP, SPRINT = Button.RIGHT, Button.LEFT, Button.JUMP, Button.SPRINT
FLOOR_Y = 13 * 16


def trace(game, buttons, ticks, field):
    values = []
    for _ in range(ticks):
        game.step(buttons)
        values.append(game.state[field])
    return np.array(values)


@pytest.mark.parametrize(("buttons", "first", "top"), [(RIGHT, 0.6, 5.45), (RIGHT | SPRINT, 1.2, 10.91)])
def test_acceleration_and_top_speed(sketch, buttons, first, top):
    moves = np.diff(trace(Game(sketch("X" * 100)), buttons, 100, "x"), prepend=8)
    assert moves[:2] == pytest.approx([first, first * 0.89 + first])
    assert moves[-1] == pytest.approx(top, abs=0.005)


def test_a_full_jump_rises_by_the_framework_s_steps(sketch):
    heights = FLOOR_Y - trace(Game(sketch("X" * 20)), JUMP, 16, "y")
    assert np.diff(heights[:8], prepend=0) == pytest.approx(1.9 * np.array([7, 7, 6, 5, 4, 3, 2, 1]))
    assert heights.max() == pytest.approx(66.5)
    assert heights[14] > heights[15] == 0


def test_a_tap_jumps_lower(sketch):
    game = Game(sketch("X" * 20))
    game.step(JUMP)
    # 13.3, then 13.3 × 0.85 - 3 = 8.305, 4.059 and 0.450.
    assert FLOOR_Y - trace(game, 0, 10, "y").min() == pytest.approx(26.115, abs=0.001)


def test_falling(sketch):
    game = Game(sketch("M", *["-"] * 11, "X" * 20))
    assert np.diff(trace(game, 0, 4, "y")) == pytest.approx([3, 5.55, 7.7175])


def test_the_button_must_be_released_between_jumps(sketch):
    game = Game(sketch("X" * 20))
    trace(game, JUMP, 60, "y")
    assert game.state.jumps == 1
    game.step(0)
    game.step(JUMP)
    assert game.state.jumps == 2


@pytest.mark.parametrize(("height", "climbs"), [(4, True), (5, False)])
def test_he_climbs_four_tiles_and_has_no_wall_jump(sketch, height, climbs):
    game = Game(sketch(*["---X"] * height, "X" * 20))
    for tick in range(600):
        game.step(RIGHT | (JUMP if tick % 11 else 0))
    assert (game.status == Status.FINISHED) is climbs
    assert climbs or game.state.x == 3 * 16 - 4


@pytest.mark.parametrize(("buttons", "widest"), [(RIGHT, 5), (RIGHT | SPRINT, 11)])
def test_the_widest_gap(sketch, buttons, widest):
    def crosses(width, offset):
        game = Game(sketch("X" * 60 + "-" * width + "X" * 10))
        game.state.x, game.state.vx = 56 * 16 + offset, (1.2 if buttons & SPRINT else 0.6) * 0.89 / 0.11
        while game.state.x + game.state.vx / 0.89 < 60 * 16 + 4:
            game.step(buttons)
        trace(game, buttons | JUMP, 60, "x")
        return game.status == Status.FINISHED

    assert any(crosses(widest, offset) for offset in range(11))
    assert not any(crosses(widest + 1, offset) for offset in range(11))


def test_a_platform_lets_him_through_from_below_and_holds_him(sketch):
    game = Game(sketch("%%", "||", "||", "X" * 20))
    assert trace(game, JUMP, 30, "y")[-1] == FLOOR_Y - 3 * 16


def test_a_big_mario_ducks_under_a_low_roof_and_stands_when_there_is_room(sketch):
    game = Game(sketch("--------XXXX", "", "X" * 30))
    game.state.big = True
    upright = game.copy()
    assert trace(upright, RIGHT, 60, "x")[-1] == 8 * 16 - 4
    trace(game, RIGHT | SPRINT, 15, "x")
    trace(game, Button.DOWN, 5, "x")
    heights = trace(game, RIGHT, 40, "height")
    assert (heights[0], heights[-1]) == (12, 24)


def test_a_pit_the_timer_and_the_flag_end_the_game(sketch):
    assert play(Game(sketch("XXX--------XXX")), lambda game: 4).status == Status.FELL
    waited = play(Game(sketch("X" * 20)), lambda game: 8)
    assert (waited.status, waited.state.tick) == (Status.OUT_OF_TIME, 70 * 30)
    finished = play(Game(sketch("M-----F", "X" * 20)), lambda game: 4)
    assert (finished.status, finished.progress, finished.state.x // 16) == (Status.FINISHED, 1, 5)
    before = finished.states.copy()
    finished.step(RIGHT)
    assert finished.states == before


def test_physics_is_the_same_at_the_far_end_of_the_widest_level(sketch):
    level = sketch("X" * 20_000)
    near, far = Game(level), Game(level, start=level.start._replace(column=19_900))
    assert trace(far, RIGHT, 50, "x") - 19_900 * 16 == pytest.approx(trace(near, RIGHT, 50, "x"), abs=1e-6)


def test_a_coin_stays_taken_however_far_he_goes_and_returns(sketch):
    game = Game(sketch("-o" * 100, "X" * 200))
    trace(game, RIGHT | SPRINT, 220, "x")
    game.step(LEFT)
    trace(game, LEFT | SPRINT, 200, "x")
    assert game.state.x == (game.state.furthest_x // 16 - 40) * 16 + 4
    assert game.state.coins == ((game.state.furthest_x + 4) // 16 + 1) // 2


@st.composite
def wild_games(draw):
    """A level of random tiles, and buttons that are each held for a few ticks."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    tiles = rng.integers(len(Tile), size=(14, 60), dtype=np.uint8)
    tiles[rng.random(tiles.shape) > draw(st.floats(0.02, 0.5))] = Tile.EMPTY
    tiles[-1] = Tile.GROUND
    game = Game(Level(tiles))
    game.state.big = draw(st.booleans())
    buttons = rng.integers(32, size=60) | RIGHT * (rng.random(60) < 0.5)
    return game, np.repeat(buttons, rng.integers(1, 9, size=60)).tolist()


def overlaps_wall(tiles, x, y, height):
    rows = slice(max(int((y - height + 0.01) // 16), 0), max(int((y - 0.01) // 16) + 1, 0))
    return IS_SOLID[tiles[rows, max(int((x - 3.99) // 16), 0) : max(int((x + 3.99) // 16) + 1, 0)]].any()


@settings(max_examples=60, derandomize=True, deadline=None)
@given(wild_games())
def test_nobody_ends_inside_a_wall(wild):
    game, presses = wild
    for tick, buttons in enumerate(presses):
        game.state.invulnerable_ticks = 9  # or he would seldom live to meet a wall
        game.step(buttons)
        tiles = game.tiles()
        assert not overlaps_wall(tiles, game.state.x, game.state.y, game.state.height)
        if tick == len(presses) - 1:
            walkers = game.entities[~np.isin(game.entities.kind, [Kind.PLANT, Kind.BULLET])]
            # A block that Mario reveals can appear around an enemy.
            tiles[tiles == Tile.USED_BLOCK] = Tile.EMPTY
            assert not any(overlaps_wall(tiles, walker.x, walker.y, 12) for walker in walkers)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(wild_games(), st.integers(0, 60))
def test_a_copied_state_replays_identically(wild, fork):
    game, presses = wild
    game.state.invulnerable_ticks = 120
    tiles = game.level.tiles.copy()
    for buttons in presses[:fork]:
        game.step(buttons)
    copy = game.copy()
    for player in (game, copy):
        for buttons in presses[fork:]:
            player.step(buttons)
    assert copy.states == game.states
    assert (copy.tiles() == game.tiles()).all()
    assert (tiles == game.level.course[:, :14].T).all()
