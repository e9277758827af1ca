"""The agents that play with no training, by name."""

from collections.abc import Callable

from deceiver.core.errors import InputError
from deceiver.core.mario.engine.reflexes import choose_action
from deceiver.core.mario.game import Agent, Game
from deceiver.core.mario.solver import SolverAgent


def heuristic(game: Game, /) -> int:
    """A few fixed rules and no search: see `engine.reflexes`."""
    return choose_action(game.level.course, game.states)


PLAYERS: dict[str, Callable[[], Agent]] = {"solver": SolverAgent, "heuristic": lambda: heuristic}


def make_player(name: str) -> Agent:
    if name not in PLAYERS:
        raise InputError(f"There is no agent called {name!r}.", f"Choose from {', '.join(PLAYERS)}.")
    return PLAYERS[name]()
