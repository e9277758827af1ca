"""Games played side by side into a replay, and the rewarded clips picked out on the way."""

from collections.abc import Callable, Iterator, Sized
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from deceiver.agents.replay import STACK, Frames, Replay
from deceiver.core.atari.banks import Calls, open_banks
from deceiver.core.atari.config import FRAME_SHAPE, SIGNS, AtariConfig
from deceiver.core.atari.harvest import Harvest, median_frame, real_clips
from deceiver.core.atari.outputs import RealClips
from deceiver.core.atari.processes import LEAST_RANDOM_GAMES, while_collecting
from deceiver.core.atari.view import GREY, View
from deceiver.core.runs.checkpoint import Ring
from deceiver.core.seeds import stream_seed


class Play:
    """While `collecting`, rewarded clips are kept too. `enough` tells when the first round may start."""

    def __init__(
        self,
        config: AtariConfig,
        capacity: int,
        purpose: str,
        *,
        collecting: bool,
        processes: int = 0,
        view: View = GREY,
    ) -> None:
        self.config, self.view = config, view
        self.collecting, self.enough = collecting, not collecting
        self.steps = 0
        self.largest_reward = 0.0
        self.restarted = False  # a resume could not bring a game back to where it was
        self.replay = Replay(capacity, FRAME_SHAPE)
        self.games = range(config.emulator.games)
        self.processes, self._banks = processes, open_banks(config, len(self.games), processes, view)
        wanted = config.collect.wanted if collecting else 1
        self.harvests = {sign: Harvest(wanted, config.collect.clip_steps) for sign in SIGNS}
        first = self._call("reset", {game: (stream_seed(config.seed, purpose, game),) for game in self.games})
        self._newest = np.array([self.replay.begin(frame) for frame in first])
        self.action_names, self.clips_rewards, self.time_limit = self._call("traits", {0: ()})[0]

    def close(self) -> None:
        """End the games. What they have played stays."""
        for bank in self._banks:
            bank.close()

    def _send(self, method: str, calls: Calls) -> None:
        for bank in self._banks:
            bank.send(method, calls)

    def _receive(self) -> list[Any]:
        results = {game: result for bank in self._banks for game, result in bank.receive().items()}
        return [results[game] for game in sorted(results)]

    def _call(self, method: str, calls: Calls) -> list[Any]:
        self._send(method, calls)
        return self._receive()

    def _restart(self, game: int) -> None:
        self._newest[game] = self.replay.begin(*self._call("reset", {game: ()}))

    def states(self) -> Frames:
        return self.replay.gather(self.replay.history(self._newest))

    def step(self, actions: NDArray[np.int64], meanwhile: Callable[[], object] = dict) -> dict[str, float]:
        """Step one game for each action, and return metrics of the games that ended and of collection.

        `meanwhile` runs before the steps are stored, and alongside them where the games have processes.
        """
        self._send("tallied_step", {game: (action,) for game, action in enumerate(actions.tolist())})
        meanwhile()
        ended = []
        for index, ((frame, reward, terminated, truncated), tally) in enumerate(self._receive()):
            sign = (reward > 0) - (reward < 0)
            reward = sign if self.clips_rewards else reward
            self.largest_reward = max(self.largest_reward, abs(reward))
            self._newest[index] = self.replay.add(
                self._newest[index], actions[index], reward, frame, terminal=terminated
            )
            for own, harvest in self.harvests.items() if self.collecting else ():
                harvest.sizes.see(max(0.0, own * reward), terminated)
                if own == sign and abs(reward) >= harvest.sizes.least_event():
                    self._harvest(index, harvest, tally.steps, terminated)
            if terminated or truncated:
                ended.append(tally)
                self._restart(index)
        self.steps += len(actions)
        names = ("score", "score_clipped", "episode_steps")
        metrics = dict(zip(names, np.mean(ended, axis=0).tolist(), strict=True)) if ended else {}
        if self.collecting:
            found = {sign: len(harvest.numbers()) for sign, harvest in self.harvests.items()}
            metrics |= {f"{SIGNS[sign]}_clips": count for sign, count in found.items()}
            self.enough = self.enough or self._has_enough(list(found.values()))
        return metrics

    def _harvest(self, index: int, harvest: Harvest, played: int, terminal: bool) -> None:
        replay, steps = self.replay, self.config.collect.clip_steps
        chain = replay.history(self._newest[index : index + 1], STACK + steps)
        if played >= steps and replay.intact(chain)[0]:
            slots = chain[0, STACK:] % replay.capacity
            harvest.add(replay.gather(chain[0]), replay.actions[slots[0]], replay.rewards[slots], terminal)

    def _has_enough(self, found: list[int]) -> bool:
        config = self.config
        least = config.predictor.samples if config.collect.source == "random" else config.agent.warmup_steps
        impatient = self.steps >= config.collect.patience_steps
        settled = all(count == config.collect.wanted or (impatient and not count) for count in found)
        return self.steps >= config.collect_budget or (settled and self.steps >= least)

    def _spread(self) -> Frames:
        """Up to 512 frames from across the replay."""
        ids = np.linspace(self.replay.oldest, self.replay.written - 1, 512).astype(np.int64)
        return self.replay.gather(np.unique(ids))

    def background(self) -> Frames:
        return median_frame(self._spread())

    def blank(self) -> bool:
        return not np.ptp(self._spread(), axis=0).any()

    def labelled_clips(self, count: int, rng: np.random.Generator) -> tuple[Frames, NDArray[np.int64]]:
        """Random clips, rewarded or not, with the action taken between their fourth and fifth frames."""
        chain = self.replay.extend(self.replay.draw(count, rng), self.config.collect.clip_steps)
        return self.replay.gather(chain), self.replay.actions[chain[:, STACK] % self.replay.capacity]

    def real_clips(self) -> RealClips:
        return real_clips(self.harvests, self.config.collect, self.background(), self.steps)

    def rings(self) -> dict[str, Ring]:
        clips = {SIGNS[sign]: Ring(harvest.clips, harvest.written) for sign, harvest in self.harvests.items()}
        return {"frames": Ring(self.replay.frames, self.replay.written)} | clips

    def state(self) -> dict[str, Any]:
        return {
            "counts": [self.steps, self.collecting, self.enough, self.largest_reward],
            "newest": self._newest,
            "replay": self.replay.state(),
            "games": self._call("state", dict.fromkeys(self.games, ())),
            "harvests": [harvest.state() for harvest in self.harvests.values()],
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.steps, self.collecting, self.enough, self.largest_reward = state["counts"]
        self._newest = state["newest"]
        self.replay.restore(state["replay"])
        restored = self._call("restore", {game: (state["games"][game],) for game in self.games})
        for game in self.games:
            if not restored[game]:
                self._restart(game)
                self.restarted = True
        for harvest, saved in zip(self.harvests.values(), state["harvests"], strict=True):
            harvest.restore(saved)


class RandomCollection:
    """The paper's collection: random play apart from the agent, whose latest steps teach the predictor."""

    def __init__(self, config: AtariConfig, threads: int = 1, view: View = GREY) -> None:
        games = max(config.emulator.games, LEAST_RANDOM_GAMES if config.is_atari else 1)
        config = replace(config, emulator=replace(config.emulator, games=games))
        processes = while_collecting(config, threads)
        self.play = Play(
            config, config.predictor.samples, "collection", collecting=True, processes=processes, view=view
        )
        self.total = config.collect_budget
        self.rng = np.random.default_rng(stream_seed(config.seed, "collection actions"))

    @property
    def done(self) -> int:
        return self.play.steps

    def act(self, states: Sized, rng: np.random.Generator) -> NDArray[np.int64]:
        return rng.integers(len(self.play.action_names), size=len(states))

    def run(self) -> Iterator[dict[str, float]]:
        while not self.play.enough:
            metrics = self.play.step(self.act(self.play.games[: self.total - self.done], self.rng))
            yield {f"collect/{name}": value for name, value in metrics.items()}

    def rings(self) -> dict[str, Ring]:
        return self.play.rings()

    def state(self) -> dict[str, Any]:
        return {"play": self.play.state(), "rng": self.rng.bit_generator.state}

    def restore(self, state: dict[str, Any]) -> None:
        self.play.restore(state["play"])
        self.rng.bit_generator.state = state["rng"]
