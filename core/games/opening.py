"""A game by its name. Each kind's libraries are imported only for a game of that kind."""

from pkgutil import resolve_name

from deceiver.core.games.game import Game
from deceiver.core.games.names import MARIO, game_names
from deceiver.core.games.settings import Setup

_MARIO_TASK = "deceiver.core.mario.pixel_task:PixelTask"


def open_game(setup: Setup, *, rendered: bool = False, palette: bool = False) -> Game:
    """One that is `rendered` has a picture whatever it observes, if it can draw one.

    With `palette`, Atari's screens are in colour.
    """
    name, settings = setup.game, setup.emulator
    if name in game_names():
        from deceiver.core.games.emulator import Emulator

        return Emulator(name, settings, palette=palette)
    from deceiver.core.games.environment import Environment, make_environment

    return Environment(
        name,
        resolve_name(_MARIO_TASK)() if name == MARIO else make_environment(name, setup.options, rendered),
        settings,
    )
