"""The agent's stage: act, store, and learn from the batches that the method makes up."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from deceiver.agents.dqn import DQN
from deceiver.agents.horizons import Horizons
from deceiver.agents.learner import epsilon_at
from deceiver.agents.mixing import mixed, synthetic_count
from deceiver.agents.replay import Batch
from deceiver.agents.resident import ResidentFrames
from deceiver.core.compute import Compute, seeded, using_threads
from deceiver.core.errors import JobError
from deceiver.core.runs.checkpoint import Ring
from deceiver.core.seeds import stream_seed
from deceiver.core.training.method import Clock, Context, Method
from deceiver.core.training.migration import upgraded_loop
from deceiver.core.training.play import Play
from deceiver.core.training.settings import TrainingConfig
from deceiver.core.training.threads import in_an_operation, while_learning
from deceiver.core.training.weights import new_learner
from deceiver.core.views.fit import GREY, Fit
from deceiver.core.views.view import Played


def _checked(batch: Any, like: Sequence[Any], count: int, name: str, actions: int) -> Batch:
    """A method's batch, with the columns of `like`. Its `count` is fixed, so that arms stay level."""
    if not isinstance(batch, Batch):
        raise JobError(f"The method {name} gave a {type(batch).__name__}, and not a deceiver.Batch.")
    for field, own, real in zip(Batch._fields, map(np.asarray, batch), like, strict=True):
        shape = (count, *real.shape[1:])
        fits = own.dtype == real.dtype or (real.ndim == 1 and np.can_cast(own.dtype, real.dtype, "same_kind"))
        if own.shape != shape or not fits:
            raise JobError(
                f"The method {name} gave {field} as {own.dtype} of shape {own.shape}.",
                f"They must be {real.dtype} of shape {shape}.",
            )
        if own.dtype.kind == "f" and not np.isfinite(own).all():
            raise JobError(f"The method {name} gave {field} that are not finite.")
    if np.min(batch.actions) < 0 or np.max(batch.actions) >= actions:
        raise JobError(f"The method {name} gave an action outside 0 to {actions - 1}.")
    return Batch._make(np.ascontiguousarray(own, real.dtype) for own, real in zip(batch, like, strict=True))


