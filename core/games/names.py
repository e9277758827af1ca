"""Game names: Atari's in any usual spelling, `mario`, and Gymnasium's ids."""

import difflib
import re
import sys
from functools import cache
from importlib.metadata import distribution
from pathlib import PurePath

from deceiver.core.errors import InputError
from deceiver.core.imports import WITH_MODULE, import_allowed

MARIO = "mario"
STICKY_ACTIONS = 0.25  # as Machado et al. (2018) advise, so that no agent scores by memorising one game
ATARI_ASPECT = 1.2  # a screen's width over its height, as a television showed it

# ale-py ships these ROMs, and they load for two or more players only.
_MULTIPLAYER = frozenset({"combat", "joust", "maze_craze", "warlords"})


@cache
def game_names() -> tuple[str, ...]:
    """Every single-player Atari game. The names come from ale-py's file list, which needs no import."""
    files = (PurePath(file) for file in distribution("ale-py").files or ())
    return tuple(sorted({file.stem for file in files if file.suffix == ".bin"} - _MULTIPLAYER))


def _gymnasium_ids() -> list[str]:
    from gymnasium import registry

    return [name for name, spec in registry.items() if "ale_py" not in str(spec.entry_point)]


def find_game(spelling: str) -> str:
    """`ALE/SpaceInvaders-v5`, `SpaceInvadersNoFrameskip-v4` and `space-invaders` are `space_invaders`.

    Any other id stays as it is, and a module that it names is not imported.
    """
    given = spelling.strip().removeprefix("ale_py:")
    if WITH_MODULE.fullmatch(given) or ("gymnasium" in sys.modules and given in _gymnasium_ids()):
        return given
    name = re.sub(r"^ale/|(noframeskip|deterministic)?(-v\d+)?$", "", given.lower())
    letters = re.sub(r"[\W_]", "", name)
    known = {game.replace("_", ""): game for game in (*game_names(), MARIO)}
    if letters in known:
        return known[letters]
    if given in _gymnasium_ids():
        return given
    known |= {name.lower(): name for name in _gymnasium_ids()}
    nearest = [known[match] for match in difflib.get_close_matches(letters, known, n=3, cutoff=0.5)]
    hint = f"The nearest names: {', '.join(nearest)}. " if nearest else ""
    raise InputError(
        f"There is no single-player game called {spelling!r}.",
        f"{hint}List Atari's: deceiver games. Name your own as module:id.",
    )


def sticky_actions_of(spelling: str) -> float | None:
    """What an Atari id stands for. A plain name leaves it to the preset."""
    name = spelling.strip().lower()
    if "noframeskip" in name or name.endswith("-v4"):
        return 0.0
    return STICKY_ACTIONS if name.endswith(("-v0", "-v5")) else None


def short_name(game: str) -> str:
    """Fit for the name of a run or a file."""
    return re.sub(r"[^\w-]+", "-", game.rpartition(":")[2]).strip("-")[:100] or "game"


def registered_id(game: str) -> str:
    """The id for Gymnasium, once the game's module, if it names one, is imported."""
    if ":" not in game:
        return game
    if not (named := WITH_MODULE.fullmatch(game)):  # Gymnasium itself would import what precedes the colon
        raise InputError(f"{game!r} is not a game's id.", "Write it as module:id.")
    import_allowed(named[1], f"The game {game}")
    return named[2]
