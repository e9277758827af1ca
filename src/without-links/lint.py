"""Run mypy and import-linter on a copy of the source that has each folder in place of its link.

Both take a module's name from its path, so no import hook can show them the way.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from deceiver_folders import FOLDERS

ROOT = Path(__file__).resolve().parents[2]
_LINT_IMPORTS = "from importlinter.cli import lint_imports; raise SystemExit(lint_imports(no_logo=True))"


def lint(copy: Path, mypy_options: list[str]) -> int:
    shutil.copy(ROOT / "pyproject.toml", copy)
    shutil.copytree(ROOT / "src", copy / "src", ignore=shutil.ignore_patterns(*FOLDERS))
    for folder in FOLDERS:
        shutil.copytree(
            ROOT / folder, copy / "src" / "deceiver" / folder, ignore=shutil.ignore_patterns("__pycache__")
        )
    environment = os.environ | {"PYTHONPATH": str(copy / "src"), "MYPY_CACHE_DIR": str(ROOT / ".mypy_cache")}
    mypy = subprocess.call([sys.executable, "-m", "mypy", *mypy_options], cwd=copy, env=environment)
    return subprocess.call([sys.executable, "-c", _LINT_IMPORTS], cwd=copy, env=environment) or mypy


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        sys.exit(lint(Path(name), sys.argv[1:]))
