"""The speed of Mario's engine, solver, generator and GAN, each beside a plainer way to do the same.

The levels are generated afresh, from seeds on which nothing was tuned.
"""

import heapq
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import count
from typing import Any
from unittest.mock import patch

import gymnasium
import numpy as np
from numpy.typing import NDArray

from deceiver.core.bench.apart import Work, apart
from deceiver.core.bench.rows import Row, cost, rate
from deceiver.core.errors import JobError
from deceiver.core.mario.design.gan import LevelGan, load_gan
from deceiver.core.mario.design.run import read_corpus
from deceiver.core.mario.env import MarioEnv
from deceiver.core.mario.game import Game
from deceiver.core.mario.generate import generate
from deceiver.core.mario.learners.pilot import RANDOM_MOVE_WEIGHTS
from deceiver.core.mario.levels.level import Level
from deceiver.core.mario.levels.tiles import Tiles
from deceiver.core.mario.request import Request
from deceiver.core.mario.solver import solve
from deceiver.core.mario.state import ACTION_NAMES, STATE, Status
from deceiver.core.stopwatch import seconds
from deceiver.generators import level_gan

FIRST_SEED, LEVELS = 7_000_000, 8
_TICKS, _PLAIN_TICKS = 50_000, 500
_GAN_STEPS = 4  # which hold one gradient penalty
_REQUESTS = {
    "200 columns": (Request(), LEVELS),
    "2,000 columns": (Request(width=2000), 1),
    "exact counts": (Request(gaps=12, enemies=30, coins=20, pipes=3), 2),
}


def measure() -> Iterator[Row]:
    levels = fresh_levels()
    yield from _engine(levels)
    yield from _solver(levels)
    yield from _generator()
    yield from _gan_training()


def fresh_levels() -> list[Level]:
    return _generate(Request(), LEVELS, load_gan())


def _random_moves(*shape: int) -> NDArray[np.int64]:
    """The paper's random player. It dies often, so the figures include a fair share of resets."""
    shares = np.divide(RANDOM_MOVE_WEIGHTS, sum(RANDOM_MOVE_WEIGHTS))
    return np.random.default_rng(0).choice(len(shares), shape, p=shares)


def _engine(levels: list[Level]) -> Iterator[Row]:
    uncompiled = partial(_play_alone, levels, _PLAIN_TICKS, compiled=False)
    with patch.dict(os.environ, NUMBA_DISABLE_JIT="1"), apart(uncompiled) as plain:
        ours, theirs = seconds(_play_alone(levels, _TICKS, compiled=True), *plain)
    yield rate(
        "Mario, 1 game", _TICKS / ours, "ticks/s", _PLAIN_TICKS / theirs, "the same code, not compiled"
    )
    for games in (8, 256):
        moves = _random_moves(500, games)
        vectors = [
            gymnasium.make_vec("DeceiverMario-v0", games, mode, levels=levels)
            for mode in ("vector_entry_point", "sync")
        ]
        ours, theirs = seconds(*(partial(_play_together, envs, moves) for envs in vectors))
        yield rate(
            f"Mario, {games} games", moves.size / ours, "ticks/s", moves.size / theirs, "SyncVectorEnv"
        )


def _play_alone(levels: list[Level], ticks: int, *, compiled: bool) -> Work:
    env, moves = MarioEnv(levels), _random_moves(ticks).tolist()
    if not compiled:  # Python reads fields as attributes only on an `np.record`
        env.episodes.states = env.episodes.states.view(np.dtype((np.record, STATE)))

    def play() -> None:
        env.reset(seed=0)
        for move in moves:
            if any(env.step(move)[2:4]):
                env.reset()

    return play


def _play_together(envs: gymnasium.vector.VectorEnv[Any, Any, Any], moves: NDArray[np.int64]) -> None:
    envs.reset(seed=0)
    for row in moves:
        envs.step(row)


def _solver(levels: list[Level]) -> Iterator[Row]:
    for group in (levels, _generate(*_REQUESTS["2,000 columns"], load_gan())):
        times = seconds(*(partial(_each, search, group) for search in (solve, _plain_search)))
        ours, theirs = (1000 * taken / len(group) for taken in times)
        name = f"solve {group[0].columns:,} columns"
        yield cost(name, ours, "ms", theirs, "best-first search in Python, on our engine")


def _each(work: Callable[[Level], object], levels: Sequence[Level]) -> None:
    for level in levels:
        work(level)


def _plain_search(level: Level) -> None:
    """The furthest state first, with actions held and states told apart about as the solver does."""
    order, seen = count(), set()
    heap = [(0.0, 0, Game(level))]
    while heap:
        parent = heapq.heappop(heap)[2]
        for action in range(len(ACTION_NAMES)):
            (child := parent.copy()).act([action] * 3)
            if child.status == Status.FINISHED:
                return
            x, y, vx, vy, may_jump = (
                child.states[name].item() for name in ("x", "y", "vx", "vy", "may_jump")
            )
            if not child.over and (key := (x // 8, y // 8, vx // 3, vy // 6, may_jump)) not in seen:
                seen.add(key)
                heapq.heappush(heap, (-x - 4 * vx, next(order), child))
    raise JobError(f"The plain search found no way through {level.name}.")


class _OneAtATime(LevelGan):
    def windows(self, latents: NDArray[Any]) -> Tiles:
        return np.concatenate([LevelGan.windows(self, latent[None]) for latent in latents])


def _generate(request: Request, levels: int, gan: LevelGan) -> list[Level]:
    return [generate(FIRST_SEED + number, request, gan).level for number in range(levels)]


def _generator() -> Iterator[Row]:
    gan = load_gan()
    for name, (request, levels) in _REQUESTS.items():
        gans = gan, _OneAtATime(gan.weights, gan.alphabet, gan.rows)
        times = seconds(*(partial(_generate, request, levels, each) for each in gans), rounds=2)
        ours, theirs = (1000 * taken / levels for taken in times)
        yield cost(f"generate {name}", ours, "ms", theirs, "candidates decoded one at a time")


def _gan_training() -> Iterator[Row]:
    """After the warm-up, with all three losses."""
    from torch.nn.functional import conv1d

    from deceiver.core.compute import set_up_compute
    from deceiver.generators import level_gan_training

    def torch_layer(weights: Mapping[str, Any], layer: str, x: Any) -> Any:
        return conv1d(x.mT, weights[f"{layer}.weight"].permute(2, 1, 0), weights[f"{layer}.bias"]).mT

    def train(steps: Iterator[object], layer: Callable[..., Any]) -> None:
        with patch.object(level_gan, "convolve", layer), patch.object(level_gan_training, "convolve", layer):
            for _ in range(_GAN_STEPS):
                next(steps)

    set_up_compute("cpu", "float32", 1)
    for batch in (32, 128):
        settings = level_gan.GanSettings(batch_size=batch, warmup_share=0)
        steps = level_gan_training.GanTraining(read_corpus(None), settings, seed=0).run()
        times = seconds(*(partial(train, steps, layer) for layer in (level_gan.convolve, torch_layer)))
        ours, theirs = (_GAN_STEPS / taken for taken in times)
        yield rate(f"train the GAN, batch {batch}", ours, "updates/s", theirs, "with torch's conv1d layers")
