"""An Atari run from start to end: play, make samples, play on with mixed batches, evaluate."""

from collections.abc import Callable
from contextlib import closing
from typing import Any

import numpy as np

from deceiver.core.atari import models
from deceiver.core.atari.config import AtariConfig
from deceiver.core.atari.evaluation import findings, play_episodes
from deceiver.core.atari.held_out import Act
from deceiver.core.atari.outputs import Outputs
from deceiver.core.atari.play import Play, RandomCollection
from deceiver.core.atari.processes import in_an_operation
from deceiver.core.atari.rounds import Round
from deceiver.core.atari.timing import timed_stages
from deceiver.core.atari.training import AgentTraining
from deceiver.core.atari.view import VIEW_FILE, View, is_fitted, view_of
from deceiver.core.compute import Compute, flushing_denormals, set_up_compute, using_threads
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.session import Session


def run_pipeline(session: Session, config: AtariConfig) -> None:
    compute = set_up_compute(config.device, config.precision, config.threads)
    session.say(f"computing on {compute}")
    with flushing_denormals(), using_threads(in_an_operation(config, compute.threads)):
        if not session.state.stages:
            session.plan(timed_stages(config, compute))
        pipeline = _Pipeline(session, config, compute)
        with closing(pipeline.training.play):
            pipeline.run()


def _fitted_view(run: RunFolder, config: AtariConfig) -> View:
    if (
        is_fitted(run, config)
        and not (run.path / VIEW_FILE).exists()
        and not Outputs(run).agent_path.exists()
    ):
        from deceiver.core.atari.environment import fit_view

        run.write_json(VIEW_FILE, fit_view(config))
    return view_of(run, config)


class _Pipeline:
    def __init__(self, session: Session, config: AtariConfig, compute: Compute) -> None:
        self.session, self.config, self.compute = session, config, compute
        self.outputs = Outputs(session.folder)
        self.view = _fitted_view(session.folder, config)
        self.training = AgentTraining(config, compute, self.view)
        self.apart = {0: self.view.steps}  # by round, the steps that others than the agent played

    def run(self) -> None:
        session, config, training = self.session, self.config, self.training
        session.report(action_names=training.play.action_names, compute=str(self.compute))
        session.stage("evaluate").total = config.evaluations * config.eval.episodes
        session.restore("agent", training)
        if training.play.restarted:
            session.note("The game does not repeat itself from a seed, so a resume began new episodes.")
        first = max(1, training.round)
        for number in range(1, first):
            self.count_steps_apart(number)
        for number in range(first, config.collect.rounds + 1) if config.collects else ():
            self.play_round(number)
        self.train()
        self.publish()
        if training.evaluated_at < training.total:  # evaluation is off, so any score is of earlier weights
            session.report(score=None, score_clipped=None)
        if training.play.blank():
            session.note("Every frame of the game is the same, so there is nothing to learn from.")
        if not training.play.largest_reward and (limit := training.play.time_limit):
            session.note(f"No reward came within the game's own time limit, of {limit:,} steps an episode.")
        if not training.updates:
            session.note(f"The agent learnt nothing: its warm-up takes {config.agent.warmup_steps:,} steps.")

    def publish(self) -> None:
        """Keep the run's weights and counts level with its checkpoint."""
        models.save_weights(self.outputs.agent_path, self.training.network)
        self.session.report(weights_sha256=models.weights_sha256(self.training.network))
        self.count()

    @property
    def counted_steps(self) -> int:
        return self.training.play.steps + sum(self.apart.values())

    def count(self) -> None:
        self.session.report(env_steps=self.counted_steps, updates=self.training.updates)

    def evaluation_due(self) -> bool:
        every, done, last = self.config.eval.every_steps, self.training.done, self.training.evaluated_at
        return bool(every) and (done // every > last // every or last < self.training.total <= done)

    def train(self, until: Callable[[], bool] = lambda: False) -> None:
        def pause() -> bool:
            self.count()
            return until() or self.evaluation_due()

        while True:
            if self.evaluation_due():
                self.evaluate()
                if until():  # or a resume during the generators would repeat it, and time it after them
                    self.session.save("agent", self.training)
            elif until() or self.training.done >= self.training.total:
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

        episodes = play_episodes(training.dqn, config, self.compute.threads, self.view, on_step)
        found = findings(episodes, config)
        logged = {
            "eval/score": found.score,
            "eval/score_clipped": found.score_clipped,
            "eval/score_std": float(np.std([episode.score for episode in episodes])),
            "eval/distinct": found.distinct_games,
            "eval/env_steps": self.counted_steps,
        }
        session.log(training.done, logged)
        session.report(**found._asdict(), evaluated_at=training.done)
        if any(e.truncated and e.steps >= config.emulator.max_episode_steps for e in episodes):
            session.note(
                f"Some evaluation games were cut short at {config.emulator.max_episode_steps:,} steps."
            )
        training.evaluated_at = training.done

    def source(self) -> tuple[Play, Act]:
        """The play that a round learns from, and the policy that made it."""
        if self.config.collect.source == "learner":
            return self.training.play, self.training.act
        collection = RandomCollection(self.config, self.compute.threads, self.view)

        def count() -> bool:
            self.apart[1] = collection.done
            self.count()
            return False

        with closing(collection.play):
            self.session.drive("collect", collection, until=count, **self.play_options(collection.total))
        self.session.complete("collect")
        return collection.play, collection.act

    def play_round(self, number: int) -> None:
        session, config, training = self.session, self.config, self.training
        if training.round < number:
            due = config.round_step(number) if number > 1 else 0
            self.train(until=lambda: training.play.enough and training.done >= due)
            if number == 1:
                session.report(mixing_from=training.done)
        training.mix_in(None)  # frees the last round's
        for source in range(number, 0, -1):
            if buffer := Round(session, config, self.compute, source, self.source).buffer():
                training.mix_in(buffer)
                break
        if buffer and source < number:
            session.note(
                f"Round {number} had too few rewarded clips, so it kept the samples of round {source}."
            )
        elif not buffer and number == config.collect.rounds:
            session.note("The synthetic buffer is empty, so this run trains as the method `none` does.")
        training.round = number
        self.count_steps_apart(number)
        if training.synthetic:
            session.complete("collect", "diffusion shared")
        if number == config.collect.rounds:
            training.play.collecting = False
            session.complete(*(s.name for s in session.state.stages if s.name not in ("agent", "evaluate")))

    def count_steps_apart(self, number: int) -> None:
        outputs = Outputs(self.session.folder, number)
        held_out = outputs.held_out()
        real = outputs.real() if self.config.collect.source == "random" else None
        self.apart[number] = (int(held_out.played.sum()) if held_out else 0) + (real.steps if real else 0)
        # The paper's random collection can be longer than its whole training, so it comes on top.
        if self.config.collect.source == "learner":
            self.training.spent_by_others = sum(self.apart.values())
        self.count()
