"""What a run says of itself: its manifest, written once, and its state, rewritten as a heartbeat."""

import os
import socket
import time
from pathlib import Path
from typing import Any, Literal

import psutil
from msgspec import Struct

FORMAT_VERSION = 2

# Another host's process cannot be looked up, so its run counts as dead after this long a silence.
SILENCE_SECONDS = 120

Status = Literal["running", "stopped", "finished", "failed", "interrupted"]


class Manifest(Struct, frozen=True):
    format: int
    kind: str
    created: float
    seed: int
    packages: dict[str, str]
    hardware: dict[str, str | int]
    settings: int = 0  # how many config.toml must hold, since a missing one would pass for its default


class Stage(Struct):
    name: str
    total: int
    unit: str
    unit_seconds: float = 0.0  # expected at first, measured once the stage is under way
    done: int = 0
    seconds: float = 0.0
    saved: int = 0  # the last of its parts that has had a checkpoint

    @property
    def seconds_left(self) -> float:
        return max(0, self.total - self.done) * self.unit_seconds


class Process(Struct, frozen=True):
    host: str
    pid: int
    started: float  # seconds after boot, which tells it from a later process with the same pid
    folder: int = 0  # the inode of the folder that it writes, which a copy of the folder does not have

    @classmethod
    def of(cls, pid: int) -> "Process":
        return cls(socket.gethostname(), pid, psutil.Process(pid).create_time() - psutil.boot_time())

    @classmethod
    def current(cls) -> "Process":
        return cls.of(os.getpid())

    def alive(self, heartbeat: float, folder: Path) -> bool:
        if self.host != socket.gethostname():
            return time.time() - heartbeat < SILENCE_SECONDS
        try:
            if self.folder not in (0, folder.stat().st_ino):
                return False
            same = abs(Process.of(self.pid).started - self.started) < 2
            return same and psutil.Process(self.pid).status() != psutil.STATUS_ZOMBIE
        except (psutil.Error, OSError, ValueError):
            return False


class RunState(Struct):
    process: Process
    heartbeat: float
    status: Status = "running"
    stage: str = ""
    stages: list[Stage] = []
    seconds: float = 0.0  # spent running, over every resume
    error: str = ""
    notes: list[str] = []  # what the run could not do as asked
    results: dict[str, Any] = {}
    cpu_percent: float = 0.0  # of one core
    memory_bytes: int = 0
    gpu_memory_bytes: int = 0

    @property
    def current(self) -> Stage | None:
        return next((stage for stage in self.stages if stage.name == self.stage), None)

    @property
    def speed(self) -> float | None:
        """Units of the current stage a second."""
        stage = self.current
        return 1 / stage.unit_seconds if self.status == "running" and stage and stage.unit_seconds else None

    @property
    def seconds_left(self) -> float | None:
        """For the whole run, not only its current stage."""
        if self.status == "finished":
            return 0.0
        return sum(stage.seconds_left for stage in self.stages) if self.stages else None

    @property
    def progress(self) -> float:
        """From 0 to 1, by time."""
        if self.status == "finished":
            return 1.0
        spent = sum(stage.seconds for stage in self.stages)
        return spent / (spent + (self.seconds_left or 0.0)) if spent else 0.0
