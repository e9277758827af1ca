"""Peak memory of real runs: on sprites, and of the `paper` agent with both its buffers full."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import psutil
from gymnasium import spaces

from deceiver.core.bench.peer import peer_name
from deceiver.core.bench.rows import Row, cost
from deceiver.core.errors import JobError
from deceiver.core.runs.processes import start_python

# The agent and its buffers are the paper's. The generators are token ones, since those would take weeks.
_CHANGES = (
    *("steps=103000", "agent.warmup_steps=101000", "eval.episodes=1", "eval.every_steps=103000"),
    *("collect.budget_steps=150000", "synthetic.threshold=0", "device=cpu"),
    *("predictor.network=compact", "predictor.updates=10", "predictor.held_out_steps=50"),
    *("diffusion.network=compact", "diffusion.width=8", "diffusion.updates=10"),
    *("diffusion.sampler=few-step", "diffusion.sampling_steps=1"),
)


def _peer_replay_bytes() -> int:
    from stable_baselines3.common.buffers import ReplayBuffer

    replay = ReplayBuffer(100_000, spaces.Box(0, 255, (4, 84, 84), np.uint8), spaces.Discrete(18), "cpu")
    return sum(array.nbytes for array in vars(replay).values() if isinstance(array, np.ndarray))


def _peak_bytes(process: "subprocess.Popen[bytes]") -> int:
    """The most memory that `process` held, once it has ended."""
    peak = 0
    if sys.platform == "win32":
        with suppress(psutil.NoSuchProcess):
            while process.poll() is None:
                peak = psutil.Process(process.pid).memory_info().peak_wset
                time.sleep(0.1)
        status = process.wait()
    else:
        _, status, usage = os.wait4(process.pid, 0)
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    if status:
        raise JobError("The benchmark's run failed, as it says above.")
    return peak


def _peak_of_run(*arguments: str) -> int:
    command = ["-m", "deceiver", "run", *arguments]
    with (
        tempfile.TemporaryDirectory() as runs,
        start_python(command, {"DECEIVER_RUNS": runs}, stdout=subprocess.DEVNULL) as process,
    ):
        try:
            return _peak_bytes(process)
        finally:
            process.kill()


def measure() -> Iterator[Row]:
    peer = peer_name()
    peak = _peak_of_run("riverraid", "--method=none", "--set=threads=1", "--set=device=cpu")
    yield cost("100,000 steps on sprites", peak / 1e9, "GB")
    peak = _peak_of_run("boxing", "--preset", "paper", *(f"--set={change}" for change in _CHANGES))
    yield cost(
        "paper agent, both buffers full",
        peak / 1e9,
        "GB",
        _peer_replay_bytes() / 1e9,
        f"the replay of {peer}",
    )
