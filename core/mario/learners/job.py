"""Train one of the paper's agents inside a run, an episode at a time."""

import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from deceiver.agents.linear import Diverged
from deceiver.core.errors import JobError
from deceiver.core.mario.episodes import Episodes
from deceiver.core.mario.evaluation import evaluate, note_obstacles, summarise
from deceiver.core.mario.learners.pilot import Knowledge, Pilot, heuristic
from deceiver.core.mario.learners.run import AGENT_FILE, AgentConfig, levels_of
from deceiver.core.mario.levels.tiles import TILE_PX
from deceiver.core.mario.stall import Stall
from deceiver.core.mario.state import Status
from deceiver.core.runs.files import save_tree
from deceiver.core.runs.session import Session
from deceiver.core.runs.state import Stage
from deceiver.core.seeds import stream_seed

ITERATION_SECONDS = 0.02
_TERMINAL = (Status.FINISHED, Status.KILLED, Status.FELL)


def train_agent(session: Session, config: AgentConfig) -> None:
    session.plan([Stage("train", config.iterations, "iterations", ITERATION_SECONDS)])
    training = Training(session, config)
    if config.levels:  # a generated level comes with its proof
        note_obstacles(session, training.levels)
    session.drive("train", training, publish=training.publish)
    knowledge, outcomes = training.knowledge, []
    for level in training.levels:
        session.check_stop()
        outcomes.append(evaluate(lambda seed: Pilot(knowledge, seed) if knowledge else heuristic, level))
    summary = summarise(outcomes)
    session.report(score=100 * summary.progress, games=summary.games, distinct_games=summary.distinct_games)
    if 2 * training.totals["stuck"] > config.iterations:
        session.note(
            f"The agent got no further for ten seconds in {training.totals['stuck']:,.0f} of "
            f"{config.iterations:,} iterations, which were cut short."
        )


class Training:
    """Each iteration has random streams of its own, so a resumed run repeats an unbroken one exactly."""

    def __init__(self, session: Session, config: AgentConfig) -> None:
        self._session, self._config = session, config
        self.levels = levels_of(session.folder)
        self._episodes = Episodes(1, self.levels, "paper", 1, config.checkpoints)
        self.knowledge = None if config.agent == "heuristic" else Knowledge(config)
        self._weight_history: list[Any] = []
        self.totals = dict.fromkeys(("ticks", "finished", "stuck", "distance", "greatest"), 0.0)
        self.done, self.total = 0, config.iterations

    def run(self) -> Iterator[dict[str, float]]:
        while self.done < self.total:
            try:
                metrics = self._iterate()
            except Diverged as error:
                raise JobError(
                    f"The weights diverged in iteration {self.done + 1:,}: {error}.",
                    f"Start a new run with a learning_rate below {self._config.learning_rate:g}.",
                ) from None
            self.done += 1
            for name in ("ticks", "finished", "stuck", "distance"):
                self.totals[name] += metrics[f"train/{name}"]
            self.totals["greatest"] = max(self.totals["greatest"], metrics["train/distance"])
            yield metrics | self._learning_metrics()

    def _iterate(self) -> dict[str, float]:
        config, episodes, knowledge = self._config, self._episodes, self.knowledge
        episodes.begin(0, np.random.default_rng(stream_seed(config.seed, "level", self.done)))
        game, actions, total = episodes.games[0], np.zeros(1, np.int64), 0.0
        stall, epsilon = Stall(game), config.epsilon_at(self.done)
        pilot = knowledge and Pilot(knowledge, stream_seed(config.seed, "moves", self.done), epsilon)
        if knowledge:
            knowledge.learner.begin()
        action, over = (pilot or heuristic)(game), 0
        while not (over or stall.stuck):
            actions[0] = action
            rewards, over = episodes.step(actions)
            total += rewards.item()
            if not (knowledge and pilot):
                action = heuristic(game)
                continue
            state, taken = pilot.state, action
            knowledge.explorer.count(pilot.row, taken)
            following = None
            if not (over and game.status in _TERMINAL):  # an episode that is only cut short has a future
                action = pilot(game)
                following = pilot.state, action
            knowledge.learner.learn(state, taken, rewards.item(), following)
        episodes.note_checkpoint(0)
        metrics = {
            "train/distance": game.progress * (game.state.finish_x / TILE_PX - game.level.start.column - 0.5),
            "train/finished": game.status == Status.FINISHED,
            "train/stuck": not over,
            "train/return": total,
            "train/ticks": game.state.tick,
        } | ({"train/epsilon": epsilon} if knowledge else {})
        return {name: float(value) for name, value in metrics.items()}

    def _learning_metrics(self) -> dict[str, float]:
        if not (knowledge := self.knowledge):
            return {}
        if len(knowledge.index) == self._config.max_states:
            self._session.note(
                f"The tables are full at {self._config.max_states:,} states, so later ones are not "
                "remembered. A larger max_states holds more."
            )
        metrics = {"train/states": float(len(knowledge.index))}
        if knowledge.is_linear:
            weights, history = knowledge.learner.weights.astype(np.float32), self._weight_history
            metrics["weights/change"] = float(np.linalg.norm(weights - (history[-1] if history else 0)))
            history.append(weights)
        return metrics

    def _learnt(self) -> dict[str, Any]:
        history = np.array(self._weight_history, np.float32)
        return self.knowledge.state() | {"weight_history": history} if self.knowledge else {}

    def state(self) -> dict[str, Any]:
        passed = [level in self._episodes.passed_checkpoints for level in self.levels]
        return {"done": self.done, "totals": self.totals, "passed": passed, "learnt": self._learnt()}

    def restore(self, state: dict[str, Any]) -> None:
        self.done, self.totals = state["done"], state["totals"]
        passed = zip(self.levels, state["passed"], strict=True)
        self._episodes.passed_checkpoints = {level for level, is_passed in passed if is_passed}
        if self.knowledge:
            self.knowledge.restore(state["learnt"])
            self._weight_history = list(state["learnt"]["weight_history"])

    def publish(self) -> None:
        totals, session = self.totals, self._session
        session.report(
            agent=self._config.agent,
            mean_distance=totals["distance"] / max(self.done, 1),
            greatest_distance=totals["greatest"],
            finishes=int(totals["finished"]),
            env_steps=int(totals["ticks"]),
            updates=int(totals["ticks"]) if self.knowledge else 0,
        )
        if learnt := self._learnt():
            save_tree(session.folder.path / AGENT_FILE, learnt)
            digest = hashlib.sha256(learnt["weights"]).hexdigest()
            session.report(states=len(learnt["states"]), weights_sha256=digest)
