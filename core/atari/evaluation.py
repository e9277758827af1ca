"""Whole games, played on emulators and seeds that training never uses."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from statistics import fmean
from typing import NamedTuple

import numpy as np

from deceiver.agents.dqn import Policy
from deceiver.core.atari.banks import Bank, open_banks
from deceiver.core.atari.config import AtariConfig
from deceiver.core.atari.game import Sight, evaluation_seed
from deceiver.core.atari.models import load_policy
from deceiver.core.atari.outputs import Outputs
from deceiver.core.atari.processes import while_evaluating
from deceiver.core.compute import set_up_compute, using_threads
from deceiver.core.runs.folder import RunFolder
from deceiver.core.settings import Layer, flatten, refuse_changes, resolve

_GAMES_A_BANK = 8


class Episode(NamedTuple):
    score: float
    score_clipped: float
    steps: int
    truncated: bool  # by `emulator.max_episode_steps`, and not by a limit of the game's own


def play_episodes(
    policy: Policy, config: AtariConfig, threads: int, on_step: Callable[[int], None] = lambda finished: None
) -> list[Episode]:
    """`config.eval.episodes` games, each to its end. A seed always gets the same ones.

    While the network chooses for one bank of games, the others play.
    """
    total, episodes = config.eval.episodes, dict[int, Episode]()
    processes = while_evaluating(config, threads)
    # Whole waves of games, so that the last few are not left to play on their own.
    waves = max(1, round(total / (_GAMES_A_BANK * max(2, processes))))
    banks = open_banks(config, -(-total // waves), processes)
    waiting = iter(range(total))
    turns = deque(_turns(bank, policy, waiting, episodes) for bank in banks)
    with using_threads(threads - processes), ExitStack() as stack:
        for bank in banks:
            stack.callback(bank.close)
        while turns:
            if next(turn := turns.popleft(), False):
                turns.append(turn)
            on_step(len(episodes))
    return [episodes[number] for number in range(total)]


def _turns(
    bank: Bank, policy: Policy, waiting: Iterator[int], episodes: dict[int, Episode]
) -> Iterator[bool]:
    """Play waiting games into `episodes`, and give way whenever the bank is at work."""
    config, playing = bank.config, dict[int, tuple[int, Sight]]()
    while True:
        idle = (place for place in bank.numbers if place not in playing)
        if starting := dict(zip(idle, waiting, strict=False)):
            seeds = {place: evaluation_seed(config.seed, n) for place, n in starting.items()}
            bank.send("reset", {place: (seed,) for place, seed in seeds.items()})
            yield True
            for place, frame in bank.receive().items():
                playing[place] = starting[place], Sight(frame, seeds[place], policy.actions)
        if not playing:
            return
        greedy = policy.values(np.stack([sight.stack for _, sight in playing.values()])).argmax(axis=1)
        chosen = zip(playing.items(), greedy.tolist(), strict=True)
        bank.send(
            "tallied_step",
            {place: (sight.explored(action, config.eval.epsilon),) for (place, (_, sight)), action in chosen},
        )
        yield True
        for place, (step, tally) in bank.receive().items():
            playing[place][1].see(step)
            if step.terminated or step.truncated:
                cut = step.truncated and tally.steps >= config.emulator.max_episode_steps
                episodes[playing.pop(place)[0]] = Episode(tally.score, tally.score_clipped, tally.steps, cut)


def mean_scores(episodes: list[Episode]) -> dict[str, float]:
    return {
        "score": fmean(episode.score for episode in episodes),
        "score_clipped": fmean(episode.score_clipped for episode in episodes),
    }


def evaluate_run(
    run: RunFolder,
    settings: Layer | None = None,
    *,
    episodes: int | None = None,
    seed: int | None = None,
    on_step: Callable[[int], None] = lambda finished: None,
) -> list[Episode]:
    """Evaluate a run's latest weights. With no changes, these are the games of its own evaluations."""
    flags = {key: value for key, value in (("eval.episodes", episodes), ("seed", seed)) if value is not None}
    config = run.config(AtariConfig) if Outputs(run).agent_path.exists() else AtariConfig()
    config = resolve(AtariConfig, flatten(config), changes := flags | dict(settings or {}))
    refuse_changes(changes, ("seed", "eval.*", "emulator.*", "device", "threads"), "for an evaluation")
    compute = set_up_compute(config.device, config.precision, config.threads)
    return play_episodes(load_policy(run, compute.device), config, compute.threads, on_step)
