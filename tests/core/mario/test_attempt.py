from deceiver.core.mario.attempt import Attempt, sight
from deceiver.core.mario.engine.observe import Seen
from deceiver.core.mario.game import Game, play
from deceiver.core.mario.players import find_player
from deceiver.core.mario.state import ACTION_NAMES, Button, Status

COURSE = ("-" * 20 + "E", "X" * 30 + "----" + "X" * 30)


def run_out(attempt, buttons=0):
    while not attempt.over:
        attempt.step(buttons)
    return attempt.game


def test_looking_ahead_leaves_the_agents_game_as_it_would_have_been(sketch):
    level = sketch(*COURSE)
    for name in ("solver", "heuristic"):
        watched = run_out(Attempt(Game(level), find_player(name)()), Button.LEFT)
        assert watched.status == Status.FINISHED
        assert watched.states == play(Game(level), find_player(name)()).states


def test_the_moves_on_show_are_those_that_then_happen(sketch):
    attempt = Attempt(Game(sketch(*COURSE)), find_player("solver")())
    foretold = list(attempt.moves)
    assert len(foretold) == 40
    for move in foretold:
        attempt.step()
        assert (attempt.game.state.x, attempt.game.state.y) == (move.x, move.y)


def test_the_solver_finishes_from_wherever_the_player_leaves_off(sketch):
    attempt = Attempt(Game(sketch(*COURSE)), find_player("solver")())
    for _ in range(10):
        attempt.step()
    handed_over_at = attempt.game.state.x
    attempt.hand_to(None)
    for _ in range(30):
        attempt.step(Button.LEFT)
    assert attempt.game.state.x < handed_over_at
    attempt.hand_to(find_player("solver")())
    assert run_out(attempt).status == Status.FINISHED


def test_an_agent_that_goes_nowhere_is_stuck_after_ten_seconds_and_a_player_is_not(sketch):
    attempt = Attempt(Game(sketch(*COURSE[1:])), lambda game: ACTION_NAMES.index("jump"))
    assert run_out(attempt).state.tick == 300
    attempt.hand_to(None)
    assert run_out(attempt).status == Status.OUT_OF_TIME


def test_only_a_death_past_the_checkpoint_restarts_there(sketch):
    cells = {}
    for gap in (5, 30, 99):
        attempt = Attempt(Game(sketch(("X" * gap + "----" + "X" * 40)[:41])))
        run_out(attempt, Button.RIGHT)
        cells[gap] = attempt.restart_cell
    assert cells == {5: None, 30: (12, 20), 99: None}


def test_sight_places_the_observation_in_the_level(sketch):
    corner, grid = sight(Game(sketch("-----o", "X" * 30)))
    assert grid[12 - corner.row, 0 - corner.column] == Seen.MARIO
    assert grid[12 - corner.row, 5 - corner.column] == Seen.COIN
