"""The paper's DQN beside Stable-Baselines3's."""

from collections.abc import Iterator
from functools import partial

from deceiver.core.bench.apart import apart
from deceiver.core.bench.own import own_training
from deceiver.core.bench.peer import peer_name, peer_training, settled
from deceiver.core.bench.rows import Row, rate
from deceiver.core.compute import set_up_compute
from deceiver.core.stopwatch import seconds

_GAMES = ("pong", "riverraid", "qbert")  # still, scrolling, and one that nothing was tuned on
_STEPS, _ROUNDS = 400, 5


def measure() -> Iterator[Row]:
    peer, compute = peer_name(), set_up_compute()
    for game in _GAMES:
        config = settled(game, {"device": compute.device.type, "threads": compute.threads})
        with apart(partial(own_training, config, _STEPS), partial(peer_training, config, _STEPS)) as works:
            ours, theirs = seconds(*works, rounds=_ROUNDS)
        yield rate(f"paper DQN, {game}", _STEPS / ours, "steps/s", _STEPS / theirs, peer)
