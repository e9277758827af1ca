"""A stage's state on disk. Large rings are written a new stretch at a time, never whole."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from deceiver.core.runs.files import load_tree, save_tree

_ROWS_PER_FILE = 4096


class Ring(NamedTuple):
    """An array whose row `i % len(rows)` holds entry `i`, and whose entries never change."""

    rows: Any
    written: int


class Checkpoint:
    """The state file is replaced last and lists its stretches, so a kill at any moment leaves a whole one."""

    def __init__(self, directory: Path, name: str) -> None:
        self._directory, self._name = directory, name.replace(" ", "-")
        self.path = directory / f"{self._name}.safetensors"
        self._stretches: dict[str, list[list[int]]] = {}

    def _stretch_path(self, ring: str, start: int, stop: int) -> Path:
        return self._directory / f"{self._name}.{ring}.{start:d}-{stop:d}.safetensors"

    def save(self, state: Mapping[str, Any], rings: Mapping[str, Ring]) -> None:
        self._directory.mkdir(exist_ok=True)
        stretches = {}
        for name, (rows, written) in rings.items():
            oldest = max(0, written - len(rows))
            stretches[name] = [span for span in self._stretches.get(name, []) if span[1] > oldest]
            start = stretches[name][-1][1] if stretches[name] else oldest
            while start < written:
                slot = start % len(rows)
                count = min(written - start, len(rows) - slot, _ROWS_PER_FILE)
                save_tree(self._stretch_path(name, start, start + count), {"rows": rows[slot : slot + count]})
                stretches[name].append([start, start + count])
                start += count
        save_tree(self.path, {"state": state, "stretches": stretches})
        self._stretches = stretches
        self._delete_stretches_but(
            {self._stretch_path(name, *span) for name, spans in stretches.items() for span in spans}
        )

    def load(self, rings: Mapping[str, Ring]) -> dict[str, Any]:
        """Fill the rows of `rings` and return the state."""
        tree = load_tree(self.path)
        self._stretches = {name: tree["stretches"][name] for name in rings}
        for name, (rows, _) in rings.items():
            for start, stop in self._stretches[name]:
                slot = start % len(rows)
                rows[slot : slot + stop - start] = load_tree(self._stretch_path(name, start, stop))["rows"]
        state: dict[str, Any] = tree["state"]
        return state

    def delete(self) -> None:
        self.path.unlink(missing_ok=True)
        self._delete_stretches_but(set())

    def _delete_stretches_but(self, needed: set[Path]) -> None:
        for path in set(self._directory.glob(f"{self._name}.*.*.safetensors")) - needed:
            path.unlink()
