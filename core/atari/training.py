"""The agent's stage: act, store, and learn from real or mixed batches."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch

from deceiver.agents.augmentations import AUGMENTATIONS, augment
from deceiver.agents.dqn import DQN, epsilon_at, learning_rate_at
from deceiver.agents.mixing import ClipBuffer, mixed, synthetic_count
from deceiver.agents.networks import QNetwork
from deceiver.agents.replay import Frames
from deceiver.agents.resident import ResidentFrames
from deceiver.core.atari.config import AtariConfig
from deceiver.core.atari.play import Play
from deceiver.core.atari.processes import in_an_operation, while_learning
from deceiver.core.atari.view import GREY, View
from deceiver.core.compute import Compute, seeded, using_threads
from deceiver.core.runs.checkpoint import Ring
from deceiver.core.seeds import stream_seed


class AgentTraining:
    """Batches are mixed from the moment that it is given samples.

    Its clock is the run's budget. Steps that others spend of it move the schedules on and earn their
    updates too, so every method ends with the same steps and the same updates.
    """

    def __init__(self, config: AtariConfig, compute: Compute, view: View = GREY) -> None:
        self.config, self.compute, self.settings, self.total = config, compute, config.agent, config.steps
        self.play = Play(
            config,
            config.replay_capacity,
            "training",
            collecting=config.collects and config.collect.source == "learner",
            processes=while_learning(config, compute.threads, cuda=compute.device.type == "cuda"),
            view=view,
        )
        actions = len(self.play.action_names)
        self.network = seeded(stream_seed(config.seed, "agent"), lambda: QNetwork(config.agent, actions))
        self.dqn = DQN(
            self.network,
            actions,
            config.agent,
            device=compute.device,
            bfloat16=compute.bfloat16,
            cuda_graph=config.cuda_graph,
        )
        self.rng = np.random.default_rng(stream_seed(config.seed, "agent draws"))
        self.synthetic: ClipBuffer | None = None
        self.round = 0  # whose samples `synthetic` holds
        self.spent_by_others = view.steps
        self.updates = 0
        self.evaluated_at = 0

    @property
    def done(self) -> int:
        return self.play.steps + self.spent_by_others

    def mix_in(self, buffer: ClipBuffer | None) -> None:
        self.synthetic = buffer
        vars(self).pop("resident", None)
        if buffer and self.config.collect.source == "random" and not self.play.clips_rewards:
            # Others collected these, so they may hold a larger reward than the agent has met.
            self.play.largest_reward = max(self.play.largest_reward, float(np.abs(buffer.returns).max()))

    @cached_property
    def resident(self) -> ResidentFrames | None:
        """None where batches are put together on the host, as augmented ones are."""
        replay, synthetic = self.play.replay, self.synthetic
        size = ResidentFrames.rows_for(replay, synthetic) * replay.frames[0].nbytes
        fits = self.config.method not in AUGMENTATIONS and self.compute.has_room_on_gpu(size)
        return ResidentFrames(replay, synthetic, self.compute.device) if fits else None

    def act(self, states: Frames, rng: np.random.Generator) -> np.typing.NDArray[np.int64]:
        return self.dqn.act(states, epsilon_at(self.done, self.settings), rng)

    def run(self) -> Iterator[dict[str, float]]:
        with using_threads(in_an_operation(self.config, self.compute.threads - self.play.processes)):
            while self.done < self.total:
                yield self._step()

    def _step(self) -> dict[str, float]:
        """A step of every game. The updates that it earns are made meanwhile, on the steps before it."""
        settings, before, metrics = self.settings, self.done, dict[str, float]()
        # After others have spent steps, some games sit out once, so that every arm stops at the same steps.
        games = min(len(self.play.games) - before % len(self.play.games), self.total - before)
        actions = self.act(self.play.states()[:games], self.rng)
        due = (before + len(actions) - settings.warmup_steps) // settings.update_every_steps

        def learn() -> None:
            while self.updates < due and self.play.steps:
                metrics.update(self.update())

        played = self.play.step(actions, meanwhile=learn)
        learn()  # at the very first step, there was nothing to learn from
        metrics |= {f"{'collect' if k.endswith('_clips') else 'train'}/{k}": v for k, v in played.items()}
        metrics["train/epsilon"] = epsilon_at(self.done, settings)
        if self.done // settings.target_every_steps > before // settings.target_every_steps:
            self.dqn.copy_to_target()
        return metrics

    def _batch(self, real: int) -> Sequence[Any]:
        settings, replay, resident = self.settings, self.play.replay, self.resident
        gather, synthetic = (resident.rows, resident.synthetic) if resident else (None, self.synthetic)
        batch = replay.batch(
            replay.draw(real, self.rng), n_step=settings.n_step, gamma=settings.gamma, gather=gather
        )
        if synthetic and real < settings.batch_size:
            batch = mixed(batch, synthetic.draw(settings.batch_size - real, self.rng))
        if self.config.method in AUGMENTATIONS:
            augment(self.config.method, batch, self.rng, self.play.view.mosaic)
        batch.returns[:] /= self.play.largest_reward or 1.0
        if resident:
            return resident.gather(batch.states), *batch[1:4], resident.gather(batch.next_states)
        return batch

    def update(self) -> dict[str, float]:
        settings = self.settings
        if not self.updates and self.network.compact:
            self.network.background.copy_(torch.from_numpy(self.play.background()))
            self.dqn.copy_to_target()
        weight = self.config.synthetic.weight if self.synthetic else 0.0
        real = settings.batch_size - synthetic_count(self.updates, settings.batch_size, weight)
        rate = learning_rate_at(self.done / self.total, settings)
        loss, errors, values = self.dqn.update(self._batch(real), rate)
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
