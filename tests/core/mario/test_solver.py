import pytest

from deceiver.core.errors import InputError
from deceiver.core.mario.game import Game, play
from deceiver.core.mario.learners.pilot import heuristic
from deceiver.core.mario.level_files import BUNDLED_LEVELS, read_levels
from deceiver.core.mario.levels.structure import broken
from deceiver.core.mario.players import find_player
from deceiver.core.mario.solver import solve
from deceiver.core.mario.state import Status


def gap(sketch, width):
    return sketch("X" * 20 + "-" * width + "X" * 10)


def finishes(level):
    game = Game(level)
    for action in solve(level).actions:
        game.act(action)
    return game.status == Status.FINISHED


def test_the_widest_gap_is_crossed_and_a_wider_one_is_not(sketch):
    assert finishes(gap(sketch, 11))
    blocked = solve(gap(sketch, 12))
    assert (blocked.solved, blocked.reached, blocked.obstacle) == (
        False,
        (12, 19),
        "a gap of 12 from column 21",
    )
    assert 0.45 < blocked.end.progress < 0.5


def test_a_wall_of_five_blocks_the_way(sketch):
    assert finishes(sketch(*["-----X"] * 4, "X" * 10))
    blocked = solve(sketch(*["-----X"] * 5, "X" * 10))
    assert (blocked.solved, blocked.obstacle) == (False, "a wall at column 6")


def test_out_of_budget_is_not_a_verdict(sketch):
    solution = solve(gap(sketch, 12), budget=500)
    assert (solution.solved, solution.states, solution.reached.column) == (None, 500, 19)
    with pytest.raises(InputError, match="budget of 0"):
        solve(gap(sketch, 1), budget=0)


def test_enemies_count(sketch):
    def tunnel(inside):
        return sketch(*["---XXXXXXXXXXXXXXXX"] * 12, f"M--------------{inside}", "X" * 22)

    assert finishes(tunnel("-"))
    assert solve(tunnel("y")).solved is False


def test_it_goes_back_out_of_a_dead_end(sketch):
    roof, wall = "------" + "X" * 24, "-" * 29 + "X"
    assert finishes(sketch(roof, wall, wall, "X" * 40))


def test_it_waits_for_a_plant_in_a_tunnel(sketch):
    level = sketch(*["---" + "X" * 30] * 11, "", "X" * 28 + "TT" + "X" * 6, "X" * 36)
    assert play(Game(level), lambda game: 6).status == Status.KILLED
    assert finishes(level)


def test_it_climbs_on_a_hidden_block(sketch):
    wall = "--------X"
    assert finishes(sketch(wall, wall, wall, "------2-X", wall, wall, "X" * 12))


def test_it_eats_a_mushroom_to_break_through_bricks(sketch):
    rows = [*["-" * 10 + "X"] * 5, "", "", "SSSSSSSSSSX", "-" * 10 + "X", "M---------X", "X" * 14]
    assert solve(sketch(*rows)).solved is False
    rows[-4:-1] = ["SSSSSSSSSSX", "--?-------X", "M---------X"]
    assert finishes(sketch(*rows))


def test_a_level_of_ten_thousand_columns(sketch):
    assert solve(sketch("--------g-----X-----" * 500, "XXXXXXXXXXXXXXXX---X" * 500)).solved


def test_a_block_at_the_end_of_a_wide_level_gets_a_verdict_within_the_horizon(sketch):
    solution = solve(sketch("X" * 5000 + "-" * 20 + "X"), thorough=False)
    assert (solution.solved, solution.obstacle) == (False, "a gap of 20 from column 5001")
    assert solution.states < 300 * 1000


def test_the_bundled_levels_are_whole_and_can_be_finished():
    levels = read_levels(BUNDLED_LEVELS)
    assert len(levels) == 16
    assert all(solve(level).solved and not broken(level.tiles).any() for level in levels)


def test_every_level_of_super_mario_bros_is_finished(vglc):
    assert [solve(level).solved for level in read_levels(vglc / "smb")] == [True] * 15


def test_the_solver_agent_plans_again_after_someone_else_has_played(sketch):
    game, agent = Game(gap(sketch, 8)), find_player("solver")()
    for _ in range(20):
        game.act(agent(game))
    game.act([0] * 9)
    assert play(game, agent).status == Status.FINISHED


def test_the_heuristic_agent_passes_each_kind_of_obstacle(sketch):
    level = sketch(
        "--------------------TT",
        "--------------------TT-----------------------------X",
        "M--------g----------TT------------------y----------X",
        "XXXXXXXXXXXXXXXXXXXXXXXXXXXXXX-----XXXXXXXXXXXXXXXXXXXXXXX---XX---XXXXXXX",
    )
    assert play(Game(level), heuristic).status == Status.FINISHED


def test_an_unknown_agent_gets_the_names():
    with pytest.raises(InputError, match="solver, heuristic"):
        find_player("luigi")
