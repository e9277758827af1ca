import os

# Tests run side by side, and threads that outnumber the cores slow each other badly.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import json
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path
from types import SimpleNamespace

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


@pytest.fixture(scope="session")
def unpacked(tmp_path_factory):
    """The folder of the runs that the first release stored."""
    with tarfile.open(Path(__file__).parent / "data" / "format-1" / "runs.tar.xz") as archive:
        archive.extractall(folder := tmp_path_factory.mktemp("format-1"), filter="data")
    return folder


@pytest.fixture
def pixel_run(unpacked, runs_folder):
    """A copy of a finished Boxing run that sees pixels, with its generators and samples."""
    return RunFolder(shutil.copytree(unpacked / "atari-finished", runs_folder / "pixels"))


@pytest.fixture
def check_restoring():
    """Put a new emulator back to each moment of two random games, in any order, and check labels there."""

    from deceiver.core.games.settings import EmulatorSettings, Setup
    from deceiver.core.methods.deceiver.held_out import repeats, windows
    from deceiver.core.training.episode import LocalEpisode
    from deceiver.core.views.opening import open_viewed

    def check(name, steps):
        settings = EmulatorSettings(noop_max=0, max_episode_steps=steps * 2 // 3)
        game, checker = (
            LocalEpisode(open_viewed(Setup(name, settings)), 1),
            open_viewed(Setup(name, settings)),
        )
        played = windows(game, lambda _, rng: rng.integers(game.actions, size=1), steps, 2)
        for moment in game.rng.permutation(steps):
            assert repeats(checker, played[moment], played[moment][0].action), moment

    return check


@pytest.fixture
def stopping_at(monkeypatch):
    """Each call has runs stop once, when `stage` has got as far as `units`."""
    from deceiver.core.runs.session import Session

    def stop(stage, units):
        enter, due = Session.enter, [True]

        def entering(session, name, done):
            advance = enter(session, name, done)

            def stopping(done):
                advance(done)
                if name == stage and done >= units and due:
                    session.stop_requested = due.pop()

            return stopping

        monkeypatch.setattr(Session, "enter", entering)

    return stop


@pytest.fixture
def as_module(monkeypatch):
    """MODULE:NAME for a test's own function or class."""

    def name(own):
        monkeypatch.setenv("DECEIVER_IMPORT", "")
        monkeypatch.setitem(sys.modules, "tested", SimpleNamespace(own=own, __spec__=None))
        return "tested:own"

    return name


@pytest.fixture
def painted_run(pixel_run):
    """Its clips are of sprites, on a blue screen. In frame f of each, a red player of 8 by 10 pixels has its
    corner at (20 + 10 f, 50). In sample n it is n pixels lower, and the last sample holds any numbers."""
    import numpy as np

    from deceiver.core.methods.clips.outputs import Outputs
    from deceiver.core.runs.files import save_tree
    from deceiver.core.views.fit import Fit, save_fit
    from deceiver.core.views.sprites.scene import Scene

    def clips(count):
        frames = np.zeros((count, 5, 101, 10), np.int16)
        frames[:, :, 0] = [[1, 1, 94 + 40 * frame, 218, 14, 14, 18, 18, 80, 0] for frame in range(5)]
        return frames

    palette = np.uint8([[0, 0, 240], [240, 0, 0], *[[0, 240, 0]] * 126])
    unused = [np.zeros(0)] * 7
    save_fit(
        pixel_run, Fit(scene=Scene(palette, np.zeros((210, 160), np.uint8), *unused, np.array([210, 160])))
    )
    outputs, state = Outputs(pixel_run), pixel_run.state()
    for name in ("real", "preview positive", "preview negative"):
        tree = outputs.read(name)
        save_tree(outputs.path(name), tree | {"clips": clips(len(tree["clips"]))})
    samples = clips(len(outputs.samples().clips))
    samples[:, :, 0, 3] += 4 * np.arange(len(samples), dtype=np.int16)[:, None]
    samples[-1] = np.random.default_rng(0).integers(-(2**15), 2**15, samples.shape[1:])
    np.save(outputs.clips_path, samples)
    state.results |= {"view": "sprites", "frame_shape": [101, 10]}
    pixel_run.write_json("state.json", state)
    return pixel_run
