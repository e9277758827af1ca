"""Measure the predictor on fresh play, and have the game check its labels."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from deceiver.agents.replay import Frames
from deceiver.agents.sprites.layout import ACTION_AT, is_sprites
from deceiver.core.games.game import Step
from deceiver.core.methods.clips.collection import Act
from deceiver.core.methods.clips.outputs import HeldOut
from deceiver.core.methods.clips.settings import ClipConfig
from deceiver.core.training.episode import LocalEpisode
from deceiver.core.training.migration import upgraded_game
from deceiver.core.views.fit import GREY, Fit
from deceiver.core.views.opening import open_viewed
from deceiver.core.views.view import ViewedGame

_CHUNK = 200
_PROBES_PER_HELD_OUT_STEP, _MOST_PROBES, _STEPS_BETWEEN_PROBES = 1 / 40, 50, 8


class Recorded(NamedTuple):
    before: dict[str, Any]  # the game's state, if it rewinds
    state: Frames
    action: int
    step: Step


def equivalent(checker: ViewedGame, moves: Sequence[Recorded], action: int) -> bool:
    return action == moves[0].action or (checker.game.rewinds and repeats(checker, moves, action))


def _seen(frame: Frames) -> Frames:
    """Without the action that a frame of sprites records."""
    return np.delete(frame, ACTION_AT) if is_sprites(frame) else frame


def repeats(checker: ViewedGame, moves: Sequence[Recorded], action: int) -> bool:
    """Whether `action`, in place of the first move's, leaves every frame and reward of `moves` as it was."""
    checker.restore(moves[0].before)
    for index, move in enumerate(moves):
        step = checker.step(move.action if index else action)
        if step[1:] != move.step[1:] or not np.array_equal(_seen(step.frame), _seen(move.step.frame)):
            return False
    return True


def windows(episode: LocalEpisode, act: Act, count: int, steps: int) -> list[list[Recorded]]:
    """Play, and return the `steps` moves from each of `count` states, or as many as its episode has left."""
    moves, emulator = [], episode.viewed
    for _ in range(count + steps - 1):
        action = int(act(episode.stack[None], episode.rng)[0])
        moves.append(
            Recorded(
                emulator.state() if emulator.game.rewinds else {}, episode.stack, action, episode.step(action)
            )
        )
        if any(moves[-1].step[2:]):
            episode.begin(int(episode.rng.integers(2**62)))
    ends = np.array([index + 1 for index, move in enumerate(moves) if any(move.step[2:])] + [len(moves)])
    return [moves[start : min(start + steps, ends[ends > start][0])] for start in range(count)]


def likeness(config: ClipConfig, seed: int) -> tuple[NDArray[np.float32], int]:
    """(action, action): how often two have the same effect in random play. And the steps that took."""
    episode = LocalEpisode(open_viewed(config.setup), seed)
    emulator, actions = episode.viewed, len(episode.game.action_names)
    probes = min(_MOST_PROBES, int(config.held_out_steps * _PROBES_PER_HELD_OUT_STEP))
    if not (config.predictor.pooled and emulator.game.rewinds and probes):
        return np.eye(actions, dtype=np.float32), 0
    alike = np.zeros((actions, actions), np.float32)
    for _ in range(probes):
        windows(episode, lambda _, rng: rng.integers(actions, size=1), _STEPS_BETWEEN_PROBES, 1)
        before, outcomes = emulator.state(), []
        for action in range(actions):
            # A second, idle step shows what the first only began, such as a punch.
            steps = emulator.step(action), emulator.step(0)
            outcomes.append(
                [(step.frame.tobytes(), step.reward) for step in steps][: config.collect.clip_steps]
            )
            emulator.restore(before)
        alike += [[first == second for second in outcomes] for first in outcomes]
    return alike / np.float32(probes), probes * (_STEPS_BETWEEN_PROBES + 2 * actions)


class HeldOutPlay:
    """`act` is the policy that played for the predictor, and `marks_event` how it chose its clips.

    It acts within `apart`, from one point at which play can be saved to the next.
    """

    def __init__(
        self,
        config: ClipConfig,
        label: Callable[[Frames], NDArray[np.float32]],
        act: Act,
        seed: int,
        marks_event: Callable[[float, bool], bool],
        fit: Fit = GREY,
        apart: Callable[[], AbstractContextManager[None]] = nullcontext,
    ) -> None:
        self.label, self.act, self.marks_event, self.apart = label, act, marks_event, apart
        self.done, self.total, self.steps = 0, config.held_out_steps, config.collect.clip_steps
        self.episode, self.checker = (
            LocalEpisode(open_viewed(config.setup, fit), seed),
            open_viewed(config.setup, fit),
        )
        by_action = self.total, len(self.checker.game.action_names)
        self.result = HeldOut(
            probabilities=np.zeros(by_action, np.float32),
            actions=np.zeros(self.total, np.int64),
            confirmed=np.zeros(self.total, np.bool_),
            rewarded=np.zeros(self.total, np.bool_),
            equivalent=np.zeros(by_action, np.bool_),
            played=np.ones(self.total, np.int64),
        )

    def _clip(self, moves: list[Recorded]) -> Frames:
        frames = [moves[min(index, len(moves) - 1)].step.frame for index in range(self.steps)]
        return np.concatenate([moves[0].state, np.stack(frames)])

    def _ends_rewarded(self, moves: list[Recorded]) -> bool:
        _, reward, terminal, _ = moves[-1].step
        reward = float(np.sign(reward)) if self.checker.game.clips_rewards else reward
        return len(moves) == self.steps and self.marks_event(reward, terminal)

    def run(self) -> Iterator[dict[str, float]]:
        result, actions = self.result, range(len(self.checker.game.action_names))
        while self.done < self.total:
            rows = range(self.done, min(self.total, self.done + _CHUNK))
            with self.apart():
                played = windows(self.episode, self.act, len(rows), self.steps)
            result.played[rows[-1]] = self.steps
            result.probabilities[rows] = self.label(np.stack([self._clip(moves) for moves in played]))
            for row, moves in zip(rows, played, strict=True):
                result.actions[row], result.rewarded[row] = moves[0].action, self._ends_rewarded(moves)
                result.confirmed[row] = equivalent(
                    self.checker, moves, int(result.probabilities[row].argmax())
                )
                if result.rewarded[row]:
                    result.equivalent[row] = [equivalent(self.checker, moves, action) for action in actions]
            self.done = rows.stop
            yield {}

    def state(self) -> dict[str, Any]:
        return {
            "done": self.done,
            "result": self.result._asdict(),
            "emulator": self.episode.viewed.state(),
            "stack": self.episode.stack,
            "rng": self.episode.rng.bit_generator.state,
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.done, self.result = state["done"], HeldOut(**state["result"])
        self.episode.stack, self.episode.rng.bit_generator.state = state["stack"], state["rng"]
        if not self.episode.viewed.restore(upgraded_game(state["emulator"])):
            self.episode.begin(int(self.episode.rng.integers(2**62)))
