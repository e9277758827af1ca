"""Time to +15 on Pong as pixels, with our best settings, beside Stable-Baselines3 with the paper's.

Ours is a real run, evaluations included. Theirs would take hours, so its speed is measured and extrapolated.
"""

import tempfile
import time
from collections.abc import Iterator
from functools import partial

from deceiver.agents.learner import epsilon_at
from deceiver.core.bench.apart import apart
from deceiver.core.bench.peer import peer_name, peer_training, settled
from deceiver.core.bench.rows import Row, cost
from deceiver.core.bench.whole_run import run_until
from deceiver.core.compute import set_up_compute
from deceiver.core.methods.config import run_config
from deceiver.core.runs.state import RunState
from deceiver.core.stopwatch import seconds

_SCORE, _SEEDS, _TIMED_STEPS = 15, (10, 11, 12), 500
_BEST = {
    "game": "pong",
    "preset": "full",
    "view": "pixels",
    "method": "none",
    "emulator.sticky_actions": 0,
}  # as the baseline has none
# A lower bound: after so many steps, our own DQN with the paper's settings was far short (docs/results.md).
_PAPER_STEPS = 500_000


def _reached(state: RunState) -> bool:
    return bool((state.results["score"] or 0) >= _SCORE)


def _peer_seconds() -> float:
    """At the mean ε of those steps. Its warm-up and its evaluations count for nothing."""
    agent, compute = run_config({"preset": "paper"}).agent, set_up_compute()
    epsilon = epsilon_at((agent.warmup_steps + _PAPER_STEPS) // 2, agent)
    place = {"device": compute.device.type, "threads": compute.threads}
    with apart(
        partial(peer_training, settled("pong", {"agent.epsilon_final": epsilon} | place), _TIMED_STEPS)
    ) as works:
        return seconds(*works)[0] * (_PAPER_STEPS - agent.warmup_steps) / _TIMED_STEPS


def measure() -> Iterator[Row]:
    against = f"{peer_name()}, extrapolated to {_PAPER_STEPS:,} steps, a lower bound"
    theirs = _peer_seconds()
    for seed in _SEEDS:
        with tempfile.TemporaryDirectory() as folder:
            start = time.perf_counter()
            state = run_until(run_config(_BEST, {"seed": seed}), _reached, folder).state()
            taken = time.perf_counter() - start
        name = f"seed {seed}: {state.results['score']:+.1f} at {state.results['evaluated_at']:,} steps"
        yield cost(
            name, taken, "s", *((theirs, against) if _reached(state) else (None, f"short of {_SCORE:+}"))
        )
