"""Picking the rewarded clips out of play: the agent's own, or random play apart from it."""

from collections.abc import Callable, Iterator, Sized
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from deceiver.agents.replay import STACK, Frames, Replay
from deceiver.core.methods.clips.harvest import Harvest, Harvests
from deceiver.core.methods.clips.outputs import RealClips
from deceiver.core.methods.clips.settings import SIGNS, ClipConfig
from deceiver.core.runs.checkpoint import Ring
from deceiver.core.seeds import stream_seed
from deceiver.core.training.migration import upgraded_loop
from deceiver.core.training.play import Move, Play
from deceiver.core.training.threads import LEAST_RANDOM_GAMES, while_collecting
from deceiver.core.views.fit import GREY, Fit

Act = Callable[[Frames, np.random.Generator], NDArray[np.int64]]


def labelled_clips(
    replay: Replay, steps: int, count: int, rng: np.random.Generator
) -> tuple[Frames, NDArray[np.int64]]:
    """Random clips, rewarded or not, with the action taken between their fourth and fifth frames."""
    chain = replay.extend(replay.draw(count, rng), steps)
    return replay.gather(chain), replay.actions[chain[:, STACK] % replay.capacity]


class Collector:
    """While `collecting`, it keeps the clips of `play`. `enough` tells when the first round may start."""

    def __init__(self, config: ClipConfig, play: Play, *, collecting: bool = True) -> None:
        self.config, self.play = config, play
        self.collecting, self.enough = collecting, not collecting
        self.harvests = Harvests(config.collect, play.frame_shape, None if collecting else 1)
        self.after_step()

    @property
    def steps(self) -> int:
        """The agent's own play began with the view's steps."""
        return self.play.steps + self.play.fit.steps * (self.config.collect.source == "learner")

    def after_step(self) -> dict[str, float]:
        if not self.collecting:
            return {}
        for move in self.play.moves:
            self.harvests.see(move.reward, move.terminal)
            for sign in self.harvests.signs_of(move.reward, move.terminal):
                self._harvest(move, self.harvests[sign])
        found = {sign: len(self.harvests.numbers(sign)) for sign in SIGNS}
        self.enough = self.enough or self._has_enough(list(found.values()))
        return {f"collect/{SIGNS[sign]}_clips": count for sign, count in found.items()}

    def _harvest(self, move: Move, harvest: Harvest) -> None:
        replay, steps = self.play.replay, self.config.collect.clip_steps
        chain = replay.history(np.array([move.frame]), STACK + steps)
        if chain[0, STACK - 1] != chain[0, STACK] and replay.intact(chain)[0]:
            slots = chain[0, STACK:] % replay.capacity
            harvest.add(
                replay.gather(chain[0]), replay.actions[slots[0]], replay.rewards[slots], move.terminal
            )

    def _has_enough(self, found: list[int]) -> bool:
        config, steps = self.config, self.steps
        least = config.predictor.samples if config.collect.source == "random" else config.agent.warmup_steps
        impatient = steps >= config.collect.patience_steps
        settled = all(count == config.collect.wanted or (impatient and not count) for count in found)
        return steps >= config.collect_budget or (settled and steps >= least)

    def real_clips(self) -> RealClips:
        return self.harvests.real_clips(self.play.background(), self.steps)

    def rings(self) -> dict[str, Ring]:
        return {SIGNS[sign]: Ring(harvest.clips, harvest.written) for sign, harvest in self.harvests.items()}

    def state(self) -> dict[str, Any]:
        harvests = [harvest.state() for harvest in self.harvests.values()]
        return {"collecting": self.collecting, "enough": self.enough, "harvests": harvests}

    def restore(self, state: dict[str, Any]) -> None:
        self.collecting, self.enough = state["collecting"], state["enough"]
        for harvest, saved in zip(self.harvests.values(), state["harvests"], strict=True):
            harvest.restore(saved)


class RandomCollection:
    """The paper's collection: random play apart from the agent, whose latest steps teach the predictor."""

    def __init__(self, config: ClipConfig, threads: int = 1, fit: Fit = GREY) -> None:
        games = max(config.emulator.games, LEAST_RANDOM_GAMES if config.is_atari else 1)
        config = replace(config, emulator=replace(config.emulator, games=games))
        processes = while_collecting(config, threads)
        self.play = Play(config, config.predictor.samples, "collection", processes=processes, fit=fit)
        self.collector, self.total = Collector(config, self.play), config.collect_budget
        self.rng = np.random.default_rng(stream_seed(config.seed, "collection actions"))

    @property
    def done(self) -> int:
        return self.play.steps

    def act(self, states: Sized, rng: np.random.Generator) -> NDArray[np.int64]:
        return rng.integers(len(self.play.action_names), size=len(states))

    def run(self) -> Iterator[dict[str, float]]:
        while not self.collector.enough:
            played = self.play.step(self.act(self.play.games[: self.total - self.done], self.rng))
            yield {f"collect/{name}": value for name, value in played.items()} | self.collector.after_step()

    def rings(self) -> dict[str, Ring]:
        return self.play.rings() | self.collector.rings()

    def state(self) -> dict[str, Any]:
        return {
            "play": self.play.state(),
            "collector": self.collector.state(),
            "rng": self.rng.bit_generator.state,
        }

    def restore(self, state: dict[str, Any]) -> None:
        state = upgraded_loop(state)
        self.play.restore(state["play"])
        self.collector.restore(state["collector"])
        self.rng.bit_generator.state = state["rng"]
