"""Peak memory of a real run of the `paper` agent, with its replay and its synthetic buffer full."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator

import numpy as np
from gymnasium import spaces

from deceiver.core.bench.peer import peer_name
from deceiver.core.bench.rows import Row, cost
from deceiver.core.errors import JobError
from deceiver.core.runs.detached import DECEIVER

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


def measure() -> Iterator[Row]:
    peer = peer_name()
    command = [*DECEIVER, "run", "boxing", "--preset", "paper"]
    command += [f"--set={change}" for change in _CHANGES]
    with tempfile.TemporaryDirectory() as runs:
        process = subprocess.Popen(
            command, env=os.environ | {"DECEIVER_RUNS": runs}, stdout=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise JobError("The benchmark's run failed, as it says above.")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    yield cost(
        "paper agent, both buffers full",
        peak / 1e9,
        "GB",
        _peer_replay_bytes() / 1e9,
        f"the replay of {peer}",
    )
