"""A run from start to end: the agent plays and learns, and pauses for evaluations and its method's work."""

from contextlib import closing

import numpy as np

from deceiver.core.compute import flushing_denormals, set_up_compute, using_threads
from deceiver.core.games.settings import PIXELS, SPRITES, VIEWS
from deceiver.core.runs.session import Session
from deceiver.core.seeds import stream_seed
from deceiver.core.training.evaluation import findings, play_episodes, random_score
from deceiver.core.training.loop import Training
from deceiver.core.training.method import Method
from deceiver.core.training.settings import TrainingConfig, agent_path
from deceiver.core.training.threads import in_an_operation
from deceiver.core.training.timing import timed_stages
from deceiver.core.training.weights import save_weights, weights_sha256
from deceiver.core.views.fit import fit_of, fit_path, is_fitted, save_fit
from deceiver.core.views.fitting import Fitted, fit_view


def fitted_view(session: Session, config: TrainingConfig) -> Fitted:
    """Sprites are fitted afresh until the agent has a checkpoint, which holds the steps that they took."""
    run, setup = session.folder, config.setup
    begun = session.checkpoint("agent").exists() or agent_path(run).exists()
    if begun or not is_fitted(run, setup) or (fit_path(run).exists() and not setup.tries_sprites):
        return Fitted(fit_of(run, setup))
    session.say("fitting the view")
    with using_threads(1):
        fitted = fit_view(setup, stream_seed(config.seed, "view"), config.steps)
    if fitted.note:
        session.note(fitted.note)
    save_fit(run, fitted.fit)
    return fitted


def train(session: Session, config: TrainingConfig, method: Method, fitted: Fitted) -> None:
    compute = set_up_compute(config.device, config.precision, config.threads)
    session.say(f"computing on {compute}")
    threads = in_an_operation(config, compute.threads, large=method.has_large_networks)
    with flushing_denormals(), using_threads(threads):
        if not session.state.stages:
            session.plan(timed_stages(config, method, compute, fit=fitted.fit))
        method.session = session
        training = Training(config, compute, method, fitted.fit, fitted.played)
        with closing(training.play):
            _Job(session, training).run()


class _Job:
    def __init__(self, session: Session, training: Training) -> None:
        self.session, self.training, self.config = session, training, training.config
        self._worked_at = -1  # so that a method that is always due still lets the agent play

    def run(self) -> None:
        session, config, training = self.session, self.config, self.training
        session.report(action_names=training.play.action_names, compute=str(training.compute))
        view = (
            SPRITES
            if training.play.fit.scene
            else PIXELS
            if len(training.play.frame_shape) > 1
            else "vectors"
        )
        session.report(
            view=view if config.view in VIEWS else config.view, frame_shape=list(training.play.frame_shape)
        )
        session.stage("evaluate").total = config.evaluations * config.eval.episodes
        session.restore("agent", training)
        if training.play.restarted:
            session.note("The game does not repeat itself from a seed, so a resume began new episodes.")
        while self._next():
            self.count()
        self.publish()
        if training.evaluated_at < training.total:  # evaluation is off, so any score is of earlier weights
            session.report(score=None, score_clipped=None, score_normalised=None)
        if training.play.blank():
            session.note("Every frame of the game is the same, so there is nothing to learn from.")
        if not training.play.largest_reward and (limit := training.play.time_limit):
            session.note(f"No reward came within the game's own time limit, of {limit:,} steps an episode.")
        if not training.updates:
            session.note(f"The agent learnt nothing: its warm-up takes {config.agent.warmup_steps:,} steps.")

    def _next(self) -> bool:
        """Do what is due, if anything is."""
        session, training = self.session, self.training
        if self.evaluation_due():
            self.evaluate()
            if self.work_due():  # or a resume during the work would repeat the evaluation, and time it later
                session.save("agent", training)
        elif self.work_due():
            training.let_method_work()
            self._worked_at = training.done
        elif training.done < training.total:
            options = self.config.drive_options(training.total)
            session.drive("agent", training, until=self._pause, publish=self.publish, **options)
        else:
            return False
        return True

    def _pause(self) -> bool:
        self.count()
        return self.evaluation_due() or self.work_due()

    def work_due(self) -> bool:
        return self.training.done != self._worked_at and self.training.method.due()

    def evaluation_due(self) -> bool:
        every, done, last = self.config.eval.every_steps, self.training.done, self.training.evaluated_at
        return bool(every) and (done // every > last // every or last < self.training.total <= done)

    def count(self) -> None:
        self.session.report(env_steps=self.training.clock.counted, updates=self.training.updates)

    def publish(self) -> None:
        """Keep the run's weights and counts level with its checkpoint."""
        save_weights(agent_path(self.session.folder), self.training.learner.network)
        self.session.report(weights_sha256=weights_sha256(self.training.learner.network))
        self.count()

    def evaluate(self) -> None:
        session, config, training = self.session, self.config, self.training
        if session.state.results.get("score_random") is None:  # before the stage, whose pace it would blur
            session.report(score_random=random_score(config, session.check_stop))
        before = training.evaluated_at // config.eval.every_steps * config.eval.episodes
        advance = session.enter("evaluate", before)

        def on_step(finished: int) -> None:
            advance(before + finished)
            session.check_stop()

        episodes = play_episodes(
            training.learner, config, training.compute.threads, training.play.fit, on_step
        )
        found = findings(episodes, config)
        logged = {
            "eval/score": found.score,
            "eval/score_clipped": found.score_clipped,
            "eval/score_std": float(np.std([episode.score for episode in episodes])),
            "eval/distinct": found.distinct_games,
            "eval/env_steps": training.clock.counted,
        }
        session.log(training.done, logged)
        session.report(**found._asdict(), evaluated_at=training.done)
        if any(e.truncated and e.steps >= config.emulator.max_episode_steps for e in episodes):
            session.note(
                f"Some evaluation games were cut short at {config.emulator.max_episode_steps:,} steps."
            )
        training.evaluated_at = training.done
