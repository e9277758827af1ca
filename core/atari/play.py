"""Games played side by side into a replay, and the rewarded clips picked out on the way."""

import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deceiver.agents.replay import Frames, Replay
from deceiver.core.atari.config import CLIP_FRAMES, FRAME_SHAPE, SIGNS, AtariConfig
from deceiver.core.atari.emulator import Emulator
from deceiver.core.atari.outputs import RealClips
from deceiver.core.runs.checkpoint import Ring
from deceiver.core.seeds import stream_seed


class Harvest:
    """The distinct five-frame clips that end in a reward of one sign, up to a fixed number."""

    def __init__(self, wanted: int) -> None:
        self.clips = np.zeros((wanted, CLIP_FRAMES, *FRAME_SHAPE), np.uint8)
        self.actions: list[int] = []
        self.terminal: list[bool] = []
        self._digests: set[bytes] = set()

    def __len__(self) -> int:
        return len(self.actions)

    @property
    def full(self) -> bool:
        return len(self) == len(self.clips)

    def _is_new(self, clip: Frames) -> bool:
        known = len(self._digests)
        self._digests.add(hashlib.sha256(clip.data).digest())
        return len(self._digests) > known

    def add(self, clip: Frames, action: int, terminal: bool) -> None:
        if not self.full and self._is_new(clip):
            self.clips[len(self)] = clip
            self.actions.append(action)
            self.terminal.append(terminal)

    def restore(self, actions: list[int], terminal: list[bool]) -> None:
        self.actions, self.terminal = actions, terminal
        for clip in self.clips[: len(self)]:
            self._is_new(clip)


class Play:
    """While `collecting`, rewarded clips are kept too. That ends with enough, or with the budget."""

    def __init__(self, config: AtariConfig, capacity: int, purpose: str, *, collecting: bool) -> None:
        self.config = config
        self.collecting = collecting
        self.steps = 0
        self.replay = Replay(capacity, FRAME_SHAPE)
        self.emulators = [Emulator(config.game, config.emulator) for _ in range(config.emulator.games)]
        self.action_names = self.emulators[0].action_names
        self.harvests = {sign: Harvest(config.collect.wanted if collecting else 0) for sign in SIGNS}
        first = (game.reset(stream_seed(config.seed, purpose, i)) for i, game in enumerate(self.emulators))
        self._newest = np.array([self.replay.begin(frame) for frame in first])

    def states(self) -> Frames:
        return self.replay.gather(self.replay.history(self._newest))

    def step(self, actions: NDArray[np.int64]) -> dict[str, float]:
        """Step one game for each action, and return metrics of the games that ended and of collection."""
        ended = []
        for index, action in enumerate(actions.tolist()):
            game = self.emulators[index]
            frame, reward, terminated, truncated = game.step(action)
            sign = (reward > 0) - (reward < 0)
            self._newest[index] = self.replay.add(
                self._newest[index], action, sign, frame, terminal=terminated
            )
            if sign and self.collecting:
                clip = self.replay.gather(self.replay.history(self._newest[index : index + 1], CLIP_FRAMES))[
                    0
                ]
                self.harvests[sign].add(clip, action, terminated)
            if terminated or truncated:
                ended.append((game.score, game.score_clipped, game.steps))
                self._newest[index] = self.replay.begin(game.reset())
        self.steps += len(actions)
        names = ("score", "score_clipped", "episode_steps")
        metrics = dict(zip(names, np.mean(ended, axis=0).tolist(), strict=True)) if ended else {}
        if self.collecting:
            metrics |= {f"{SIGNS[sign]}_clips": len(harvest) for sign, harvest in self.harvests.items()}
            self.collecting = not self._has_enough()
        return metrics

    def _has_enough(self) -> bool:
        config = self.config
        least = config.predictor.samples if config.collect.source == "random" else config.agent.warmup_steps
        impatient = self.steps >= config.collect.patience_steps
        settled = all(harvest.full or (impatient and not harvest) for harvest in self.harvests.values())
        return self.steps >= config.collect_budget or (settled and self.steps >= least)

    def background(self) -> Frames:
        """The median of each pixel over up to 512 frames from across the replay."""
        ids = np.unique(np.linspace(self.replay.oldest, self.replay.written - 1, 512).astype(np.int64))
        return np.asarray(np.median(self.replay.gather(ids), axis=0), np.uint8)

    def labelled_clips(self, count: int, rng: np.random.Generator) -> tuple[Frames, NDArray[np.int64]]:
        """Random clips, rewarded or not, with the action taken between their last two frames."""
        chain = self.replay.extend(self.replay.draw(count, rng), 1)
        return self.replay.gather(chain), self.replay.actions[chain[:, -1] % self.replay.capacity]

    def real_clips(self) -> RealClips:
        collect, harvests = self.config.collect, self.harvests.values()
        rng = np.random.default_rng(stream_seed(self.config.seed, "held-out clips"))
        held_out = [rng.permutation(len(h)) < len(h) * collect.held_out // collect.wanted for h in harvests]
        return RealClips(
            clips=np.concatenate([harvest.clips[: len(harvest)] for harvest in harvests]),
            signs=np.repeat(list(self.harvests), [len(harvest) for harvest in harvests]),
            actions=np.array([action for harvest in harvests for action in harvest.actions], np.int64),
            terminal=np.array([ends for harvest in harvests for ends in harvest.terminal], np.bool_),
            held_out=np.concatenate(held_out),
            background=self.background(),
            steps=self.steps,
        )

    def rings(self) -> dict[str, Ring]:
        clips = {SIGNS[sign]: Ring(harvest.clips, len(harvest)) for sign, harvest in self.harvests.items()}
        return {"frames": Ring(self.replay.frames, self.replay.written)} | clips

    def state(self) -> dict[str, Any]:
        return {
            "steps": self.steps,
            "collecting": self.collecting,
            "newest": self._newest,
            "replay": self.replay.state(),
            "emulators": [game.state() for game in self.emulators],
            "harvests": [[harvest.actions, harvest.terminal] for harvest in self.harvests.values()],
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.steps, self.collecting, self._newest = state["steps"], state["collecting"], state["newest"]
        self.replay.restore(state["replay"])
        for game, saved in zip(self.emulators, state["emulators"], strict=True):
            game.restore(saved)
        for harvest, saved in zip(self.harvests.values(), state["harvests"], strict=True):
            harvest.restore(*saved)


class RandomCollection:
    """The paper's collection: random play apart from the agent, whose latest steps teach the predictor."""

    def __init__(self, config: AtariConfig) -> None:
        self.play = Play(config, config.predictor.samples, "collection", collecting=True)
        self.total = config.collect_budget
        self.rng = np.random.default_rng(stream_seed(config.seed, "collection actions"))

    @property
    def done(self) -> int:
        return self.play.steps

    def act(self, states: Frames, rng: np.random.Generator) -> NDArray[np.int64]:
        return rng.integers(len(self.play.action_names), size=len(states))

    def run(self) -> Iterator[dict[str, float]]:
        while self.play.collecting:
            metrics = self.play.step(self.act(self.play.states()[: self.total - self.done], self.rng))
            yield {f"collect/{name}": value for name, value in metrics.items()}

    def rings(self) -> dict[str, Ring]:
        return self.play.rings()

    def state(self) -> dict[str, Any]:
        return {"play": self.play.state(), "rng": self.rng.bit_generator.state}

    def restore(self, state: dict[str, Any]) -> None:
        self.play.restore(state["play"])
        self.rng.bit_generator.state = state["rng"]
