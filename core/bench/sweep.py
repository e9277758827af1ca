"""A real sweep of the paper's DQN, a run to a core, beside as many one-thread Stable-Baselines3 processes.

Both are timed whole, from the start of their processes.
"""

import multiprocessing
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import msgspec

from deceiver.core import machine
from deceiver.core.bench.commands import call
from deceiver.core.bench.peer import SETTLED, peer_dqn, peer_name, settled
from deceiver.core.bench.rows import Row, rate
from deceiver.core.methods.config import RunConfig
from deceiver.core.runs.detached import DECEIVER

_GAMES, _STEPS, _MOST_RUNS = ("pong", "riverraid"), 5000, 8
_CHANGES = {"steps": _STEPS, "agent.warmup_steps": 200, "eval.every_steps": 0, "threads": 1}


def _ours(game: str, runs: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "bench.toml")
        file.write_bytes(msgspec.toml.encode(SETTLED | _CHANGES | {"game": game, "seed": list(range(runs))}))
        call(file.parent, [*DECEIVER, "sweep", file.name])


def _learn(config: RunConfig) -> None:
    peer_dqn(config).learn(config.steps)


def _theirs(game: str, runs: int) -> None:
    with ProcessPoolExecutor(runs, multiprocessing.get_context("spawn")) as pool:
        list(pool.map(_learn, [settled(game, _CHANGES)] * runs))


def measure() -> Iterator[Row]:
    peer, runs = peer_name(), min(machine.cores(), _MOST_RUNS)
    for game in _GAMES:
        speeds = []
        for work in (_ours, _theirs):
            start = time.perf_counter()
            work(game, runs)
            speeds.append(runs * _STEPS / (time.perf_counter() - start))
        yield rate(f"sweep of {runs} runs, {game}", speeds[0], "steps/s", speeds[1], f"{runs} of {peer}")
