"""Blocks, items and enemies."""

import numpy as np
import pytest

from deceiver.core.mario.game import Game
from deceiver.core.mario.levels.tiles import Tile
from deceiver.core.mario.state import MAX_ENTITIES, Button, Kind, Status

FLOOR = "X" * 40


def hold(game, buttons, ticks):
    for _ in range(ticks):
        game.step(buttons)
    return game


def watch(game, ticks, field):
    """One field of the first entity, while Mario stands still."""
    return np.array([hold(game, 0, 1).entities[0][field] for _ in range(ticks)])


def drop_on(sketch, enemy):
    """Mario falls on an enemy in a pen. Returns the game on the tick of the contact."""
    game = Game(sketch("-M", "", "", "", f"X{enemy}X", FLOOR))
    while not (game.over or game.state.vy < 0):
        game.step(0)
    return game


@pytest.mark.parametrize(
    ("symbol", "coins", "item"),
    [
        *[(symbol, 1, None) for symbol in "Q!C2"],
        *[(symbol, 0, Kind.MUSHROOM) for symbol in "?@U"],
        *[(symbol, 0, Kind.LIFE) for symbol in "L1"],
    ],
)
def test_a_block_gives_its_prize_once(sketch, symbol, coins, item):
    game = Game(sketch(symbol, "", "M", FLOOR))
    for _ in range(2):
        hold(hold(game, Button.JUMP, 10), 0, 2)
    assert (game.state.jumps, game.state.coins, game.tiles()[10, 0]) == (2, coins, Tile.USED_BLOCK)
    assert game.entities.kind.tolist() == ([item] if item else [])


def test_a_hidden_block_is_no_wall(sketch):
    assert hold(Game(sketch("M-12", FLOOR)), Button.RIGHT, 200).status == Status.FINISHED


@pytest.mark.parametrize(("symbol", "big", "lives"), [("?", True, 0), ("L", False, 1)])
def test_a_mushroom_comes_down_and_is_eaten(sketch, symbol, big, lives):
    game = hold(Game(sketch(symbol, "", "M---X", FLOOR)), Button.JUMP, 120)
    assert (game.state.big, game.state.extra_lives, game.state.score) == (big, lives, 1000)


@pytest.mark.parametrize(("big", "tile", "score"), [(False, Tile.BRICK, 0), (True, Tile.EMPTY, 50)])
def test_only_a_big_mario_breaks_a_brick(sketch, big, tile, score):
    game = Game(sketch("S", "", "M", FLOOR))
    game.state.big = big
    hold(game, Button.JUMP, 20)
    assert (game.tiles()[10, 0], game.state.score) == (tile, score)


def test_a_struck_block_takes_the_coin_and_the_enemy_on_it(sketch):
    game = hold(Game(sketch("Xog", "SSS", "", "-M", FLOOR)), 0, 5)
    hold(game, Button.JUMP, 5)
    assert (game.state.coins, game.state.kills, game.state.score) == (1, 1, 300)


def test_a_walker_goes_at_its_speed_and_turns_at_a_wall(sketch):
    steps = np.diff(watch(Game(sketch("M--X-g", FLOOR)), 30, "x"))
    assert (steps[0], steps[-1]) == (-1.75, 1.75)


def test_a_walker_falls_with_gravity_2(sketch):
    assert np.diff(watch(Game(sketch("---------g", *[""] * 5, "M", FLOOR)), 3, "y")) == pytest.approx(
        [2, 3.7]
    )


@pytest.mark.parametrize(("koopa", "lowest"), [("k", 13 * 16), ("r", 10 * 16)])
def test_only_a_red_koopa_stays_on_its_ledge(sketch, koopa, lowest):
    game = Game(sketch(f"---------{koopa}", "--------XXX", "", "M-X", FLOOR))
    assert watch(game, 200, "y").max() == lowest


def test_a_winged_enemy_hops(sketch):
    heights = 13 * 16 - watch(Game(sketch("M" + "-" * 16 + "G", FLOOR)), 40, "y")
    assert heights[1] == 10
    assert 0 in heights[20:]


