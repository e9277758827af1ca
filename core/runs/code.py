"""Which code a user's own game, method or learner is made of. It is read, and never imported."""

import ast
import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from importlib.machinery import PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path

from msgspec import Struct

from deceiver.core.errors import InputError
from deceiver.core.imports import NAMING_CODE, is_sample_file
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.inputs import INPUTS_FILE, UNRECORDED, Inputs, changed_inputs

_MODULE = re.compile(r"(\w+(?:\.\w+)*):")  # in MODULE:NAME, or in an entry point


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


def sources_of(name: str) -> dict[Path, bytes]:
    """Its module, and those beside it that it imports. Other installed packages are not its code."""
    if not (named := _MODULE.match(name)) or not (home := _home(top := named[1].partition(".")[0])):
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


def _digest(name: str) -> str:
    """Empty if `name` is of no module or file, or of one that is not to be found from here."""
    if is_sample_file(name):
        with suppress(OSError), Path(name).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:8]
    sources = [source for _, source in sorted(sources_of(name).items())]
    return hashlib.sha256(b"\0".join(sources)).hexdigest()[:8] if sources else ""


def code_inputs(config: Struct) -> Inputs:
    return {key: digest for key in NAMING_CODE if (digest := _digest(getattr(config, key)))}


def kept_code(run: RunFolder) -> Inputs:
    if (run.path / INPUTS_FILE).exists():
        return run.read_json(INPUTS_FILE, Inputs)
    settings = run.settings()
    return {key: UNRECORDED for key in NAMING_CODE if _MODULE.match(str(settings.get(key)))}


def is_edited(run: RunFolder, config: Struct, now: Inputs) -> bool:
    """Since the run was made. `now` is its `code_inputs`. Without a record, the files' times decide."""
    if UNRECORDED not in (before := kept_code(run)).values():
        return bool(changed_inputs(before, now))
    files = (file for key in before for file in sources_of(getattr(config, key)))
    return any(file.stat().st_mtime > run.manifest().created for file in files)


def refuse_edited(run: RunFolder, config: Struct) -> None:
    """A run without a record may go on, since a copied file looks edited too. Reports keep it apart."""
    code = {key: _digest(name) for key in NAMING_CODE if not is_sample_file(name := getattr(config, key))}
    now = {key: digest for key, digest in code.items() if digest}  # the run has its own copy of a file
    if (run.path / INPUTS_FILE).exists() and (edited := changed_inputs(kept_code(run), now)):
        raise InputError(
            f"The code of {getattr(config, edited[0])} has been edited since {run.name} began.",
            f"Undo the edit, or start a new run with --config {run.config_path}\n"
            f"If the {edited[0]} does what it did, delete {run.path / INPUTS_FILE} and resume.",
        )
