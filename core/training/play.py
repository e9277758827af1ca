"""Games played side by side into a replay."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from deceiver.agents.replay import Frames, Replay
from deceiver.core.games.game import Step
from deceiver.core.runs.checkpoint import Ring
from deceiver.core.seeds import stream_seed
from deceiver.core.training.parallel import Calls, open_groups
from deceiver.core.training.settings import TrainingConfig
from deceiver.core.views.fit import GREY, Fit
from deceiver.core.views.frames import background_of
from deceiver.core.views.view import Played


class Move(NamedTuple):
    """One game's part in a step."""

    frame: int  # the id in the replay of the frame that it led to
    reward: float  # as the replay has it
    terminal: bool


class Play:
    def __init__(
        self,
        config: TrainingConfig,
        capacity: int,
        purpose: str,
        *,
        processes: int = 0,
        fit: Fit = GREY,
        played: Iterable[Played] = (),
    ) -> None:
        self.fit, self.steps, self.rewarded, self.largest_reward = fit, 0, 0, 0.0
        self._episodic_life = config.agent.episodic_life
        self.restarted = False  # a resume could not bring a game back to where it was
        self.moves: list[Move] = []  # of the last step, or before it, those that were `played` for the view
        self.games = range(config.emulator.games)
        self.processes, self._groups = processes, open_groups(config, len(self.games), processes, fit)
        first = self._call("reset", {game: (stream_seed(config.seed, purpose, game),) for game in self.games})
        self.frame_shape: tuple[int, ...] = first[0].shape
        self.replay = Replay(capacity, self.frame_shape, first[0].dtype)
        self.action_names, self.clips_rewards, self.time_limit = self._call("traits", {0: ()})[0]
        self._remember(played)
        self._newest = np.array([self.replay.begin(frame) for frame in first])

    def close(self) -> None:
        """End the games. What they have played stays."""
        for group in self._groups:
            group.close()

    def _send(self, method: str, calls: Calls) -> None:
        for group in self._groups:
            group.send(method, calls)

    def _receive(self) -> list[Any]:
        results = {game: result for group in self._groups for game, result in group.receive().items()}
        return [results[game] for game in sorted(results)]

    def _call(self, method: str, calls: Calls) -> list[Any]:
        self._send(method, calls)
        return self._receive()

    def _restart(self, game: int) -> None:
        self._newest[game] = self.replay.begin(*self._call("reset", {game: ()}))

    def states(self) -> Frames:
        return self.replay.gather(self.replay.history(self._newest))

    def _store(self, before: int, action: int, step: Step, lost_life: bool) -> tuple[Move, int]:
        """Also returns the id of the frame that play goes on from."""
        reward = (step.reward > 0) - (step.reward < 0) if self.clips_rewards else step.reward
        self.largest_reward = max(self.largest_reward, abs(reward))
        self.rewarded += bool(reward)
        new_life = lost_life and self._episodic_life and not step.terminated
        terminal = step.terminated or new_life
        stored = self.replay.add(before, action, reward, step.frame, terminal=terminal)
        newest = self.replay.begin(step.frame) if new_life else stored
        return Move(stored, reward, terminal), newest

    def _remember(self, played: Iterable[Played]) -> None:
        """Store steps that were played elsewhere, from a reset on."""
        newest = 0
        for action, step, lost_life in played:
            if action is None:
                newest = self.replay.begin(step.frame)
            else:
                move, newest = self._store(newest, action, step, lost_life)
                self.moves.append(move)

    def step(self, actions: NDArray[np.int64], meanwhile: Callable[[], object] = dict) -> dict[str, float]:
        """Step one game for each action, and return the means of the games that ended.

        `meanwhile` runs before the steps are stored, and alongside them where the games have processes.
        """
        self._send("tallied_step", {game: (action,) for game, action in enumerate(actions.tolist())})
        meanwhile()
        ended, self.moves = [], []
        for game, (step, tally) in enumerate(self._receive()):
            move, self._newest[game] = self._store(self._newest[game], actions[game], step, tally.lost_life)
            self.moves.append(move)
            if step.terminated or step.truncated:
                ended.append(tally[:3])
                self._restart(game)
        self.steps += len(actions)
        names = ("score", "score_clipped", "episode_steps")
        return dict(zip(names, np.mean(ended, axis=0).tolist(), strict=True)) if ended else {}

    def spread(self) -> Frames:
        """Up to 512 frames from across the replay."""
        ids = np.linspace(self.replay.oldest, self.replay.written - 1, 512).astype(np.int64)
        return self.replay.gather(np.unique(ids))

    def background(self) -> Frames:
        return background_of(self.spread())

    def blank(self) -> bool:
        return not np.ptp(self.spread(), axis=0).any()

    def rings(self) -> dict[str, Ring]:
        return {"frames": Ring(self.replay.frames, self.replay.written)}

    def state(self) -> dict[str, Any]:
        return {
            "steps": self.steps,
            "rewarded": self.rewarded,
            "largest_reward": self.largest_reward,
            "newest": self._newest,
            "replay": self.replay.state(),
            "games": self._call("state", dict.fromkeys(self.games, ())),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.steps, self.largest_reward, self._newest = (
            state["steps"],
            state["largest_reward"],
            state["newest"],
        )
        self.rewarded = state["rewarded"]
        self.replay.restore(state["replay"])
        restored = self._call("restore", {game: (state["games"][game],) for game in self.games})
        for game in self.games:
            if not restored[game]:
                self._restart(game)
                self.restarted = True
