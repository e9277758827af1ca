"""Every run at a glance, cheap enough to ask for each second: only files that changed are read again."""

import math
import os
import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from deceiver.core.errors import InputError
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.state import RunState
from deceiver.core.runs.store import is_run, list_runs
from deceiver.core.settings import OPTIONS, as_text

Stamp = tuple[int, int, int] | None

STICKY_ACTIONS = "emulator.sticky_actions"
_WATCHED = ("config.toml", "settings.json", "manifest.json", "state.json")  # the settings first
STATUSES = ("running", "failed", "interrupted", "stopped", "finished", "damaged", "foreign", "vanished")


def stamp(path: Path | str) -> Stamp:
    """Differs once the file has been written or replaced. None if there is no file."""
    try:
        status = os.stat(path)  # noqa: PTH116 (a listing asks thousands of times, and needs no `Path`)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns


def game_of(settings: Mapping[str, Any]) -> str:
    """With its options, since they make it another game."""
    options = sorted(key for key in settings if key.startswith(f"{OPTIONS}."))
    return " ".join(
        [str(settings["game"]), *(f"{key.partition('.')[2]}={as_text(settings[key])}" for key in options)]
    )


def method_of(settings: Mapping[str, Any]) -> str:
    """A run's method with any parts of its user's, a Mario learner, or what the deep agent trains on."""
    values = map(settings.get, ("method", "agent", "source"))
    own = [name for key in ("learner", "view") if ":" in (name := str(settings.get(key)))]
    return " + ".join([next((value for value in values if isinstance(value, str)), ""), *own])


@dataclass(frozen=True, eq=False)
class Entry:
    """A run as last read. One that is `damaged`, `foreign` or `vanished` has a `problem` and no `state`."""

    run: RunFolder
    status: str
    kind: str = ""
    created: float | None = None
    state: RunState | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    problem: str = ""
    stopping: bool = False
    format: int = 0

    @property
    def name(self) -> str:
        return self.run.name

    @property
    def crashed(self) -> bool:
        return self.status in ("failed", "interrupted")

    @property
    def resumable(self) -> bool:
        return self.crashed or self.status == "stopped"

    @property
    def stage(self) -> str:
        return self.state.stage if self.state and self.status != "finished" else ""

    @property
    def game(self) -> str:
        return game_of(self.settings) if "game" in self.settings else self.kind

    @property
    def method(self) -> str:
        return method_of(self.settings)

    @property
    def score(self) -> float | None:
        return self.result("score")

    @property
    def sticky_actions(self) -> float | None:
        """The chance that its score was measured with, if its kind of run has one."""
        chance = self.settings.get(STICKY_ACTIONS)
        return chance if isinstance(chance, int | float) else None

    def result(self, *keys: str) -> float | None:
        """A number that the run has reported, such as `result("synthetic", "kept")`."""
        value: Any = self.state.results if self.state else None
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value if isinstance(value, int | float) and abs(value) < 1e300 else None

    def matches(self, query: str) -> bool:
        """Every word must hold: `text`, `key=value` for a setting, or either after `-` for its opposite."""
        method, preset = self.method, self.settings.get("preset", "")
        crashed = "crashed" if self.crashed else ""
        text = f"{self.name} {self.status} {crashed} {self.stage} {self.game} {method} {preset}".lower()

        def holds(word: str) -> bool:
            key, _, value = word.partition("=")
            if value and key in self.settings:
                return as_text(self.settings[key]).lower() == value
            return word in text

        return all(
            not holds(word[1:]) if word[0] == "-" else holds(word)
            for word in query.lower().split()
            if word != "-"
        )


def _natural(name: str) -> list[str]:
    """So that `pong-2` comes before `pong-10`."""
    return [part.rjust(20) if part.isdigit() else part for part in name.lower().replace("_", "-").split("-")]


ORDERS: dict[str, Callable[[Entry], Any]] = {
    "started": lambda entry: entry.created,
    "name": lambda entry: _natural(entry.name),
    "status": lambda entry: STATUSES.index(entry.status),
    "game": lambda entry: entry.game or None,
    "method": lambda entry: entry.method or None,
    "stage": lambda entry: entry.stage or None,
    "progress": lambda entry: entry.state and entry.state.progress,
    "speed": lambda entry: entry.state and entry.state.speed,
    "score": lambda entry: entry.score,
    "sticky": lambda entry: entry.sticky_actions,
    "left": lambda entry: (entry.state and entry.state.seconds_left) or None,
}


def in_order(entries: Iterable[Entry], by: str, *, descending: bool = False) -> list[Entry]:
    """`by` is one of `ORDERS`. Runs that have no such value come last either way."""
    keyed = [(ORDERS[by](entry), entry) for entry in entries]
    known = sorted((pair for pair in keyed if pair[0] is not None), key=lambda p: p[0], reverse=descending)
    return [entry for _, entry in known] + [entry for key, entry in keyed if key is None]


def read_entry(run: RunFolder, settings: dict[str, Any] | None = None) -> Entry:
    """Never raises. `settings` saves reading them again."""
    try:
        manifest, state = run.manifest(), run.state()
        figures = [state.progress, state.speed or 0, state.memory_bytes, state.gpu_memory_bytes]
        figures += [stage.seconds_left + stage.done + stage.total for stage in state.stages]
        if not math.isfinite(sum(figures)):
            raise OverflowError
        stopping = state.status == "running" and run.asked_to_stop(state.process.pid)
        return Entry(
            run,
            state.status,
            manifest.kind,
            manifest.created,
            state,
            settings or run.settings(),
            "",
            stopping,
            manifest.format,
        )
    except InputError as error:
        problem = str(error)
    except (ArithmeticError, RecursionError):
        problem = f"{run.path} is damaged: it holds impossible values."
    if is_run(run):
        return Entry(run, "damaged", problem=problem)
    return Entry(run, "foreign", problem=f"{run.path} is not a Deceiver run: it has no run's manifest.json.")


class Listing:
    """An entry stays the same object until its run changes. One thread may read while another refreshes."""

    def __init__(self) -> None:
        self.entries: dict[str, Entry] = {}
        self._stamps: dict[str, list[Stamp]] = {}
        self._lock = threading.Lock()

    def refresh(self) -> dict[str, Entry]:
        """The runs by name. One whose folder has gone stays, as `vanished`, until it is forgotten."""
        with self._lock:
            found = {run.name: self._current(run) for run in list_runs()}
            gone = {name: _vanished(entry) for name, entry in self.entries.items() if name not in found}
            self.entries = gone | found
            return self.entries

    def forget(self, name: str) -> None:
        with self._lock:
            self.entries = {other: entry for other, entry in self.entries.items() if other != name}
            self._stamps.pop(name, None)

    def _current(self, run: RunFolder) -> Entry:
        name, folder = run.name, str(run.path)
        stamps = [stamp(f"{folder}/{file}") for file in _WATCHED]
        known, before = self.entries.get(name), self._stamps.get(name)
        self._stamps[name] = stamps
        if known is None or before is None:
            return read_entry(run)
        # A process that dies changes no file, so a running run is always looked at.
        if stamps == before and known.status not in ("running", "vanished"):
            return known
        return read_entry(run, known.settings if stamps[:2] == before[:2] else None)


def _vanished(entry: Entry) -> Entry:
    if entry.status == "vanished":
        return entry
    problem = f"{entry.run.path} has been moved or deleted."
    return Entry(entry.run, "vanished", created=entry.created, problem=problem)
