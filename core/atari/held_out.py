"""Measure the predictor on fresh play, and have the game check its labels."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from deceiver.agents.replay import Frames
from deceiver.core.atari.config import AtariConfig
from deceiver.core.atari.game import Game
from deceiver.core.atari.outputs import HeldOut
from deceiver.core.atari.simulator import Simulator, Step, open_game
from deceiver.core.atari.view import GREY, View

Act = Callable[[Frames, np.random.Generator], NDArray[np.int64]]
_CHUNK = 200
_PROBES_PER_HELD_OUT_STEP, _MOST_PROBES, _STEPS_BETWEEN_PROBES = 1 / 40, 50, 8


class Move(NamedTuple):
    before: dict[str, Any]  # the game's state, if it rewinds
    state: Frames
    action: int
    step: Step


def equivalent(checker: Simulator, moves: Sequence[Move], action: int) -> bool:
    return action == moves[0].action or (checker.rewinds and repeats(checker, moves, action))


def repeats(checker: Simulator, moves: Sequence[Move], action: int) -> bool:
    """Whether `action`, in place of the first move's, leaves every frame and reward of `moves` as it was."""
    checker.restore(moves[0].before)
    for index, move in enumerate(moves):
        step = checker.step(move.action if index else action)
        if step[1:] != move.step[1:] or not np.array_equal(step.frame, move.step.frame):
            return False
    return True


def windows(game: Game, act: Act, count: int, steps: int) -> list[list[Move]]:
    """Play, and return the `steps` moves from each of `count` states, or as many as its episode has left."""
    moves, emulator = [], game.emulator
    for _ in range(count + steps - 1):
        action = int(act(game.stack[None], game.rng)[0])
        moves.append(
            Move(emulator.state() if emulator.rewinds else {}, game.stack, action, game.step(action))
        )
        if any(moves[-1].step[2:]):
            game.begin(int(game.rng.integers(2**62)))
    ends = np.array([index + 1 for index, move in enumerate(moves) if any(move.step[2:])] + [len(moves)])
    return [moves[start : min(start + steps, ends[ends > start][0])] for start in range(count)]


def likeness(config: AtariConfig, seed: int) -> tuple[NDArray[np.float32], int]:
    """(action, action): how often two have the same effect in random play. And the steps that took."""
    game = Game(open_game(config), seed)
    emulator, actions = game.emulator, len(game.emulator.action_names)
    probes = min(_MOST_PROBES, int(config.held_out_steps * _PROBES_PER_HELD_OUT_STEP))
    if not (config.predictor.pooled and emulator.rewinds and probes):
        return np.eye(actions, dtype=np.float32), 0
    alike = np.zeros((actions, actions), np.float32)
    for _ in range(probes):
        windows(game, lambda _, rng: rng.integers(actions, size=1), _STEPS_BETWEEN_PROBES, 1)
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
    """`act` is the policy that collected the predictor's training data, and `least` the size, by sign,
    from which its rewards were events.
    """

    def __init__(
        self,
        config: AtariConfig,
        label: Callable[[Frames], NDArray[np.float32]],
        act: Act,
        seed: int,
        least: dict[int, float],
        view: View = GREY,
    ) -> None:
        self.label, self.act, self.least = label, act, least
        self.done, self.total, self.steps = 0, config.held_out_steps, config.collect.clip_steps
        self.game, self.checker = Game(open_game(config, view), seed), open_game(config, view)
        by_action = self.total, len(self.checker.action_names)
        self.result = HeldOut(
            probabilities=np.zeros(by_action, np.float32),
            actions=np.zeros(self.total, np.int64),
            confirmed=np.zeros(self.total, np.bool_),
            rewarded=np.zeros(self.total, np.bool_),
            equivalent=np.zeros(by_action, np.bool_),
            played=np.ones(self.total, np.int64),
        )

    def _clip(self, moves: list[Move]) -> Frames:
        frames = [moves[min(index, len(moves) - 1)].step.frame for index in range(self.steps)]
        return np.concatenate([moves[0].state, np.stack(frames)])

    def _ends_rewarded(self, moves: list[Move]) -> bool:
        reward = moves[-1].step.reward
        size = 1.0 if self.checker.clips_rewards else abs(reward)
        return len(moves) == self.steps and reward != 0 and size >= self.least[1 if reward > 0 else -1]

    def run(self) -> Iterator[dict[str, float]]:
        result, actions = self.result, range(len(self.checker.action_names))
        while self.done < self.total:
            rows = range(self.done, min(self.total, self.done + _CHUNK))
            played = windows(self.game, self.act, len(rows), self.steps)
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
            "emulator": self.game.emulator.state(),
            "stack": self.game.stack,
            "rng": self.game.rng.bit_generator.state,
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.done, self.result = state["done"], HeldOut(**state["result"])
        self.game.stack, self.game.rng.bit_generator.state = state["stack"], state["rng"]
        if not self.game.emulator.restore(state["emulator"]):
            self.game.begin(int(self.game.rng.integers(2**62)))
