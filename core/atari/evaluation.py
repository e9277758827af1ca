"""Whole games, played on emulators and seeds that training never uses."""

import hashlib
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from statistics import fmean
from typing import NamedTuple

import numpy as np

from deceiver.agents.dqn import Policy
from deceiver.agents.replay import Frames
from deceiver.core.atari.banks import Bank, open_banks
from deceiver.core.atari.config import AtariConfig
from deceiver.core.atari.game import Sight, evaluation_seed
from deceiver.core.atari.models import load_policy
from deceiver.core.atari.outputs import Outputs
from deceiver.core.atari.processes import in_an_operation, while_evaluating
from deceiver.core.atari.simulator import Step
from deceiver.core.atari.view import GREY, View, view_of
from deceiver.core.compute import set_up_compute, using_threads
from deceiver.core.runs.folder import RunFolder
from deceiver.core.settings import Layer, flatten, refuse_changes, resolve

_GAMES_A_BANK = 8
_ENDING_FRAMES = 100


class Episode(NamedTuple):
    score: float
    score_clipped: float
    steps: int
    truncated: bool  # by a time limit: the game's own, or `emulator.max_episode_steps`
    repeats: int | None = None  # the number, from 0, of an earlier game that went the same way


class Findings(NamedTuple):
    """Of one evaluation. The means are over all its games, since one that recurs is that much likelier."""

    score: float
    score_clipped: float
    sticky_actions: float
    games: int
    distinct_games: int


def findings(episodes: list[Episode], config: AtariConfig) -> Findings:
    return Findings(
        fmean(episode.score for episode in episodes),
        fmean(episode.score_clipped for episode in episodes),
        config.emulator.sticky_actions,
        len(episodes),
        sum(episode.repeats is None for episode in episodes),
    )


class _Traced(Sight):
    """Notes how its game goes, counted back from the end: idle frames at the start only delay a game."""

    def __init__(self, first: Frames, seed: int, actions: int) -> None:
        super().__init__(first, seed, actions)
        self._steps, self._rewards = 0, list[tuple[int, float]]()
        self._ending = deque([zlib.crc32(first.data)], _ENDING_FRAMES)

    def see(self, step: Step) -> Step:
        self._steps += 1
        self._rewards += [(self._steps, step.reward)] if step.reward else []
        self._ending.append(zlib.crc32(step.frame.data))
        return super().see(step)

    def course(self) -> bytes:
        rewards = [(self._steps - step, reward) for step, reward in self._rewards]
        return hashlib.sha256(repr((rewards, self._ending)).encode()).digest()


def play_episodes(
    policy: Policy,
    config: AtariConfig,
    threads: int,
    view: View = GREY,
    on_step: Callable[[int], None] = lambda finished: None,
) -> list[Episode]:
    """`config.eval.episodes` games, each to its end. A seed always gets the same ones.

    While the network chooses for one bank of games, the others play.
    """
    total, episodes = config.eval.episodes, dict[int, tuple[Episode, bytes]]()
    processes = while_evaluating(config, threads)
    # Whole waves of games, so that the last few are not left to play on their own.
    waves = max(1, round(total / (_GAMES_A_BANK * max(2, processes))))
    banks = open_banks(config, -(-total // waves), processes, view)
    waiting = iter(range(total))
    turns = deque(_turns(bank, policy, waiting, episodes) for bank in banks)
    with using_threads(in_an_operation(config, threads - processes)), ExitStack() as stack:
        for bank in banks:
            stack.callback(bank.close)
        while turns:
            if next(turn := turns.popleft(), False):
                turns.append(turn)
            on_step(len(episodes))
    first = {episodes[number][1]: number for number in reversed(range(total))}
    return [
        episode if first[course] == number else episode._replace(repeats=first[course])
        for number, (episode, course) in sorted(episodes.items())
    ]


def _turns(
    bank: Bank, policy: Policy, waiting: Iterator[int], episodes: dict[int, tuple[Episode, bytes]]
) -> Iterator[bool]:
    """Play waiting games into `episodes`, and give way whenever the bank is at work."""
    config, playing = bank.config, dict[int, tuple[int, _Traced]]()
    while True:
        idle = (place for place in bank.numbers if place not in playing)
        if starting := dict(zip(idle, waiting, strict=False)):
            seeds = {place: evaluation_seed(config.seed, n) for place, n in starting.items()}
            bank.send("reset", {place: (seed,) for place, seed in seeds.items()})
            yield True
            for place, frame in bank.receive().items():
                playing[place] = starting[place], _Traced(frame, seeds[place], policy.actions)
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
                number, sight = playing.pop(place)
                episodes[number] = (
                    Episode(tally.score, tally.score_clipped, tally.steps, step.truncated),
                    sight.course(),
                )


def evaluate_run(
    run: RunFolder,
    settings: Layer | None = None,
    *,
    episodes: int | None = None,
    seed: int | None = None,
    on_step: Callable[[int], None] = lambda finished: None,
) -> tuple[list[Episode], AtariConfig]:
    """Evaluate a run's latest weights. With no changes, these are the games of its own evaluations."""
    flags = {key: value for key, value in (("eval.episodes", episodes), ("seed", seed)) if value is not None}
    config = run.config(AtariConfig) if Outputs(run).agent_path.exists() else AtariConfig()
    config = resolve(AtariConfig, flatten(config), changes := flags | dict(settings or {}))
    refuse_changes(changes, ("seed", "eval.*", "emulator.*", "device", "threads"), "for an evaluation")
    compute = set_up_compute(config.device, config.precision, config.threads)
    policy = load_policy(run, compute.device)
    return play_episodes(policy, config, compute.threads, view_of(run, config), on_step), config
