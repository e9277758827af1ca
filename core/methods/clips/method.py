"""A method that collects rewarded clips and, in each of its rounds, makes the batches' samples of them."""

from abc import ABC, abstractmethod
from contextlib import closing
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from deceiver.agents.mixing import ClipBuffer
from deceiver.core.methods.clips.outputs import Outputs, RealClips
from deceiver.core.methods.clips.settings import SIGNS, ClipConfig
from deceiver.core.runs.checkpoint import Ring
from deceiver.core.runs.files import save_tree
from deceiver.core.runs.kinds import Needs
from deceiver.core.runs.state import Stage
from deceiver.core.training.memory import checkpoint_bytes, frame_bytes, learning_bytes, replay_bytes
from deceiver.core.training.method import Method, Trial
from deceiver.core.training.threads import while_collecting

if TYPE_CHECKING:
    from deceiver.core.methods.clips.collection import Act, Collector


class ClipMethod(Method, ABC):
    settings: ClassVar[tuple[str, ...]] = ("collect.", "synthetic.weight", "predictor.samples")
    fewest_clips = 1  # of one sign, for that sign to be used
    config: ClipConfig

    @abstractmethod
    def buffer(self, number: int) -> ClipBuffer | None:
        """The samples of a round, made unless they have been. None if it has too few rewarded clips."""

    def sizes(self) -> tuple[int, int]:
        """In bytes: the real clips, and the play that they are picked from."""
        config, rounds = self.config, self.config.collect.rounds
        real = (
            2
            * min(config.collect.wanted, config.collect_budget * rounds)
            * config.clip_frames
            * frame_bytes(config)
        )
        if config.collect.source == "random":
            return real, config.predictor.samples * frame_bytes(config)
        return real, min(replay_bytes(config), config.round_step(rounds) * frame_bytes(config))

    def needs(self) -> Needs:
        config, (real, collected) = self.config, self.sizes()
        disk = (
            checkpoint_bytes(config, max(replay_bytes(config), collected) + real)
            + real * config.collect.rounds
        )
        return Needs(2 * real + max(collected + 2 * real, learning_bytes(config)), disk)

    def stages(self, agent: Stage, trial: Trial) -> list[Stage]:
        config, own = self.config, self.round_stages(trial)
        if config.collect.source == "learner":
            return [agent, *own]
        cores = while_collecting(config, trial.context.compute.threads) or 1
        return [Stage("collect", config.collect_budget, "steps", trial.step_seconds / cores), *own, agent]

    def round_stages(self, trial: Trial) -> list[Stage]:
        return []

    def start(self) -> None:
        from deceiver.core.methods.clips.collection import Collector  # which imports OpenCV

        self.rng, self.round, self._loaded = self.context.rng, 0, 0
        self.collector = Collector(
            self.config, self.context.play, collecting=self.config.collect.source == "learner"
        )

    def after_step(self) -> dict[str, float]:
        return self.collector.after_step()

    def _round_is_due(self) -> bool:
        begins = self.config.round_step(self.round + 1) if self.round else 0
        ready = (self.collector.enough and self.clock.step >= begins) or self.clock.step >= self.clock.total
        return ready and self.round < self.config.collect.rounds

    def due(self) -> bool:
        return self._loaded != self.round or self._round_is_due()

    def work(self) -> None:
        if self._loaded != self.round:  # after a resume
            for number in range(1, self.round):
                self._count(number)
            self._play_round(self.round)
        while self._round_is_due():
            if not self.round:
                self.session.report(mixing_from=self.clock.step)
            self._play_round(self.round + 1)

    def mix_in(self, samples: ClipBuffer | None) -> None:
        self.samples, self.share, play = (
            samples,
            self.config.synthetic.weight if samples else 0.0,
            self.context.play,
        )
        if samples and self.config.collect.source == "random" and not play.clips_rewards:
            # Others collected these, so they may hold a larger reward than the agent has met.
            play.largest_reward = max(play.largest_reward, float(np.abs(samples.returns).max()))

    def _play_round(self, number: int) -> None:
        session, last = self.session, number == self.config.collect.rounds
        self.mix_in(None)  # frees the last round's
        for source in range(number, 0, -1):
            if samples := self.buffer(source):
                self.mix_in(samples)
                break
        if samples and source < number:
            session.note(
                f"Round {number} had too few rewarded clips, so it kept the samples of round {source}."
            )
        elif not samples and last:
            session.note("The synthetic buffer is empty, so this run trains as the method `none` does.")
        self.round = self._loaded = number
        self._count(number)
        if samples:
            session.complete("collect", "diffusion shared")
        if last:
            self.collector.collecting = False
            session.complete(*(s.name for s in session.state.stages if s.name not in ("agent", "evaluate")))

    def _count(self, number: int) -> None:
        """The paper's random collection can be longer than its whole training, so it comes on top."""
        outputs, random = Outputs(self.session.folder, number), self.config.collect.source == "random"
        held_out, real = outputs.held_out(), outputs.real() if random else None
        steps = (int(held_out.played.sum()) if held_out else 0) + (real.steps if real else 0)
        (self.clock.on_top if random else self.clock.spent)[f"round {number}"] = steps

    def _source(self) -> tuple["Collector", "Act"]:
        """What a round learns from, and the policy that played it."""
        from deceiver.core.methods.clips.collection import RandomCollection

        if self.config.collect.source == "learner":
            return self.collector, lambda states, rng: self.learner.explore(states, self.clock.step, rng)
        collection = RandomCollection(self.config, self.context.compute.threads, self.context.play.fit)

        def count() -> bool:
            self.session.report(env_steps=self.clock.step + collection.done)
            return False

        with closing(collection.play):
            self.session.drive(
                "collect", collection, until=count, **self.config.drive_options(collection.total)
            )
        self.session.complete("collect")
        return collection.collector, collection.act

    def collect(self, number: int) -> tuple[RealClips, "Collector", "Act"]:
        (collector, act), outputs = self._source(), Outputs(self.session.folder, number)
        real = collector.real_clips()
        outputs.directory.mkdir(exist_ok=True)
        save_tree(outputs.path("real"), real._asdict())
        return real, collector, act

    def suffices(self, real: RealClips, number: int) -> bool:
        """Once collection is over. Only the last round's shortfalls are noted: earlier ones are expected."""
        collect, fewest = self.config.collect, self.fewest_clips
        self.session.checkpoint("collect").delete()
        for sign, name in SIGNS.items() if number == collect.rounds else ():
            count = len(real.training(sign))
            if (sign * real.rewards[real.signs == sign, -1] <= 0).any():
                self.session.note(f"The game pays only a wage, so the end of an episode is its {name} event.")
            found = f"Distinct {name} clips to train on after {real.steps:,} steps: {count:,}"
            if count < fewest:
                self.session.note(f"No {name} samples. {found}, and it takes {fewest}.")
            elif count < collect.clips_per_sign:
                self.session.note(f"{found} of the {collect.clips_per_sign:,} wanted.")
        return bool(real.usable(fewest))

    def rings(self) -> dict[str, Ring]:
        return self.collector.rings()

    def state(self) -> dict[str, Any]:
        return {"round": self.round, "collector": self.collector.state()}

    def restore(self, state: dict[str, Any]) -> None:
        self.round = state["round"]
        self.collector.restore(state["collector"])
