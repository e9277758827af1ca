"""Which code a user's own game is made of. It is read, and never imported."""

import ast
import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from importlib.machinery import PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path

from deceiver.core.errors import InputError
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.inputs import INPUTS_FILE, UNRECORDED, Inputs

_MODULE = re.compile(r"(\w+(?:\.\w+)*):")  # in a game's id, or in an entry point


def _home(top: str) -> Path | None:
    """The folder in which an import would find a module: where it is installed, or else the working one."""
    try:
        spec = find_spec(top) or PathFinder.find_spec(top, [str(Path.cwd())])
    except (ValueError, OSError):  # a script's `__main__`, or no working directory
        return None
    places = spec and (spec.submodule_search_locations or [str(spec.origin)] * spec.has_location)
    return Path(next(iter(places))).parent if places else None


def _imports(source: bytes, package: str) -> Iterator[str]:
    """Anything that may be a module's name. Source that is not valid has none."""
    with suppress(SyntaxError, ValueError, ImportError):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{base}.{alias.name}" for alias in node.names)
            elif isinstance(node, ast.Constant) and (named := _MODULE.match(str(node.value))):
                yield named[1]


def game_sources(game: str) -> dict[Path, bytes]:
    """The game's module, and those beside it that it imports. Other installed packages are not its code."""
    if not (named := _MODULE.match(game)) or not (home := _home(top := named[1].partition(".")[0])):
        return {}
    installed = home.name in ("site-packages", "dist-packages")
    sources, waiting = dict[Path, bytes](), [named[1]]
    while waiting:
        parts = waiting.pop().split(".")
        for depth in range(1, len(parts) + 1) if parts[0] == top or not installed else ():
            place = home.joinpath(*parts[:depth])
            for file in {place / "__init__.py", Path(f"{place}.py")} - set(sources):
                with suppress(OSError):
                    sources[file] = file.read_bytes().replace(b"\r\n", b"\n")
                    waiting += _imports(sources[file], ".".join(file.parent.relative_to(home).parts))
    return sources


def game_inputs(game: str) -> Inputs:
    """Empty for a game that names no module, or one that is not to be found from here."""
    sources = [source for _, source in sorted(game_sources(game).items())]
    return {"game": hashlib.sha256(b"\0".join(sources)).hexdigest()[:8]} if sources else {}


def kept_inputs(run: RunFolder) -> Inputs:
    if (run.path / INPUTS_FILE).exists():
        return run.read_json(INPUTS_FILE, Inputs)
    return {"game": UNRECORDED} if _MODULE.match(str(run.settings().get("game"))) else {}


def is_edited(run: RunFolder, game: str, now: Inputs) -> bool:
    """Since the run was made. `now` is its `game_inputs`. Without a record, the files' times decide."""
    if (before := kept_inputs(run)).get("game") == UNRECORDED:
        return any(file.stat().st_mtime > run.manifest().created for file in game_sources(game))
    return bool(now) and before != now


def refuse_edited(run: RunFolder, game: str) -> None:
    """A run without a record may go on, since a copied file looks edited too. Reports keep it apart."""
    if (run.path / INPUTS_FILE).exists() and is_edited(run, game, game_inputs(game)):
        raise InputError(
            f"The code of {game} has been edited since {run.name} began.",
            f"Undo the edit, or start a new run with --config {run.config_path}\n"
            f"If the game plays as it did, delete {run.path / INPUTS_FILE} and resume.",
        )
