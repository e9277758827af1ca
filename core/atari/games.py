"""Game names: Atari's in any usual spelling, `mario`, and Gymnasium's ids."""

import difflib
import os
import re
import sys
from functools import cache
from importlib import import_module
from importlib.metadata import distribution
from importlib.util import find_spec
from pathlib import Path, PurePath

from deceiver.core.errors import InputError, blamed

MARIO = "mario"
STICKY_ACTIONS = 0.25  # as Machado et al. (2018) advise, so that no agent scores by memorising one game
IMPORTS = "DECEIVER_IMPORT"  # the modules that the user allows, with commas between them

# ale-py ships these ROMs, and they load for two or more players only.
_MULTIPLAYER = frozenset({"combat", "joust", "maze_craze", "warlords"})
_WITH_MODULE = re.compile(r"(\w+(?:\.\w+)*):([\w./-]+)")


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
    if _WITH_MODULE.fullmatch(given) or ("gymnasium" in sys.modules and given in _gymnasium_ids()):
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


def allow_import(game: str) -> None:
    """The user has named `game` themselves, so this process and those it starts may import its module."""
    if named := _WITH_MODULE.fullmatch(game.strip()):
        os.environ[IMPORTS] = ",".join(sorted({*_allowed(), named[1]}))


def _allowed() -> list[str]:
    return re.findall(r"[\w.]+", os.environ.get(IMPORTS, ""))


def registered_id(game: str) -> str:
    """The id for Gymnasium, once the game's module, if it names one, is imported."""
    if ":" not in game:
        return game
    if not (named := _WITH_MODULE.fullmatch(game)):  # Gymnasium itself would import what precedes the colon
        raise InputError(f"{game!r} is not a game's id.", "Write it as module:id.")
    module = named[1]
    if module not in sys.modules:
        if module not in _allowed():
            raise InputError(
                f"The game {game} would import the module {module}, and only a file has asked for that.",
                f"If you trust the module, repeat the command after: export {IMPORTS}={module}",
            )
        installed = list(sys.path)
        try:
            # Only for this import, or libraries would load their optional modules from the folder too.
            sys.path += [] if find_spec(module.partition(".")[0]) else [str(Path.cwd())]
            with blamed(f"The module {module} cannot be imported"):
                import_module(module)
        finally:
            sys.path[:] = [path for path in sys.path if path in installed or path != str(Path.cwd())]
    return named[2]
