"""A stage's state on disk. Large rings are written a new stretch at a time, never whole."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from deceiver.core.errors import Damaged
from deceiver.core.runs.files import load_tree, save_tree

_ROWS_PER_FILE = 4096


class Ring(NamedTuple):
    """An array whose row `i % len(rows)` holds entry `i`, and whose entries never change."""

    rows: Any
    written: int


class _Slot:
    """The state file is replaced last and lists its stretches, so a kill at any moment leaves a whole one."""

    def __init__(self, directory: Path, name: str) -> None:
        self._directory, self._name = directory, name
        self.number = 0  # of the save that it holds, counted over both slots
        self.path = directory / f"{self._name}.safetensors"
        self._stretches: dict[str, list[list[int]]] = {}

    def _stretch_path(self, ring: str, start: int, stop: int) -> Path:
        return self._directory / f"{self._name}.{ring}.{start:d}-{stop:d}.safetensors"

    def save(self, state: Mapping[str, Any], rings: Mapping[str, Ring], number: int) -> None:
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
        save_tree(self.path, {"state": state, "stretches": stretches, "number": number})
        self._stretches, self.number = stretches, number
        self._delete_stretches_but(
            {self._stretch_path(name, *span) for name, spans in stretches.items() for span in spans}
        )

    def read_state(self) -> dict[str, Any]:
        tree = load_tree(self.path)
        self._stretches, self.number = tree["stretches"], tree.get("number", 1)  # format 1 had one slot
        state: dict[str, Any] = tree["state"]
        return state

    def fill(self, rings: Mapping[str, Ring]) -> None:
        for name, (rows, _) in rings.items():
            for start, stop in self._stretches[name]:
                slot = start % len(rows)
                rows[slot : slot + stop - start] = load_tree(self._stretch_path(name, start, stop))["rows"]

    def delete(self) -> None:
        self.path.unlink(missing_ok=True)
        self._delete_stretches_but(set())
        self._stretches, self.number = {}, 0

    def _delete_stretches_but(self, needed: set[Path]) -> None:
        for path in set(self._directory.glob(f"{self._name}.*.*.safetensors")) - needed:
            path.unlink()


class Checkpoint:
    """The last two saves. They share no file, so whichever file is damaged, one of them is whole."""

    def __init__(self, directory: Path, name: str) -> None:
        name = name.replace(" ", "-")
        self._slots = _Slot(directory, name), _Slot(directory, f"{name}-b")
        self.path = self._slots[0].path

    def exists(self) -> bool:
        return any(slot.path.exists() for slot in self._slots)

    def save(self, state: Mapping[str, Any], rings: Mapping[str, Ring]) -> None:
        older, newer = sorted(self._slots, key=lambda slot: slot.number)
        older.save(state, rings, newer.number + 1)

    def load(
        self, rings: Mapping[str, Ring], tell: Callable[[str], None] = lambda cause: None
    ) -> dict[str, Any]:
        """Fill the rows of `rings` from the newest whole save, and return its state.

        A damaged save is told of and deleted, unless there is no whole one.
        """
        states, faults = {}, dict[_Slot, Damaged]()
        for slot in (slot for slot in self._slots if slot.path.exists()):
            try:
                states[slot] = slot.read_state()
            except Damaged as error:
                faults[slot] = error
        # Both are read, the newer last, since later saves would build on a damaged stretch of the older.
        slots = sorted(states, key=lambda slot: slot.number)
        for slot in slots:
            try:
                slot.fill(rings)
            except Damaged as error:
                faults[slot] = error
        if not (whole := [slot for slot in slots if slot not in faults]):
            raise Damaged("\n".join(fault.cause for fault in faults.values()), "Restore it from a copy.")
        if whole[-1] is not slots[-1]:
            whole[-1].fill(rings)
        for slot, fault in faults.items():
            tell(fault.cause)
            slot.delete()
        return states[whole[-1]]

    def delete(self) -> None:
        for slot in self._slots:
            slot.delete()
