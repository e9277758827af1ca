"""`make soak-kills`: kill -9 at 100 random moments, in every stage of every kind of run, and of sweeps."""

import multiprocessing
import random
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress

import psutil
import pytest
import torch._dynamo  # noqa: F401 (so that no fork spends seconds on it)

from deceiver.core.jobs import execute
from deceiver.core.methods.deceiver import generation  # noqa: F401 (likewise)
from deceiver.core.runs.files import load_tree
from deceiver.core.runs.kinds import kind_called
from deceiver.core.runs.metrics import read_metrics
from deceiver.core.runs.session import Session
from deceiver.core.runs.store import list_runs
from deceiver.core.training import job  # noqa: F401 (likewise)

pytestmark = pytest.mark.soak

ATARI = {
    "game": "boxing",
    "preset": "smoke",
    "threads": 1,
    "device": "cpu",
    "emulator.max_episode_steps": 600,
}
TWO_CORES = {"threads": 2, "emulator.games": 4, "eval.episodes": 2}  # so that games have processes
RUNS = {  # kind, settings, kills
    "rounds": (
        "atari",
        ATARI | {"collect.rounds": 2, "collect.clip_steps": 2, "emulator.sticky_actions": 0.25} | TWO_CORES,
        32,
    ),
    "random collection": (
        "atari",
        ATARI
        | {"collect.source": "random", "predictor.samples": 1000, "method": "oversample", "steps": 1500},
        12,
    ),
    "pixel mario": (
        "atari",
        ATARI | {"game": "mario", "method": "oversample", "steps": 700, "eval.episodes": 9},
        6,
    ),
    "gan": ("mario-gan", {"gan.steps": 100, "gan.batch_size": 8}, 10),
    "linear agent": ("mario-agent", {"agent": "approx-sarsa", "iterations": 400}, 8),
    "table agent": ("mario-agent", {"agent": "exact-q", "iterations": 200}, 8),
    "deep agent": (
        "mario-deep",
        {"steps": 40_000, "agent.width": 32, "eval.episodes": 2, "eval.times": 2},
        12,
    ),
}
SWEEP_KILLS = 12


def saving_often(run, stage):
    """As the real run, but it saves so often that many kills land inside a save."""
    drive, enter = Session.drive, Session.enter

    def entered(session, name, done):
        stage.value = [each.name for each in session.state.stages].index(name)
        return enter(session, name, done)

    Session.enter = entered
    Session.drive = lambda *given, **options: drive(*given, **options | {"save_seconds": 0.02})
    execute(run)


def outcome(run):
    """Everything that the run has made, but for how long it took."""
    arrays = {str(path.relative_to(run.path)): path for path in run.path.glob("**/*.safetensors")}
    checksums = {name: path.read_bytes()[8:].split(b'"crc32":')[1][:10] for name, path in arrays.items()}
    scores = {
        name: list(series.values)
        for name, series in read_metrics(run.metrics_path).items()
        if "eval/" in name
    }
    return (
        run.state().status,
        {k: v for k, v in run.state().results.items() if "seconds" not in k},
        checksums,
        scores,
    )


@pytest.mark.parametrize("name", RUNS)
def test_a_run_resumes_to_the_unbroken_result(name, tmp_path, monkeypatch):
    kind, settings, kills = RUNS[name]
    config, rng = kind_called(kind).configure(settings), random.Random(name)
    unbroken, fork = kind_called(kind).create(config, "unbroken"), multiprocessing.get_context("fork")
    # In a process of its own, since a fork cannot use torch's threads once this one has.
    (process := fork.Process(target=execute, args=(unbroken,))).start()
    process.join()
    assert unbroken.state().status == "finished"
    stages = unbroken.state().stages
    quota = {i: -(-kills // sum(s.seconds > 0 for s in stages)) for i, s in enumerate(stages) if s.seconds}
    landed, attempt = Counter(), 0

    # A run may get through a short stage before its kill, so further runs make up the number.
    while any(landed[index] < wanted for index, wanted in quota.items()):
        monkeypatch.setenv("DECEIVER_RUNS", str(tmp_path / f"attempt-{(attempt := attempt + 1)}"))
        run = kind_called(kind).create(config, "killed")
        while run.state().status != "finished":
            stage = fork.RawValue("i", -1)
            (process := fork.Process(target=saving_often, args=(run, stage))).start()
            while process.is_alive() and landed[stage.value] >= quota.get(stage.value, 0):
                time.sleep(0.001)
            if process.is_alive():
                process.join(rng.uniform(0, 1.5 * stages[stage.value].seconds / quota.get(stage.value, 1)))
            process.kill()
            process.join()
            assert process.exitcode in (0, -9)
            landed[stage.value] += process.exitcode == -9
            assert run.state().status in ("interrupted", "finished")
        assert outcome(run) == outcome(unbroken)
        assert all(load_tree(path) for path in run.path.glob("**/*.safetensors"))
    print(
        f"\n{name}: {landed.total()} kills,", {stages[index].name: count for index, count in landed.items()}
    )
    assert landed.total() >= kills


@pytest.mark.parametrize(
    ("grid", "seconds"),
    [
        ('kind = "mario-agent"\nagent = ["exact-q", "approx-q"]\nseed = [0, 1]\niterations = 600', 4),
        (
            'game = "boxing"\npreset = "smoke"\nsynthetic.weight = [0.1, 0.2]\ncheckpoint.every_seconds=0.2',
            12,
        ),
    ],
    ids=["mario", "atari"],
)
def test_a_sweep_resumes_to_the_unbroken_result(grid, seconds, deceiver, tmp_path, monkeypatch):
    """The driver dies, with its workers or without them."""
    (path := tmp_path / "grid.toml").write_text(grid)
    deceiver("sweep", path, "--jobs", "1")
    unbroken, rng, kills, attempt = [outcome(run) for run in list_runs()], random.Random(grid), 0, 0
    while kills < SWEEP_KILLS // 2:
        monkeypatch.setenv("DECEIVER_RUNS", str(tmp_path / f"attempt-{(attempt := attempt + 1)}"))
        while kills < SWEEP_KILLS // 2:
            command = [sys.executable, "-m", "deceiver", "sweep", path, "--jobs", "1"]
            driver = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            with suppress(psutil.TimeoutExpired):
                driver.wait(rng.uniform(0.2, 1) * seconds)
                break
            workers = driver.children()
            for process in rng.choice([[driver], [*workers, driver]]):
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            driver.wait()
            kills += 1
        deceiver("sweep", path, "--jobs", "1")
        assert [outcome(run) for run in list_runs()] == unbroken
    print(f"\nsweep: {kills} kills")
