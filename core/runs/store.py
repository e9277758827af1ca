"""The folder of runs: make, find, list and delete them."""

import difflib
import itertools
import os
import platform
import re
import shutil
import sys
import time
import uuid
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from deceiver.core import machine
from deceiver.core.errors import InputError
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.inputs import INPUTS_FILE, Inputs
from deceiver.core.runs.state import FORMAT_VERSION, Manifest, Process, RunState
from deceiver.core.settings import flatten

_NAME = re.compile(r"\w[\w.+=@,-]*")
_PACKAGES = ("deceiver", "torch", "numpy", "ale-py", "gymnasium", "diffusers", "numba", "cma")


class NoSuchRun(InputError):
    """No run has the name that was given, as against one that is there and cannot be read."""


def runs_root() -> Path:
    return Path(os.environ.get("DECEIVER_RUNS") or "runs").expanduser().absolute()


def list_runs() -> list[RunFolder]:
    """Every folder in the runs folder, whole or not, by name."""
    root = runs_root()
    try:
        paths = sorted(root.iterdir(), key=str) if root.is_dir() else []
        return [RunFolder(path) for path in paths if path.is_dir() and not path.name.startswith(".")]
    except OSError as error:
        raise InputError(f"{root} cannot be listed: {error.strerror}.") from None


def find_run(
    name: str | None, fits: Callable[[RunFolder], bool] = lambda run: True, wanted: str = "run"
) -> RunFolder:
    """The run with this name or path. With none, the newest that `fits`, which errors call `wanted`."""
    if name is None:
        created = {}
        for run in list_runs():
            with suppress(InputError):
                if fits(run):
                    created[run] = run.manifest().created
        if not created:
            remedy = "List the runs: deceiver runs" if list_runs() else "Start one: deceiver run pong"
            raise InputError(f"There is no {wanted} in {runs_root()}.", remedy)
        return max(created, key=created.__getitem__)
    runs = {run.name: run for run in list_runs()}
    if name not in runs and not os.path.isfile(Path(name) / "manifest.json"):  # noqa: PTH113 (never raises)
        nearest = difflib.get_close_matches(name, runs, n=3)
        raise NoSuchRun(
            f"There is no run called {name!r} in {runs_root()}.",
            f"The nearest names: {', '.join(nearest)}." if nearest else "List the runs: deceiver runs",
        )
    run = runs.get(name) or RunFolder(Path(name).resolve())
    run.manifest()
    return run


def check_new_name(name: str) -> None:
    if not _NAME.fullmatch(name) or len(name.encode()) > 200:
        raise InputError(
            f"{name!r} cannot name a run.",
            "Start with a letter or digit, go on with those and . _ - + = @ , and keep it under 200 bytes.",
        )
    if os.path.lexists(runs_root() / name):
        raise InputError(
            f"A run called {name!r} exists already.",
            f"Choose another --name, or carry it on: deceiver resume {name}",
        )


def free_name(stem: str) -> str:
    """`stem-N`, numbered after every run that has this stem."""
    numbers = (re.fullmatch(rf"{re.escape(stem)}-(\d+)", run.name) for run in list_runs())
    start = max((int(number[1]) for number in numbers if number), default=0) + 1
    return next(
        f"{stem}-{n}" for n in itertools.count(start) if not os.path.lexists(runs_root() / f"{stem}-{n}")
    )


def create_run(
    kind: str,
    config: Struct,
    *,
    seed: int,
    stem: str,
    name: str | None = None,
    results: Mapping[str, Any] | None = None,
    inputs: Inputs | None = None,
) -> RunFolder:
    """A new folder that this process is about to run, called `name` or else `stem-N`."""
    from importlib.metadata import version

    if name is not None:
        check_new_name(name)
    packages = {"python": platform.python_version()} | {package: version(package) for package in _PACKAGES}
    draft = RunFolder(runs_root() / f".new-{uuid.uuid4().hex}")
    try:
        draft.path.mkdir(parents=True)
        draft.write_config(config)
        now = time.time()
        manifest = Manifest(
            FORMAT_VERSION, kind, now, seed, packages, machine.hardware(), len(flatten(config))
        )
        draft.write_json("manifest.json", manifest)
        if inputs:
            draft.write_json(INPUTS_FILE, inputs)
        draft.write_json(draft.state_path.name, RunState(Process.current(), now, results=dict(results or {})))
        while True:
            path = runs_root() / (name or free_name(stem))
            try:
                return RunFolder(draft.path.rename(path))
            except OSError:
                # A rename never replaces a folder that holds files: another process took the name first.
                if not path.exists():
                    raise
                if name is not None:
                    check_new_name(name)
    except OSError as error:
        raise InputError(
            f"A run cannot be made in {runs_root()}: {error.strerror}.",
            "Point DECEIVER_RUNS at another folder.",
        ) from None
    finally:
        shutil.rmtree(draft.path, ignore_errors=True)


def is_run(run: RunFolder) -> bool:
    """Whole or damaged. Other programs write a manifest.json too, so one that is not ours needs company."""
    for read in (run.manifest, run.state):
        with suppress(InputError, ArithmeticError, RecursionError):
            read()
            return True
    return all(map(os.path.exists, (run.path / "manifest.json", run.state_path, run.config_path)))


def delete_run(run: RunFolder) -> None:
    """Refuses a running run, and any folder that is not a run. A damaged run is a run."""
    if not is_run(run):
        raise InputError(f"{run.path} is not a Deceiver run, so it is left as it is.")
    delete_folder(run)


def delete_folder(folder: RunFolder, stop_command: str = "") -> None:
    """It goes out of sight at once and whole, unless another process holds its lock."""
    doomed = folder.path.with_name(f".deleted-{uuid.uuid4().hex}")
    with ExitStack() as lock:
        lock.enter_context(folder.locked(stop_command))
        if sys.platform == "win32":
            lock.close()  # Windows renames no folder that has a file open, be it our lock or a later holder's
        folder.path.rename(doomed)
    if doomed.is_symlink():
        doomed.unlink()
    else:
        shutil.rmtree(doomed)
