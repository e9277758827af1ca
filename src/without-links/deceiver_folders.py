"""Import `deceiver.core` and the others from the top of a clone whose symbolic links are text files.

An editable install puts this module last in `sys.meta_path`, so it is asked only when there is no link.
"""

from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

FOLDERS = ("agents", "assets", "console", "core", "generators")


def find_spec(name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
    package, _, folder = name.partition(".")
    if package == "deceiver" and folder in FOLDERS and path:
        return PathFinder.find_spec(name, [str(Path(path[0]).parents[1])])
    return None
