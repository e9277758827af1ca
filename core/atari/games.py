"""Game names, in any usual spelling."""

import difflib
import re
from functools import cache
from importlib.metadata import distribution
from pathlib import PurePath

from deceiver.core.errors import InputError

# ale-py ships these ROMs, and they load for two or more players only.
_MULTIPLAYER = frozenset({"combat", "joust", "maze_craze", "warlords"})


@cache
def game_names() -> tuple[str, ...]:
    """Every single-player game. The names come from ale-py's file list, which needs no import."""
    files = (PurePath(file) for file in distribution("ale-py").files or ())
    return tuple(sorted({file.stem for file in files if file.suffix == ".bin"} - _MULTIPLAYER))


def find_game(spelling: str) -> str:
    """`ALE/SpaceInvaders-v5`, `SpaceInvadersNoFrameskip-v4` and `space-invaders` are `space_invaders`.

    An id names the game only. Frame skip and sticky actions come from the settings alone.
    """
    name = re.sub(r"^ale/|(noframeskip|deterministic)?(-v\d+)?$", "", spelling.strip().lower())
    letters = re.sub(r"[\W_]", "", name)
    known = {game.replace("_", ""): game for game in game_names()}
    if letters in known:
        return known[letters]
    nearest = [known[match] for match in difflib.get_close_matches(letters, known, n=3, cutoff=0.5)]
    hint = f"The nearest names: {', '.join(nearest)}. " if nearest else ""
    raise InputError(
        f"There is no single-player Atari game called {spelling!r}.", f"{hint}List them all: deceiver games"
    )
