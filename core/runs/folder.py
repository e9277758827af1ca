"""One run's folder, as any process on any host may read it."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from deceiver.core.errors import InputError, JobError, damaged
from deceiver.core.runs.files import write_whole
from deceiver.core.runs.scores import score_context
from deceiver.core.runs.state import FORMAT_VERSION, Manifest, RunState
from deceiver.core.settings import Config, describe, flatten, nested, read_layer, resolve
from deceiver.core.text import readable_tree

Document = TypeVar("Document")
_SETTINGS = "settings.json"


class _Versioned(Struct):
    format: int


@dataclass(frozen=True)
class RunFolder:
    """Reading a damaged, foreign or vanished folder raises `InputError`."""

    path: Path

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def config_path(self) -> Path:
        return self.path / "config.toml"

    @property
    def state_path(self) -> Path:
        return self.path / "state.json"

    @property
    def metrics_path(self) -> Path:
        return self.path / "metrics.jsonl"

    @property
    def log_path(self) -> Path:
        return self.path / "log.txt"

    @property
    def stop_path(self) -> Path:
        return self.path / "stop"

    @property
    def checkpoints(self) -> Path:
        return self.path / "checkpoints"

    def read_json(self, name: str, kind: type[Document]) -> Document:
        try:
            return msgspec.json.decode((self.path / name).read_bytes(), type=kind)
        except OSError as error:
            raise InputError(f"{self.path} is not a whole run: {name}: {error.strerror}.") from None
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise damaged(self.path / name, error) from None

    def write_json(self, name: str, document: Any, *, durable: bool = True) -> None:
        write_whole(self.path / name, msgspec.json.format(msgspec.json.encode(document)), durable=durable)

    def manifest(self) -> Manifest:
        version = self.read_json("manifest.json", _Versioned).format
        if version > FORMAT_VERSION:
            raise InputError(
                f"{self.name} is in run format {version}, and this Deceiver reads up to {FORMAT_VERSION}.",
                "Upgrade Deceiver to open it.",
            )
        return self.read_json("manifest.json", Manifest)

    def state(self) -> RunState:
        """A run whose process died without a word is `interrupted`."""
        state = self.read_json(self.state_path.name, RunState)
        if state.status == "running" and not state.process.alive(state.heartbeat, self.path):
            # It may have ended in good order since the first read.
            latest = self.read_json(self.state_path.name, RunState)
            if latest.status == "running" and latest.process == state.process:
                latest.status = "interrupted"
            return latest
        return state

    def written_settings(self) -> dict[str, Any]:
        """What config.toml says now, by dotted key. It may have been edited."""
        settings = read_layer(self.config_path)
        if len(settings) < self.manifest().settings:
            raise damaged(self.config_path, "settings are missing")
        return settings

    def settings(self) -> dict[str, Any]:
        """Those that it really runs with, by dotted key, whatever the kind of run."""
        written, manifest = self.written_settings(), self.manifest()
        if manifest.format == 1 and not (self.path / _SETTINGS).exists():
            return written | {"seed": manifest.seed}  # all that format 1 recorded apart from config.toml
        return self.read_json(_SETTINGS, dict[str, Any])

    def config(self, schema: type[Config]) -> Config:
        settings = self.settings()
        if self.manifest().format == 1:  # in which some counts had no limit, so that 1e30 could mean never
            known = describe(schema)
            settings |= {key: known[key].capped(settings[key]) for key in known.keys() & settings.keys()}
        return resolve(schema, settings)

    def write_config(self, config: Struct) -> None:
        """The record comes second, so that a kill in between leaves what looks like an edit."""
        tree = readable_tree(msgspec.to_builtins(config))
        write_whole(self.config_path, msgspec.toml.encode(tree))
        self.write_json(_SETTINGS, flatten(tree))

    @contextmanager
    def locked(self, stop_command: str = "") -> Iterator[None]:
        """Keeps two writers apart. The system drops the lock when its holder dies."""
        from filelock import FileLock, Timeout

        home = self.path.resolve()
        for path in home.rglob("*"):
            if path.is_symlink() and not Path(os.path.realpath(path)).is_relative_to(home):
                raise InputError(
                    f"{path} links to a place outside {self.name}, where Deceiver writes nothing.",
                    "Replace the link with a copy. To keep runs on another disk, set DECEIVER_RUNS.",
                )
        lock = FileLock(self.path / "lock")
        try:
            lock.acquire(timeout=0)
        except Timeout:
            raise InputError(
                f"{self.name} is already running.",
                f"To stop it: {stop_command or f'deceiver stop {self.name}'}",
            ) from None
        except OSError as error:
            raise InputError(
                f"{self.path} cannot be written to: {error.strerror}.", "Mend that, or work on a copy of it."
            ) from None
        try:
            yield
        finally:
            lock.release()

    def request_stop(self) -> bool:
        """Ask the run to save and exit. False if it is not running."""
        state = self.state()
        if state.status == "running":
            write_whole(self.stop_path, str(state.process.pid).encode(), durable=False)
        return state.status == "running"

    def asked_to_stop(self, pid: int) -> bool:
        """A request that an earlier process left unanswered does not count."""
        try:
            return self.stop_path.read_bytes() == str(pid).encode()
        except OSError:
            return False

    def wait(self, timeout_seconds: float) -> RunState:
        """The state once the run is no longer running."""
        deadline = time.monotonic() + timeout_seconds
        while (state := self.state()).status == "running":
            if time.monotonic() > deadline:
                raise JobError(
                    f"{self.name} is still running after {timeout_seconds:.0f} s, "
                    f"as process {state.process.pid} on {state.process.host}."
                )
            time.sleep(0.1)
        return state

    def summary(self) -> dict[str, Any]:
        """The document that `--json` prints."""
        manifest, state, settings = self.manifest(), self.state(), self.settings()
        sticky = settings.get("emulator.sticky_actions")  # which only a training run has
        return (
            state.results
            | ({} if sticky is None else {"sticky_actions": sticky})
            | ({} if sticky is None else score_context(settings, state.results, manifest.format))
            | {
                "name": self.name,
                "kind": manifest.kind,
                "status": state.status,
                "path": str(self.path),
                "created": manifest.created,
                "stage": state.stage,
                "progress": state.progress,
                "seconds": state.seconds,
                "seconds_left": state.seconds_left,
                "error": state.error or None,
                "notes": state.notes,
                "config": nested(settings),
            }
        )