class Training:
    def __init__(
        self,
        config: TrainingConfig,
        compute: Compute,
        method: Method,
        fit: Fit = GREY,
        played: Iterable[Played] = (),
    ) -> None:
        self.config, self.compute, self.method, self.total = config, compute, method, config.steps
        processes = while_learning(
            config, compute.threads, cuda=compute.device.type == "cuda" and not fit.scene
        )
        self.play = Play(
            config, config.replay_capacity, "training", processes=processes, fit=fit, played=played
        )
        self.learner = new_learner(
            config,
            self.play.action_names,
            self.play.frame_shape,
            compute.device,
            bfloat16=compute.bfloat16,
        )
        self.rng = np.random.default_rng(stream_seed(config.seed, "agent draws"))
        self._chooses = config.agent.choose_n_step and isinstance(self.learner, DQN)
        self.horizons = Horizons(self.play.replay, config.agent)
        self.clock = Clock(self.play, config.steps)
        self.updates = self.evaluated_at = 0
        method.join(Context(self.play, self.learner, self.clock, compute, self.rng))
        seeded(stream_seed(config.seed, "method"), method.start)

    @property
    def done(self) -> int:
        return self.clock.step

    @cached_property
    def resident(self) -> ResidentFrames | None:
        """None where batches are put together on the host, as those are that a method has a hand in."""
        replay, method, kind = self.play.replay, self.method, type(self.method)
        plain = kind.draw is Method.draw and kind.transform is Method.transform and self.learner.takes_tensors
        size = ResidentFrames.rows_for(replay, method.samples) * replay.frames[0].nbytes
        fits = plain and self.learner.device == self.compute.device and self.compute.has_room_on_gpu(size)
        return ResidentFrames(replay, method.samples, self.compute.device) if fits else None

    def let_method_work(self) -> None:
        vars(self).pop("resident", None)
        self.method.work()

    def run(self) -> Iterator[dict[str, float]]:
        with using_threads(in_an_operation(self.config, self.compute.threads - self.play.processes)):
            while self.done < self.total:
                yield self._step()

    def _step(self) -> dict[str, float]:
        """A step of every game. The updates that it earns are made meanwhile, on the steps before it."""
        settings, before, metrics = self.config.agent, self.done, dict[str, float]()
        # After others have spent steps, some games sit out once, so that every arm stops at the same steps.
        games = min(len(self.play.games) - before % len(self.play.games), self.total - before)
        actions = self.learner.explore(self.play.states()[:games], before, self.rng)
        due = int(round((before + games - settings.warmup_steps) / settings.update_every_steps, 6))

        def learn() -> None:
            while self.updates < due and self.play.steps:
                metrics.update(self.update())

        played = self.play.step(actions, meanwhile=learn)
        learn()  # at the very first step, there was nothing to learn from
        metrics |= {f"train/{name}": value for name, value in played.items()}
        metrics["train/epsilon"] = epsilon_at(self.done, settings)
        self.learner.after_step(before, self.done)
        return metrics | dict(self.method.after_step() or {})

    def _batch(self, real: int) -> Batch:
        settings, replay, method, resident = self.config.agent, self.play.replay, self.method, self.resident
        stacks, gather = replay.draw(real, self.rng), resident.rows if resident else None
        scale, rarity = float(self.play.largest_reward or 1), self.done / (1 + self.play.rewarded)
        steps = self.horizons.choose(stacks[:, -1], rarity, scale) if self._chooses else settings.n_step
        batch = replay.batch(stacks, n_step=steps, gamma=settings.gamma, gather=gather)
        count = settings.batch_size - real
        check = partial(_checked, name=self.config.method, actions=self.learner.actions)
        if resident:
            if resident.synthetic and count:
                batch = mixed(batch, resident.synthetic.draw(count, method.rng))
            frames: Any = resident.gather(batch.states), resident.gather(batch.next_states)
            batch = batch._replace(states=frames[0], next_states=frames[1])
        else:
            batch = mixed(batch, check(method.draw(count), batch, count)) if count else batch
            if (made := method.transform(batch)) is not batch:
                batch = check(made, batch, settings.batch_size)
        return batch._replace(returns=batch.returns / np.float32(scale))

    def update(self) -> dict[str, float]:
        if not self.updates:
            self.learner.prepare(self.play.spread() if self.play.fit.scene else self.play.background())
        if not 0 <= (share := self.method.share) <= 1:
            raise JobError(
                f"The method {self.config.method} has a share of {share}.", "It must be from 0 to 1."
            )
        size = self.config.agent.batch_size
        real = size - synthetic_count(self.updates, size, share)
        loss, errors, values = self.learner.update(self._batch(real), self.done)
        if self._chooses and self.learner.best_values is not None:
            self.horizons.remember(self.learner.best_values)
        self.updates += 1
        metrics = {"losses/td": float(loss)}
        for name, part in (("real", slice(real)), ("synthetic", slice(real, None))):
            if len(errors[part]):
                metrics |= {f"td_error/{name}": np.abs(errors[part]).mean(), f"q/{name}": values[part].mean()}
        return metrics

    def rings(self) -> dict[str, Ring]:
        return self.play.rings() | self.method.rings()

    def state(self) -> dict[str, Any]:
        return {
            "play": self.play.state(),
            "learner": self.learner.state(),
            "values": self.horizons.values if self._chooses else 0,
            "method": self.method.state(),
            "rng": self.rng.bit_generator.state,
            "method_rng": self.method.rng.bit_generator.state,
            "spent": self.clock.spent,
            "on_top": self.clock.on_top,
            "updates": self.updates,
            "evaluated_at": self.evaluated_at,
        }

    def restore(self, state: dict[str, Any]) -> None:
        state = upgraded_loop(state)
        self.play.restore(state["play"])
        self.learner.restore(state["learner"])
        self.horizons.values[:] = state["values"]
        self.method.restore(state["method"])
        self.rng.bit_generator.state, self.method.rng.bit_generator.state = state["rng"], state["method_rng"]
        self.clock.spent |= state["spent"]
        self.clock.on_top |= state["on_top"]
        self.updates, self.evaluated_at = state["updates"], state["evaluated_at"]
