"""`make soak-growth`: what ten times the job costs. Time is CPU time, which a busy machine leaves alone."""

import os
import shutil
import subprocess
import sys
import time

import psutil
import pytest

from deceiver.core.runs.folder import RunFolder
from deceiver.core.settings import nested

pytestmark = pytest.mark.soak

DECEIVER = [sys.executable, "-m", "deceiver"]
SLACK = 1.3


def cost(*arguments, watch=lambda process: None):
    """CPU seconds, and peak megabytes."""
    process = subprocess.Popen(
        [*DECEIVER, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        watch(process)
        time.sleep(0.1)
    process.returncode = ended[1]
    assert process.returncode == 0
    return ended[2].ru_utime + ended[2].ru_stime, ended[2].ru_maxrss / 1000


def megabytes_on_disk(path):
    listed = subprocess.run(["du", "-sk", path], capture_output=True, text=True, check=False).stdout
    return int(listed.split()[0]) / 1000 if listed else 0


def test_ten_times_the_steps_take_no_more_memory_or_disk_once_the_buffers_are_full(runs_folder):
    settings = ("threads=1", "device=cpu", "eval.every_steps=0", "checkpoint.every_steps=2000")
    command = ("run", "boxing", "--preset", "smoke", *(f"--set={setting}" for setting in settings))
    disk, memory = {8000: [0], 80_000: [0]}, []

    def watch(process, steps):
        run = RunFolder(runs_folder / f"s{steps}")
        disk[steps].append(megabytes_on_disk(run.path))
        if steps == 80_000 and run.path.exists() and 16_000 < run.state().results["env_steps"] < 79_000:
            memory.append(psutil.Process(process.pid).memory_info().rss / 1e6)

    short, long = (
        cost(
            *command,
            "--steps",
            steps,
            "--name",
            f"s{steps}",
            watch=lambda process, s=steps: watch(process, s),
        )
        for steps in disk
    )
    quarter = len(memory) // 4
    early, late = max(memory[:quarter]), max(memory[-quarter:])
    print(
        f"\nsteps: {short} then {long}; memory {early:.0f} then {late:.0f} MB; disk", *map(max, disk.values())
    )
    assert long[0] < 10 * SLACK * short[0]
    assert long[1] < 1.1 * short[1]
    assert late < early + 15
    assert max(disk[80_000]) < SLACK * max(disk[8000])


@pytest.mark.parametrize("command", [("runs",), ("show",), ("report", "--out")])
def test_ten_times_the_runs(command, smoke_run, runs_folder, tmp_path):
    costs = []
    for count in (10, 100):
        for seed in range(len(list(runs_folder.glob("*"))), count):
            path = shutil.copytree(smoke_run.path, runs_folder / f"run-{seed}", copy_function=os.link)
            RunFolder(path).write_config(nested(smoke_run.settings() | {"seed": seed}))
        costs.append(cost(*command, *[tmp_path / f"report-{count}"] * (command[0] == "report")))
    print(f"\n{command[0]}: {costs}")
    assert costs[1][0] < 10 * SLACK * costs[0][0]
    assert costs[1][1] < 1.5 * costs[0][1]


def test_ten_times_the_width_of_a_level(tmp_path):
    costs = []
    for width in (2000, 20_000):
        folder = tmp_path / str(width)
        made = cost("mario", "generate", "--width", width, "--out", folder)
        level = next(folder.glob("*.txt"))
        costs.append(
            [made, cost("mario", "solve", level), cost("mario", "eval", "heuristic", "--levels", level)]
        )
    print(f"\ngenerate, solve and eval: {costs}")
    for narrow, wide in zip(*costs, strict=True):
        assert wide[0] < 10 * SLACK * narrow[0]
        assert wide[1] < 10 * narrow[1]
