import os

# Tests run side by side, and threads that outnumber the cores slow each other badly.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import json
import shutil
import subprocess
import sys

import pytest
from filelock import FileLock

from deceiver.core.runs.folder import RunFolder

COMMAND = [sys.executable, "-m", "deceiver"]


@pytest.fixture(autouse=True)
def runs_folder(tmp_path, monkeypatch):
    """Each test's own DECEIVER_RUNS. It does not exist until a run is made."""
    monkeypatch.setenv("DECEIVER_RUNS", str(tmp_path / "runs"))
    return tmp_path / "runs"


@pytest.fixture
def deceiver():
    """Run the real command and return the finished process, having checked its exit status."""

    def run(*arguments, status=0):
        done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, check=False)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr and "leaked" not in done.stderr
        done.json = lambda: json.loads(done.stdout)
        return done

    return run


@pytest.fixture(scope="session")
def smoke_run(tmp_path_factory):
    """A finished Boxing run, made once for all workers. Copy it before changing it."""
    shared = tmp_path_factory.getbasetemp()
    root = (shared.parent if "PYTEST_XDIST_WORKER" in os.environ else shared) / "smoke-runs"
    with FileLock(f"{root}.lock"):
        if not root.exists():
            subprocess.run(
                [
                    *COMMAND,
                    "run",
                    "boxing",
                    "--preset",
                    "smoke",
                    "--set=threads=1",
                    "--set=device=cpu",
                    "--name",
                    "smoke",
                ],
                env=os.environ | {"DECEIVER_RUNS": str(root)},
                check=True,
                capture_output=True,
            )
    return RunFolder(root / "smoke")


@pytest.fixture
def smoke_copy(smoke_run, runs_folder):
    """`smoke_run`, copied into this test's runs folder."""
    return RunFolder(shutil.copytree(smoke_run.path, runs_folder / "smoke"))


@pytest.fixture
def check_restoring():
    """Put a new emulator back to each moment of two random games, in any order, and check labels there."""

    from deceiver.core.atari.config import EmulatorSettings
    from deceiver.core.atari.emulator import Emulator
    from deceiver.core.atari.game import Game
    from deceiver.core.atari.held_out import repeats, windows

    def check(name, steps):
        settings = EmulatorSettings(noop_max=0, max_episode_steps=steps * 2 // 3)
        game, checker = Game(Emulator(name, settings), 1), Emulator(name, settings)
        played = windows(game, lambda _, rng: rng.integers(game.actions, size=1), steps, 2)
        for moment in game.rng.permutation(steps):
            assert repeats(checker, played[moment], played[moment][0].action), moment

    return check
