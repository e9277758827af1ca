"""Saving an agent with its replay, and bringing it back, beside Stable-Baselines3."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from deceiver.core.bench.own import new_training
from deceiver.core.bench.peer import peer_dqn, peer_name, settled
from deceiver.core.bench.rows import Row, cost
from deceiver.core.runs.checkpoint import Checkpoint
from deceiver.core.stopwatch import seconds


def _rows(steps: int, folder: Path) -> Iterator[Row]:
    config, peer = settled("qbert", {"agent.replay_size": steps}), peer_name()
    training, model = new_training(config), peer_dqn(config).learn(config.agent.warmup_steps + 4)
    training.update()  # so that the optimiser has its averages
    replay = training.play.replay
    while replay.written < steps:
        replay.begin(replay.frames[replay.written % config.agent.warmup_steps])

    def save() -> None:
        """All of it. A run's later checkpoints write only the new frames."""
        Checkpoint(folder, "agent").save(training.state(), training.rings())

    def peer_save() -> None:
        model.save(folder / "peer")
        model.save_replay_buffer(folder / "replay")

    def resume() -> None:
        training.restore(Checkpoint(folder, "agent").load(training.rings()))

    def peer_resume() -> None:
        model.set_parameters(str(folder / "peer"))
        model.load_replay_buffer(folder / "replay")

    for name, works in (("checkpoint", (save, peer_save)), ("resume", (resume, peer_resume))):
        ours, theirs = seconds(*works)
        yield cost(f"{name}, replay of {steps:,}", ours, "s", theirs, peer)


def measure() -> Iterator[Row]:
    for steps in (2000, 20_000):
        with tempfile.TemporaryDirectory() as folder:
            yield from _rows(steps, Path(folder))
