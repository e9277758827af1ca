"""Where a sweep's grid comes from: a file, its record or the bundled ones. Reading one is quick."""

import itertools
from pathlib import Path
from typing import Any, NamedTuple

from deceiver.core.errors import InputError
from deceiver.core.runs.listing import stamp
from deceiver.core.settings import Layer, read_layer
from deceiver.core.sweeps.naming import bundled_sweeps, name_and_source
from deceiver.core.sweeps.record import SWEEP_PREFIX, list_sweeps


class Grid(NamedTuple):
    """As written. No setting has been checked yet."""

    path: Path
    values: dict[str, Any]
    name: str
    source: str

    @property
    def axes(self) -> dict[str, list[Any]]:
        """A setting with one value is an axis of one."""
        return {key: value if isinstance(value, list) else [value] for key, value in self.values.items()}


def known_sweeps() -> dict[str, Path]:
    """The grids that have a name. A sweep that has been started stands before a bundled one."""
    return bundled_sweeps() | {r.name: r.grid_path for r in list_sweeps() if stamp(r.grid_path)}


def find_grid(source: str) -> Path:
    known = known_sweeps()
    if source in known and source.endswith(".toml") and stamp(source):
        raise InputError(
            f"{source} is the name of both a file and a sweep.",
            f"Name the file as ./{source}, or the sweep as {SWEEP_PREFIX}{source}",
        )
    if (name := source.removeprefix(SWEEP_PREFIX)) in known:
        return known[name]
    if not Path(source).suffix and "/" not in source:
        raise InputError(
            f"There is no sweep called {source!r}.", f"Give a .toml file, or one of: {', '.join(known)}."
        )
    return Path(source)


def _axis(value: Any) -> Any:
    """Typed as `1,2` or `[1, 2]`, a value is a list."""
    if isinstance(value, str) and ("," in value or value.startswith("[")):
        return [item.strip(" \"'") for item in value.strip("[]").split(",")]
    return value


def read_grid(path: Path, changes: Layer | None = None) -> Grid:
    """A change replaces a value or an axis."""
    values = read_layer(path) | {key: _axis(value) for key, value in (changes or {}).items()}
    return Grid(path, values, *name_and_source(path, values))


def purpose_of(path: Path) -> str:
    """The comment that a bundled sweep opens with."""
    lines = path.read_text(encoding="utf-8").splitlines()
    return " ".join(line.lstrip("# ") for line in itertools.takewhile(lambda line: line[:1] == "#", lines))
