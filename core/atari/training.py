"""The agent's stage: act, store, and learn from real or mixed batches."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from deceiver.agents.augmentations import AUGMENTATIONS, augment
from deceiver.agents.dqn import DQN, epsilon_at, learning_rate_at
from deceiver.agents.mixing import ClipBuffer, mixed, synthetic_count
from deceiver.agents.networks import QNetwork
from deceiver.agents.replay import Frames
from deceiver.core.atari.config import AtariConfig
from deceiver.core.atari.play import Play
from deceiver.core.compute import Compute, seeded
from deceiver.core.runs.checkpoint import Ring
from deceiver.core.seeds import stream_seed


class AgentTraining:
    """Batches are mixed from the moment that it is given samples."""

    def __init__(self, config: AtariConfig, compute: Compute) -> None:
        self.config, self.settings, self.total = config, config.agent, config.steps
        collecting = config.collects and config.collect.source == "learner"
        self.play = Play(config, config.replay_capacity, "training", collecting=collecting)
        actions = len(self.play.action_names)
        self.network = seeded(stream_seed(config.seed, "agent"), lambda: QNetwork(config.agent, actions))
        self.dqn = DQN(self.network, actions, config.agent, device=compute.device, bfloat16=compute.bfloat16)
        self.rng = np.random.default_rng(stream_seed(config.seed, "agent draws"))
        self.synthetic: ClipBuffer | None = None
        self.round = 0  # whose samples `synthetic` holds
        self.updates = 0
        self.evaluated_at = 0

    @property
    def done(self) -> int:
        return self.play.steps

    def mix_in(self, buffer: ClipBuffer) -> None:
        self.synthetic = buffer
        if self.config.collect.source == "random" and not self.play.games[0].clips_rewards:
            # Others collected these, so they may hold a larger reward than the agent has met.
            self.play.largest_reward = max(self.play.largest_reward, float(np.abs(buffer.returns).max()))

    def act(self, states: Frames, rng: np.random.Generator) -> np.typing.NDArray[np.int64]:
        return self.dqn.act(states, epsilon_at(self.done, self.settings), rng)

    def run(self) -> Iterator[dict[str, float]]:
        settings = self.settings
        while self.done < self.total:
            before = self.done
            played = self.play.step(self.act(self.play.states()[: self.total - before], self.rng))
            metrics = {f"{'collect' if k.endswith('_clips') else 'train'}/{k}": v for k, v in played.items()}
            metrics["train/epsilon"] = epsilon_at(self.done, settings)
            while self.updates < (self.done - settings.warmup_steps) // settings.update_every_steps:
                metrics |= self.update()
            if self.done // settings.target_every_steps > before // settings.target_every_steps:
                self.dqn.copy_to_target()
            yield metrics

    def update(self) -> dict[str, float]:
        settings, replay = self.settings, self.play.replay
        if not self.updates:
            self.network.background.copy_(torch.from_numpy(self.play.background()))
            self.dqn.copy_to_target()
        weight = self.config.synthetic.weight if self.synthetic else 0.0
        real = settings.batch_size - synthetic_count(self.updates, settings.batch_size, weight)
        batch = replay.batch(replay.draw(real, self.rng), n_step=settings.n_step, gamma=settings.gamma)
        if self.synthetic and real < settings.batch_size:
            batch = mixed(batch, self.synthetic.draw(settings.batch_size - real, self.rng))
        if self.config.method in AUGMENTATIONS:
            augment(self.config.method, batch, self.rng)
        batch.returns[:] /= self.play.largest_reward or 1.0
        loss, errors, values = self.dqn.update(batch, learning_rate_at(self.done / self.total, settings))
        self.updates += 1
        metrics = {"losses/td": loss}
        for name, part in (("real", slice(real)), ("synthetic", slice(real, None))):
            if len(errors[part]):
                metrics |= {f"td_error/{name}": np.abs(errors[part]).mean(), f"q/{name}": values[part].mean()}
        return metrics

    def rings(self) -> dict[str, Ring]:
        return self.play.rings()

    def state(self) -> dict[str, Any]:
        return {
            "play": self.play.state(),
            "dqn": self.dqn.state(),
            "rng": self.rng.bit_generator.state,
            "round": self.round,
            "updates": self.updates,
            "evaluated_at": self.evaluated_at,
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.play.restore(state["play"])
        self.dqn.restore(state["dqn"])
        self.rng.bit_generator.state = state["rng"]
        self.round, self.updates, self.evaluated_at = state["round"], state["updates"], state["evaluated_at"]
