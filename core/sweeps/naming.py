"""A sweep is named after its file, and no two files share a sweep."""

import os
import re
import unicodedata
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from deceiver.assets import ASSETS
from deceiver.core.errors import InputError
from deceiver.core.runs.kinds import TRAINING_KIND
from deceiver.core.runs.store import runs_root
from deceiver.core.settings import as_text, read_layer
from deceiver.core.sweeps.record import SweepRecord, list_sweeps

_LONGEST_BYTES = 60
_BUNDLED = "bundled"


def plain(text: str) -> str:
    """Fit to be part of a run's name, in ASCII."""
    return re.sub(r"[^A-Za-z0-9.]+", "-", text).strip("-.")


def bundled_sweeps() -> dict[str, Path]:
    return {path.stem: path for path in sorted((ASSETS / "sweeps").glob("*.toml"))}


def _name_after(stem: str) -> str:
    """Letters of any script stay. A name that has to be cut ends in a checksum of the whole."""
    whole = re.sub(r"(?:[^\w.]|_)+", "-", unicodedata.normalize("NFC", stem)).strip("-.").encode()
    if len(whole) <= _LONGEST_BYTES:
        return whole.decode() or "sweep"
    return f"{whole[: _LONGEST_BYTES - 9].decode(errors='ignore')}-{zlib.crc32(whole):08x}"


def _source_of(record: SweepRecord) -> str:
    with suppress(InputError):
        return record.contents().source
    return ""


def _continues(record: SweepRecord, values: Mapping[str, Any]) -> bool:
    """Whether the grid has the recorded one's settings, with some value of each in common."""

    def texts(value: Any) -> set[str]:
        return set(map(as_text, value if isinstance(value, list) else [value]))

    with suppress(InputError):
        implied = {"kind": TRAINING_KIND, "threads": 1}
        stored, given = implied | read_layer(record.grid_path), implied | dict(values)
        return stored.keys() == given.keys() and all(texts(stored[key]) & texts(given[key]) for key in given)
    return False


def name_and_source(path: Path, values: Mapping[str, Any]) -> tuple[str, str]:
    """The source is the file's path from the runs folder. It is empty for a sweep's own record."""
    real, root = Path(os.path.realpath(path)), Path(os.path.realpath(runs_root()))
    if real.parent.parent == Path(os.path.realpath(root / ".sweeps")) and real.stem == real.parent.name:
        return real.stem, ""
    name, sources = _name_after(path.stem), {record.name: _source_of(record) for record in list_sweeps()}
    if real == Path(os.path.realpath(ASSETS / "sweeps" / path.name)):
        return name, _BUNDLED
    way = os.path.relpath(real, root) if real.drive == root.drive else real
    source = os.fsencode(way).decode(errors="replace")
    # A record of format 1 names no file, and was named in ASCII and cut at 40 characters.
    former = plain(path.stem)[:40] or "sweep"
    if sources.get(former) == source or (
        sources.get(former) == "" and _continues(SweepRecord(former), values)
    ):
        return former, source
    rename = f"Give {path} another name to run it as a sweep of its own."
    if name.casefold() in bundled_sweeps() and sources.get(name, _BUNDLED) == _BUNDLED:
        raise InputError(f"{name.casefold()} is the name of a bundled sweep.", rename)
    for taken in (
        [name] if name in sources else [other for other in sources if other.casefold() == name.casefold()]
    ):
        first = Path(os.path.normpath(root / sources[taken])) if sources[taken] else None
        moved = first is None or (first.name == path.name and not first.exists())
        if taken != name or not (sources[taken] == source or moved):
            raise InputError(
                f"{path} would share the name of the sweep {taken}" + (f", from {first}." if first else "."),
                f"{rename} To carry that one on: deceiver sweep {taken}",
            )
    return name, source
