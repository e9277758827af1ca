"""Whole games, played on emulators and seeds that training never uses."""

import hashlib
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from statistics import fmean
from typing import NamedTuple

import numpy as np

from deceiver.agents.learner import Policy
from deceiver.agents.replay import Frames
from deceiver.core.compute import set_up_compute, using_threads
from deceiver.core.games.game import Step
from deceiver.core.games.opening import open_game
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.scores import normalised
from deceiver.core.settings import Layer, flatten, refuse_changes, resolve
from deceiver.core.training.episode import Episode, evaluation_seed
from deceiver.core.training.parallel import Group, open_groups
from deceiver.core.training.settings import TrainingConfig, agent_path, training_config
from deceiver.core.training.threads import in_an_operation, while_evaluating
from deceiver.core.training.weights import load_policy
from deceiver.core.views.fit import GREY, Fit, fit_of

_GAMES_A_GROUP, _RANDOM_GAMES = 8, 10
_ENDING_FRAMES = 100


class Outcome(NamedTuple):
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
    score_normalised: float | None


def findings(episodes: list[Outcome], config: TrainingConfig) -> Findings:
    return Findings(
        score := fmean(episode.score for episode in episodes),
        fmean(episode.score_clipped for episode in episodes),
        config.emulator.sticky_actions,
        len(episodes),
        sum(episode.repeats is None for episode in episodes),
        normalised(config.game, score),
    )


def random_score(config: TrainingConfig, on_step: Callable[[], None]) -> float:
    """The mean of uniformly random play, from the starts of the first evaluation games."""
    game, scores = open_game(config.setup), []
    for number in range(min(config.eval.episodes, _RANDOM_GAMES)):
        game.reset(seed := evaluation_seed(config.seed, number))
        rng = np.random.default_rng([seed, 1])
        while not any(game.step(int(rng.integers(len(game.action_names))))[2:]):
            on_step()
        scores.append(game.score)
    return fmean(scores)


class _Traced(Episode):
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
    config: TrainingConfig,
    threads: int,
    fit: Fit = GREY,
    on_step: Callable[[int], None] = lambda finished: None,
) -> list[Outcome]:
    """`config.eval.episodes` games, each to its end. A seed always gets the same ones.

    While the network chooses for one group of games, the others play.
    """
    total, episodes = config.eval.episodes, dict[int, tuple[Outcome, bytes]]()
    processes = while_evaluating(config, threads)
    # Whole waves of games, so that the last few are not left to play on their own.
    waves = max(1, round(total / (_GAMES_A_GROUP * max(2, processes))))
    groups = open_groups(config, -(-total // waves), processes, fit)
    waiting = iter(range(total))
    turns = deque(_turns(group, policy, waiting, episodes) for group in groups)
    with using_threads(in_an_operation(config, threads - processes)), ExitStack() as stack:
        for group in groups:
            stack.callback(group.close)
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
    group: Group, policy: Policy, waiting: Iterator[int], episodes: dict[int, tuple[Outcome, bytes]]
) -> Iterator[bool]:
    """Play waiting games into `episodes`, and give way whenever the group is at work."""
    config, playing = group.config, dict[int, tuple[int, _Traced]]()
    while True:
        idle = (place for place in group.numbers if place not in playing)
        if starting := dict(zip(idle, waiting, strict=False)):
            seeds = {place: evaluation_seed(config.seed, n) for place, n in starting.items()}
            group.send("reset", {place: (seed,) for place, seed in seeds.items()})
            yield True
            for place, frame in group.receive().items():
                playing[place] = starting[place], _Traced(frame, seeds[place], policy.actions)
        if not playing:
            return
        greedy = policy.values(np.stack([episode.stack for _, episode in playing.values()])).argmax(axis=1)
        chosen = zip(playing.items(), greedy.tolist(), strict=True)
        group.send(
            "tallied_step",
            {
                place: (episode.explored(action, config.eval.epsilon),)
                for (place, (_, episode)), action in chosen
            },
        )
        yield True
        for place, (step, tally) in group.receive().items():
            playing[place][1].see(step)
            if step.terminated or step.truncated:
                number, episode = playing.pop(place)
                episodes[number] = (
                    Outcome(tally.score, tally.score_clipped, tally.steps, step.truncated),
                    episode.course(),
                )


def evaluate_run(
    run: RunFolder,
    settings: Layer | None = None,
    *,
    episodes: int | None = None,
    seed: int | None = None,
    on_step: Callable[[int], None] = lambda finished: None,
) -> tuple[list[Outcome], TrainingConfig]:
    """Evaluate a run's latest weights. With no changes, these are the games of its own evaluations."""
    flags = {key: value for key, value in (("eval.episodes", episodes), ("seed", seed)) if value is not None}
    config = training_config(run) if agent_path(run).exists() else TrainingConfig()
    config = resolve(type(config), flatten(config), changes := flags | dict(settings or {}))
    refuse_changes(changes, ("seed", "eval.*", "emulator.*", "device", "threads"), "for an evaluation")
    compute = set_up_compute(config.device, config.precision, config.threads)
    policy = load_policy(run, compute.device)
    return play_episodes(policy, config, compute.threads, fit_of(run, config.setup), on_step), config
