"""The Python API, beside what Stable-Baselines3 and the command line take for the same."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from deceiver.core.api.augmenter import Augmenter
from deceiver.core.bench.commands import call, python
from deceiver.core.bench.own import new_training
from deceiver.core.bench.peer import peer_dqn, peer_name, settled
from deceiver.core.bench.rows import Row, cost
from deceiver.core.methods.clips.collection import labelled_clips
from deceiver.core.methods.experience import Experience
from deceiver.core.runs.detached import DECEIVER
from deceiver.core.stopwatch import seconds

_SCRIPT = "import deceiver; deceiver.run('qbert', preset='smoke', method='none')"


def measure() -> Iterator[Row]:
    peer, config = peer_name(), settled("qbert", {"device": "cpu"})
    from deceiver.core.api.sb3 import SyntheticReplayBuffer

    training, model = new_training(config), peer_dqn(config).learn(config.agent.warmup_steps)
    replay, plain = training.play.replay, model.replay_buffer
    assert plain
    for count in (1, 256):
        states = replay.gather(replay.draw(count, training.rng))
        act = partial(training.learner.act, states, 0.0, training.rng)
        ours, theirs = seconds(act, partial(model.predict, states, deterministic=True))
        yield cost(f"act on {count} states", ours * 1e3, "ms", theirs * 1e3, peer)

    augmenter = Augmenter()  # what its samples show makes no difference to drawing them
    clips, actions = labelled_clips(replay, 1, 1000, training.rng)
    augmenter.samples = Experience(clips, actions, np.ones((1000, 1), np.float32), np.zeros(1000, np.bool_))
    mixing = SyntheticReplayBuffer(
        1000, model.observation_space, model.action_space, "cpu", augmenter=augmenter
    )
    vars(mixing).update(vars(plain))
    for count in (32, 512):
        ours, theirs = seconds(partial(mixing.sample, count), partial(plain.sample, count))
        yield cost(f"mixed batch of {count} for the peer", ours * 1e3, "ms", theirs * 1e3, "its own buffer")

    command = [*DECEIVER, "run", "qbert", "--preset", "smoke", "--method", "none"]
    with tempfile.TemporaryDirectory() as home:
        ours, theirs = seconds(
            *(partial(call, Path(home), line) for line in (python(_SCRIPT), command)), rounds=1
        )
    yield cost("a smoke run from a script", ours, "s", theirs, "the command")
