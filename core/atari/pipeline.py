"""An Atari run from start to end: play, make samples, play on with mixed batches, evaluate."""

from collections.abc import Callable
from typing import Any

import numpy as np

from deceiver.core.atari import models
from deceiver.core.atari.config import SIGNS, AtariConfig
from deceiver.core.atari.evaluation import mean_scores, play_episodes
from deceiver.core.atari.held_out import Act
from deceiver.core.atari.outputs import Outputs, RealClips
from deceiver.core.atari.play import Play, RandomCollection
from deceiver.core.atari.reuse import adopt_generators, generator_key
from deceiver.core.atari.synthetic import generated_buffer, real_buffer
from deceiver.core.atari.timing import timed_stages
from deceiver.core.atari.training import AgentTraining
from deceiver.core.compute import Compute, flushing_denormals, set_up_compute
from deceiver.core.runs.files import save_tree
from deceiver.core.runs.session import Session


def run_pipeline(session: Session, config: AtariConfig) -> None:
    compute = set_up_compute(config.device, config.precision, config.threads)
    session.say(f"computing on {compute}")
    with flushing_denormals():
        if not session.state.stages:
            session.plan(timed_stages(config, compute))
        _Pipeline(session, config, compute).run()


class _Pipeline:
    def __init__(self, session: Session, config: AtariConfig, compute: Compute) -> None:
        self.session, self.config, self.compute = session, config, compute
        self.outputs = Outputs(session.folder)
        self.training = AgentTraining(config, compute)
        self.steps_apart = 0  # collected by others than the agent

    def run(self) -> None:
        session, config, training = self.session, self.config, self.training
        session.report(action_names=training.play.action_names, compute=str(self.compute))
        session.stage("evaluate").total = config.evaluations * config.eval.episodes
        session.restore("agent", training)
        self.train(until=lambda: not training.play.collecting)
        if config.collects:
            self.fill_buffer()
        self.train()
        self.publish()
        if training.evaluated_at != training.total:  # evaluation is off, so any score is of earlier weights
            session.report(score=None, score_clipped=None)
        if not training.updates:
            session.note(f"The agent learnt nothing: its warm-up takes {config.agent.warmup_steps:,} steps.")

    def publish(self) -> None:
        """Keep the run's weights and counts level with its checkpoint."""
        models.save_weights(self.outputs.agent_path, self.training.network)
        self.session.report(weights_sha256=models.weights_sha256(self.training.network))
        self.count()

    def count(self) -> None:
        self.session.report(env_steps=self.training.done + self.steps_apart, updates=self.training.updates)

    def evaluation_due(self) -> bool:
        every, done, last = self.config.eval.every_steps, self.training.done, self.training.evaluated_at
        return bool(every) and (done // every > last // every or last < done == self.training.total)

    def train(self, until: Callable[[], bool] = lambda: False) -> None:
        def pause() -> bool:
            self.count()
            return until() or self.evaluation_due()

        while not until():
            if self.evaluation_due():
                self.evaluate()
            elif self.training.done == self.training.total:
                return
            else:
                self.session.drive(
                    "agent",
                    self.training,
                    until=pause,
                    publish=self.publish,
                    **self.play_options(self.config.steps),
                )

    def play_options(self, steps: int) -> dict[str, Any]:
        checkpoint = self.config.checkpoint
        return {
            "log_every": min(1000, max(1, steps // 50)),
            "save_every": checkpoint.every_steps,
            "save_seconds": checkpoint.every_seconds,
        }

    def evaluate(self) -> None:
        session, config, training = self.session, self.config, self.training
        before = training.evaluated_at // config.eval.every_steps * config.eval.episodes
        advance = session.enter("evaluate", before)

        def on_step(finished: int) -> None:
            advance(before + finished)
            session.check_stop()

        episodes = play_episodes(training.dqn, config, on_step)
        scores = mean_scores(episodes)
        spread = {"score_std": float(np.std([episode.score for episode in episodes]))}
        counted = {"env_steps": training.done + self.steps_apart}
        session.log(
            training.done, {f"eval/{name}": value for name, value in (scores | spread | counted).items()}
        )
        session.report(**scores, evaluated_at=training.done)
        if any(episode.truncated for episode in episodes):
            session.note(
                f"Some evaluation games were cut short at {config.emulator.max_episode_steps:,} steps."
            )
        training.evaluated_at = training.done

    def collect(self) -> tuple[RealClips, Play, Act]:
        """The rewarded clips, the play that they come from, and the policy that made it."""
        play, act = self.training.play, self.training.act
        if self.config.collect.source == "random":
            collection = RandomCollection(self.config)

            def count() -> bool:
                self.steps_apart = collection.done
                self.count()
                return False

            self.session.drive("collect", collection, until=count, **self.play_options(collection.total))
            self.session.complete("collect")
            play, act = collection.play, collection.act
        real = play.real_clips()
        self.outputs.directory.mkdir(exist_ok=True)
        save_tree(self.outputs.path("real"), real._asdict())
        self.account_for(real)
        return real, play, act

    def fill_buffer(self) -> None:
        session, config = self.session, self.config
        real = self.generate() if config.method == "deceiver" else self.outputs.real() or self.collect()[0]
        session.checkpoint("collect").delete()
        session.complete(*(s.name for s in session.state.stages if s.name not in ("agent", "evaluate")))
        self.account_for(real)
        if not self.usable(real):
            session.note("The synthetic buffer is empty, so this run trains as the method `none` does.")
        elif config.method == "oversample":
            self.training.synthetic = real_buffer(real, config)
            session.report(synthetic={"generated": 0, "kept": len(self.training.synthetic.kept)})
        else:
            buffer, threshold = generated_buffer(self.outputs, real, config)
            self.training.synthetic = buffer
            counts = {"generated": len(buffer.clips), "kept": len(buffer.kept), "threshold": threshold}
            session.report(synthetic=counts)
            for sign in set(buffer.returns.tolist()) - set(buffer.returns[buffer.kept].tolist()):
                session.note(f"The threshold {threshold:g} keeps no {SIGNS[int(sign)]} sample.")

    def generate(self) -> RealClips:
        """Make the samples, unless this run or another has them already. Returns the clips behind them."""
        from deceiver.core.atari.generation import Generation  # diffusers takes seconds to import

        session, outputs = self.session, self.outputs
        key = generator_key(session.folder, self.config, str(self.compute))
        if other := adopt_generators(session.folder, key):
            session.say(f"using the generators of {other.name}, which has the same settings for them")
            session.report(generators_from=other.name)
        generation = Generation(session, self.config, self.compute)
        real = outputs.real()
        if real is None or (self.usable(real) and not outputs.held_out()):
            real, play, act = self.collect()
            if self.usable(real):
                generation.train_predictor(play, act)
            del play, act  # frees the replay of random play
        if (held_out := outputs.held_out()) and not outputs.report():
            session.checkpoint("collect").delete()
            self.account_for(real)
            generation.check_threshold(held_out)
            generation.make_samples(real, key)
        return real

    def usable(self, real: RealClips) -> bool:
        return any(len(real.training(sign)) >= self.config.fewest_clips for sign in SIGNS)

    def account_for(self, real: RealClips) -> None:
        """Count the steps played apart from the agent, and say where collection fell short."""
        collect, fewest, held_out = self.config.collect, self.config.fewest_clips, self.outputs.held_out()
        self.steps_apart = real.steps if collect.source == "random" else 0
        self.steps_apart += len(held_out.actions) if held_out else 0
        self.count()
        for sign, name in SIGNS.items():
            count = len(real.training(sign))
            found = f"Distinct {name} clips to train on after {real.steps:,} steps: {count:,}"
            if count < fewest:
                self.session.note(f"No {name} samples. {found}, and it takes {fewest}.")
            elif count < collect.clips_per_sign:
                self.session.note(f"{found} of the {collect.clips_per_sign:,} wanted.")
