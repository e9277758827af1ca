"""A user's own game, view, method or learner is named as MODULE:NAME, and imported only if they allow it."""

import os
import re
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from deceiver.core.errors import InputError, blamed

IMPORTS = "DECEIVER_IMPORT"  # the modules that the user allows, with commas between them
WITH_MODULE = re.compile(r"(\w+(?:\.\w+)*):([\w./-]+)")
NAMING_CODE = ("game", "view", "method", "learner")  # the settings that may name a module


def is_sample_file(name: str) -> bool:
    """The method may be a file of samples, which runs no code."""
    return name.lower().endswith(".npz")


def allow_import(name: str) -> None:
    """The user has typed `name` themselves, so this process and those it starts may import its module."""
    if (named := WITH_MODULE.fullmatch(name.strip())) and not is_sample_file(name):
        os.environ[IMPORTS] = ",".join(sorted({*_allowed(), named[1]}))


def _allowed() -> list[str]:
    return re.findall(r"[\w.]+", os.environ.get(IMPORTS, ""))


def _refusal(module: str, wanted_by: str) -> InputError:
    return InputError(
        f"{wanted_by} would import the module {module}, and only a file has asked for that.",
        f"If you trust the module, repeat the command after: export {IMPORTS}={module}",
    )


def import_allowed(module: str, wanted_by: str) -> ModuleType:
    """From the installed packages, or else the current folder."""
    if module in sys.modules:
        return sys.modules[module]
    if module not in _allowed():
        raise _refusal(module, wanted_by)
    if module.endswith(".py") and Path(module).is_file():
        raise InputError(f"{module} is a file's name.", f"Name its module: {module.removesuffix('.py')}.")
    installed = list(sys.path)
    try:
        # Only for this import, or libraries would load their optional modules from the folder too.
        sys.path += [] if find_spec(module.partition(".")[0]) else [str(Path.cwd())]
        with blamed(f"The module {module} cannot be imported"):
            return import_module(module)
    finally:
        sys.path[:] = [path for path in sys.path if path in installed or path != str(Path.cwd())]


def own_object(role: str, name: str) -> Any:
    """What MODULE:NAME stands for. It will be called, so even a module that is loaded must be allowed."""
    module, _, attribute = name.partition(":")
    if module not in _allowed():
        raise _refusal(module, f"The {role} {name}")
    found = getattr(import_allowed(module, f"The {role} {name}"), attribute, None)
    if found is None:
        raise InputError(f"The module {module} has nothing called {attribute!r} to be the {role}.")
    return found
