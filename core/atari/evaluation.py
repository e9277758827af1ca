"""Whole games, played on emulators and seeds that training never uses."""

from collections.abc import Callable
from statistics import fmean
from typing import NamedTuple

import numpy as np

from deceiver.agents.dqn import Policy
from deceiver.agents.replay import STACK, Frames
from deceiver.core.atari.config import AtariConfig
from deceiver.core.atari.models import load_policy
from deceiver.core.atari.outputs import Outputs
from deceiver.core.atari.simulator import Simulator, Step, open_game
from deceiver.core.compute import set_up_compute
from deceiver.core.runs.folder import RunFolder
from deceiver.core.seeds import stream_seed
from deceiver.core.settings import Layer, flatten, refuse_changes, resolve

# A greedy agent can wait for ever where a game waits for FIRE. After this many steps without a
# reward, ε is at least the 0.05 that the DQN papers evaluate with.
STALL_STEPS, STALL_EPSILON = 500, 0.05
_GAMES_AT_ONCE = 16


class Episode(NamedTuple):
    score: float
    score_clipped: float
    steps: int
    truncated: bool  # by `emulator.max_episode_steps`, and not by a limit of the game's own


class Game:
    """One game in play, and the stack of frames that an agent sees of it."""

    def __init__(self, emulator: Simulator, seed: int) -> None:
        self.emulator = emulator
        self.begin(seed)

    def begin(self, seed: int) -> None:
        self.stack: Frames = np.repeat(self.emulator.reset(seed)[None], STACK, axis=0)
        self.rng = np.random.default_rng([seed, 1])
        self.unrewarded = 0

    def explored(self, greedy: int, epsilon: float) -> int:
        epsilon = max(epsilon, STALL_EPSILON) if self.unrewarded >= STALL_STEPS else epsilon
        return (
            int(self.rng.integers(len(self.emulator.action_names))) if self.rng.random() < epsilon else greedy
        )

    def step(self, action: int) -> Step:
        step = self.emulator.step(action)
        self.stack = np.concatenate([self.stack[1:], step.frame[None]])
        self.unrewarded = 0 if step.reward else self.unrewarded + 1
        return step


def play_episodes(
    policy: Policy, config: AtariConfig, on_step: Callable[[int], None] = lambda finished: None
) -> list[Episode]:
    """`config.eval.episodes` games, each to its end. A seed always gets the same ones."""
    waiting = list(range(config.eval.episodes))
    idle = [open_game(config) for _ in waiting[:_GAMES_AT_ONCE]]
    games: dict[int, Game] = {}
    episodes: dict[int, Episode] = {}
    while waiting or games:
        while waiting and idle:
            number = waiting.pop(0)
            games[number] = Game(idle.pop(), stream_seed(config.seed, "evaluation", number))
        greedy = policy.values(np.stack([game.stack for game in games.values()])).argmax(axis=1).tolist()
        for (number, game), action in zip(list(games.items()), greedy, strict=True):
            step, emulator = game.step(game.explored(action, config.eval.epsilon)), game.emulator
            if step.terminated or step.truncated:
                cut = step.truncated and emulator.steps >= config.emulator.max_episode_steps
                episodes[number] = Episode(emulator.score, emulator.score_clipped, emulator.steps, cut)
                idle.append(games.pop(number).emulator)
        on_step(len(episodes))
    return [episodes[number] for number in sorted(episodes)]


def mean_scores(episodes: list[Episode]) -> dict[str, float]:
    return {
        "score": fmean(episode.score for episode in episodes),
        "score_clipped": fmean(episode.score_clipped for episode in episodes),
    }


def evaluate_run(
    run: RunFolder, changes: Layer | None = None, on_step: Callable[[int], None] = lambda finished: None
) -> list[Episode]:
    """Evaluate a run's latest weights. With no changes, these are the games of its own evaluations."""
    config = run.config(AtariConfig) if Outputs(run).agent_path.exists() else AtariConfig()
    config = resolve(AtariConfig, flatten(config), changes or {})
    refuse_changes(changes or {}, ("seed", "eval.*", "emulator.*", "device", "threads"), "for an evaluation")
    compute = set_up_compute(config.device, config.precision, config.threads)
    return play_episodes(load_policy(run, compute.device), config, on_step)
