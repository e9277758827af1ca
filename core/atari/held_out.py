"""Measure the predictor on fresh play, and have the emulator check its labels."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deceiver.agents.replay import Frames
from deceiver.core.atari.config import AtariConfig
from deceiver.core.atari.emulator import Emulator, Step
from deceiver.core.atari.evaluation import Game
from deceiver.core.atari.outputs import HeldOut
from deceiver.core.seeds import stream_seed

Act = Callable[[Frames, np.random.Generator], NDArray[np.int64]]
_CHUNK = 50


def equivalent(emulator: Emulator, before: dict[str, Any], action: int, truth: Step) -> bool:
    """Whether `action`, taken from the saved state `before`, has the same outcome as the true action had."""
    emulator.restore(before)
    step = emulator.step(action)
    return step[1:] == truth[1:] and np.array_equal(step.frame, truth.frame)


class HeldOutPlay:
    """`act` is the policy that collected the predictor's training data."""

    def __init__(self, config: AtariConfig, label: Callable[[Frames], NDArray[np.float32]], act: Act) -> None:
        self.label, self.act = label, act
        self.done, self.total = 0, config.predictor.held_out_steps
        self.game = Game(Emulator(config.game, config.emulator), stream_seed(config.seed, "held-out play"))
        self.checker = Emulator(config.game, config.emulator)
        self.result = HeldOut(
            np.zeros((self.total, len(self.checker.action_names)), np.float32),
            np.zeros(self.total, np.int64),
            np.zeros(self.total, np.bool_),
        )

    def run(self) -> Iterator[dict[str, float]]:
        while self.done < self.total:
            rows = range(self.done, min(self.total, self.done + _CHUNK))
            clips, befores, steps = [], [], []
            for row in rows:
                game, state = self.game, self.game.stack
                self.result.actions[row] = action = int(self.act(state[None], game.rng)[0])
                befores.append(game.emulator.state())
                steps.append(game.step(action))
                clips.append(np.concatenate([state, steps[-1].frame[None]]))
                if steps[-1].terminated or steps[-1].truncated:
                    self.game = Game(game.emulator, int(game.rng.integers(2**62)))
            self.result.probabilities[rows] = self.label(np.stack(clips))
            for row, before, step in zip(rows, befores, steps, strict=True):
                label = int(self.result.probabilities[row].argmax())
                right = label == self.result.actions[row]
                self.result.confirmed[row] = right or equivalent(self.checker, before, label, step)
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
        self.game.emulator.restore(state["emulator"])
        self.game.stack, self.game.rng.bit_generator.state = state["stack"], state["rng"]