@pytest.mark.parametrize("enemy", "gkry")
def test_an_enemy_kills_from_the_side(sketch, enemy):
    assert hold(Game(sketch(f"M---{enemy}", FLOOR)), 0, 40).status == Status.KILLED


def test_a_big_mario_shrinks_and_walks_through(sketch):
    game = Game(sketch("M---g", FLOOR))
    game.state.big = True
    hold(game, Button.RIGHT, 200)
    assert (game.status, game.state.big, game.state.height) == (Status.FINISHED, False, 12)


@pytest.mark.parametrize(
    ("enemy", "left"),
    [("g", []), ("k", [Kind.SHELL]), ("r", [Kind.SHELL]), ("G", [0]), ("K", [1]), ("R", [2])],
)
def test_a_stomp_bounces_him_and_takes_one_layer_off(sketch, enemy, left):
    game = Game(sketch("-M", *[""] * 6, f"X{enemy}X", FLOOR))
    game.step(0)
    game.entities.direction[0], game.entities.x[0] = 0, game.state.x
    while not (game.over or game.state.score):
        game.entities.y[0], game.entities.vy[0] = 13 * 16, 0
        game.step(0)
    assert (game.state.vy, game.state.score) == (-15.2, 100)
    assert 13 * 16 - game.state.y <= (6 if enemy in "gG" else 12)
    assert game.entities.kind.tolist() == left
    assert not game.entities.winged.any()
    assert not hold(game, 0, 5).over


def test_a_spiny_cannot_be_stomped(sketch):
    assert drop_on(sketch, "y").status == Status.KILLED
    assert drop_on(sketch, "g").status == Status.PLAYING


def test_a_kicked_shell_slides_kills_and_comes_back(sketch):
    game = hold(Game(sketch("M-k--------y--X", FLOOR)), 0, 1)
    game.entities.kind[0], game.entities.direction[0] = Kind.SHELL, 0
    while not game.entities.direction[0]:
        game.step(Button.RIGHT)
    assert np.diff(watch(game, 3, "x")).tolist() == [11, 11]
    hold(game, 0, 60)
    assert (game.state.kills, game.status) == (1, Status.KILLED)


def test_a_plant_waits_and_rises(sketch):
    heights = watch(Game(sketch("-----TT", "M----TT", FLOOR)), 160, "y")
    rise = heights[0] - heights
    assert (rise.max(), np.count_nonzero(rise[:80] == 0)) == (20, 41)
    assert (rise[:80] == rise[80:]).all()


def test_a_plant_stays_down_while_mario_is_near(sketch):
    game = Game(sketch("-----M", "-----TT", "-----TT", FLOOR))
    assert np.ptp(watch(game, 200, "y")) == 0
    assert not game.over


def test_a_plant_that_is_out_cannot_be_stomped(sketch):
    game = hold(Game(sketch("-----TT", "M----TT", FLOOR)), 0, 30)
    game.state.x, game.state.y, game.state.on_ground = 96, 8 * 16, False
    assert hold(game, 0, 8).status == Status.KILLED


def test_a_cannon_fires_at_mario_every_100_ticks(sketch):
    game = Game(sketch("--------B", "--------b", "M-------b", FLOOR))
    counts = [len(hold(game, 0, 1).entities) and game.entities.x.max() for _ in range(330)]
    shots = np.flatnonzero(np.array(counts) == 8 * 16 - 4)
    assert np.diff(shots).tolist() == [100, 100]
    assert counts[shots[0] + 1] == 8 * 16 - 8


def test_enemies_behind_the_start_wake_too_but_none_in_mario_s_own_cell(sketch):
    assert len(hold(Game(sketch("g---M", FLOOR)), 0, 1).entities) == 1
    assert not hold(Game(sketch("E", FLOOR)), 0, 1).over


def test_a_crowd_fills_the_slots_and_no_more(sketch):
    game = hold(Game(sketch(*["---X" + "g" * 30] * 5, "M--X", FLOOR)), 0, 5)
    assert len(game.entities) == MAX_ENTITIES
