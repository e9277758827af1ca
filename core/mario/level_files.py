"""Level files, and folders of them."""

from collections.abc import Iterable
from pathlib import Path

import webencodings

from deceiver.assets import ASSETS
from deceiver.core.errors import InputError
from deceiver.core.mario.levels.level import Level
from deceiver.core.mario.levels.text import parse_level
from deceiver.core.mario.levels.tiles import MAX_COLUMNS, MAX_ROWS
from deceiver.core.runs.files import write_whole
from deceiver.core.text import readable

BUNDLED_LEVELS = ASSETS / "levels"
MAX_FILE_BYTES = 4 * MAX_ROWS * MAX_COLUMNS  # twice the largest level in UTF-16
MAX_NAMED_FAULTS = 10


def read_level(path: Path | str) -> Level:
    path = Path(path)
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise InputError(
                f"{path} is larger than any level.",
                f"A level has at most {MAX_ROWS} rows and {MAX_COLUMNS:,} columns.",
            )
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror}.", "Give a level's text file, or a folder of them."
        ) from error
    text, _ = webencodings.decode(content, "utf-8", errors="replace")  # unless a byte-order mark says UTF-16
    return parse_level(text, readable(path.stem), source=readable(str(path)))


def level_paths(paths: Iterable[Path | str]) -> list[Path]:
    """Files stay as they are; a folder stands for the `.txt` files in it and below it, in order of name."""
    found = []
    for path in map(Path, paths):
        if not path.is_dir():
            found.append(path)
            continue
        inside = sorted(
            file
            for file in path.rglob("*.[tT][xX][tT]")
            if not any(part.startswith(".") for part in file.relative_to(path).parts)
        )
        if not inside:
            raise InputError(f"{path} holds no level.", "Levels are the files that end in .txt.")
        found += inside
    return found


def read_levels(*paths: Path | str) -> list[Level]:
    """Read files and folders. If any file is bad, the error names it and no level is returned."""
    levels, faults = [], []
    for path in level_paths(paths):
        try:
            levels.append(read_level(path))
        except InputError as error:
            faults.append(error)
    if faults:
        causes = [fault.cause for fault in faults[:MAX_NAMED_FAULTS]]
        if len(faults) > MAX_NAMED_FAULTS:
            causes.append(f"{len(faults) - MAX_NAMED_FAULTS} more files cannot be read.")
        raise InputError("\n".join(causes), faults[0].remedy)
    return levels


def holds(path: Path, content: bytes) -> bool:
    try:
        return path.stat().st_size == len(content) and path.read_bytes() == content
    except OSError:
        return False


def write_new_file(path: Path, content: bytes, *, force: bool = False) -> None:
    """Replaces a file only by `force`; one that already holds this very content is left as it is."""
    if holds(path, content):
        return
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if force:
            write_whole(path, content)
        else:
            with path.open("xb") as file:
                file.write(content)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.", "Choose another place.") from error
