"""Train the deep agent inside a run."""

import hashlib
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from deceiver.agents.dense import DenseQNetwork
from deceiver.agents.dqn import DQN
from deceiver.agents.learner import Task
from deceiver.agents.lockstep_replay import LockstepReplay
from deceiver.agents.settings import AgentSettings
from deceiver.core.compute import flushing_denormals, seeded, set_up_compute
from deceiver.core.errors import JobError
from deceiver.core.mario.deep.pilot import Brain, DeepPilot
from deceiver.core.mario.deep.practice import Games, Step
from deceiver.core.mario.deep.run import DEEP, STEP_SECONDS, DeepConfig, Material, material_of
from deceiver.core.mario.deep.stream import FRESH_EVERY_STEPS, Stream
from deceiver.core.mario.engine import centred
from deceiver.core.mario.evaluation import evaluate, note_obstacles, summarise
from deceiver.core.mario.learners.pilot import RANDOM_MOVE_WEIGHTS
from deceiver.core.mario.learners.run import AGENT_FILE
from deceiver.core.mario.state import ACTION_NAMES
from deceiver.core.runs.session import Session
from deceiver.core.runs.state import Stage
from deceiver.core.seeds import stream_seed

LOGGED_POINTS = 500
WARMUP_ROWS = 40  # steps of each game before the first update
DIVERGED = 100  # times the largest value that the rewards allow
TILES_PER_TICK = 0.7  # at most
_MOVE_CHANCES = np.cumsum(RANDOM_MOVE_WEIGHTS) / sum(RANDOM_MOVE_WEIGHTS)


def train_deep(session: Session, config: DeepConfig) -> None:
    set_up_compute("cpu", "float32", config.threads)
    session.plan([Stage("train", config.steps, "steps", STEP_SECONDS)])
    material = material_of(session.folder)
    note_obstacles(session, material.real)
    training = Training(session, config, material)
    with flushing_denormals():
        session.drive(
            "train", training, log_every=max(config.steps // LOGGED_POINTS, 1), publish=training.publish
        )


def _network(config: DeepConfig) -> DenseQNetwork:
    # Terrain fills most of a view. The few inputs that tell of enemies and of Mario count for more.
    gains = np.full(centred.SIZE, 3 / centred.FULL, np.float32)
    gains[: centred.TERRAIN_SIZE] = 1 / centred.FULL
    width = config.agent.width
    return DenseQNetwork(gains, [width, *[width // 2] * (config.agent.depth - 1)], len(ACTION_NAMES))


class Training:
    def __init__(self, session: Session, config: DeepConfig, material: Material) -> None:
        self._session, self._config, self._tests = session, config, material.tests
        agent, play = config.agent, config.play
        settings = AgentSettings(
            action_gap=agent.action_gap,
            loss="squared",
            learning_rate=agent.learning_rate,
            weight_decay=agent.weight_decay,
            cooldown_share=agent.cooldown_share,
        )
        self._network = seeded(stream_seed(config.seed, "network"), partial(_network, config))
        task = Task(len(ACTION_NAMES), settings, config.steps)
        self._dqn = DQN(task, self._network)
        self._replay = LockstepReplay(agent.replay_rows, play.games, centred.SIZE)
        self._rng = np.random.default_rng(stream_seed(config.seed, "moves"))
        self._stream = Stream(config, material)
        self._stream.refresh(0, self.brain)
        self._games = Games(play, self._stream.levels, stream_seed(config.seed, "games"))
        # Each game has its own share of random moves, as in Ape-X.
        self._epsilons = play.epsilon * np.geomspace(1, 0.02, play.games)
        best_return = play.tile_reward * TILES_PER_TICK * play.hold_ticks / (1 - agent.gamma)
        self._value_limit = (
            DIVERGED * (1 + best_return + play.idle_cost / (1 - agent.gamma)) / (1 - agent.action_gap)
        )
        self._updates, self._results = 0, dict[str, float]()
        self.done, self.total = 0, config.steps

    def brain(self) -> Brain:
        return Brain(self._network.layers(), self._config.play.hold_ticks)

    def run(self) -> Iterator[dict[str, float]]:
        config = self._config
        while self.done < self.total:
            step = self._play()
            metrics = {
                "train/reward": float(step.rewards.mean()),
                "train/deaths": 1000 * float(step.died.mean()),
                "train/stalls": 1000 * float(step.stuck.mean()),
            }
            for _ in range(config.agent.updates if self._replay.written > WARMUP_ROWS else 0):
                metrics |= self._update()
            before, self.done = self.done, min(self.done + config.play.games, self.total)
            if (turn := self.done // FRESH_EVERY_STEPS) > before // FRESH_EVERY_STEPS:
                self._stream.refresh(turn, self.brain)
                self._games.envs.episodes.levels = self._stream.levels
            if self.done * config.eval.times // self.total > before * config.eval.times // self.total:
                self._evaluate()
            yield metrics

    def _play(self) -> Step:
        views, rng = self._games.views, self._rng
        actions = np.searchsorted(_MOVE_CHANCES[:-1], rng.random(len(views)))
        if self._updates:
            greedy = rng.random(len(views)) >= self._epsilons
            actions[greedy] = self._dqn.values(views).argmax(axis=1)[greedy]
        step = self._games.step(actions)
        # The finish is not in view, so for the agent a level goes on.
        self._replay.add(views, actions, step.rewards, step.died, step.finished | step.stuck)
        return step

    def _update(self) -> dict[str, float]:
        agent = self._config.agent
        batch = self._replay.sample(agent.batch_size, self._rng, n_step=agent.n_step, gamma=agent.gamma)
        if not len(batch.actions):
            return {}
        loss, _, values = self._dqn.update(batch, self.done)
        if not (largest := np.abs(values).max()) < self._value_limit:
            raise JobError(
                f"The weights diverged after {self.done:,} steps: an action's value reached {largest:.3g}.",
                f"Start a new run with an agent.learning_rate below {agent.learning_rate:g}.",
            )
        self._updates += 1
        if self._updates % agent.target_updates == 0:
            self._dqn.copy_to_target()
        return {"losses/td": loss, "losses/q": float(values.mean())}

    def _evaluate(self) -> None:
        player = partial(DeepPilot, self.brain())
        summary = summarise(evaluate(player, level, self._config.eval.episodes) for level in self._tests)
        self._results = {
            "score": 100 * summary.progress,
            "finish_rate": summary.finish_rate,
            "stuck_rate": summary.stuck_rate,
        }
        self._session.log(self.done, {f"eval/{name}": value for name, value in self._results.items()})
        self._results |= {"games": summary.games, "distinct_games": summary.distinct_games}
        self._session.report(**self._results)

    def _parts(self) -> dict[str, Any]:
        return {"dqn": self._dqn, "replay": self._replay, "stream": self._stream, "games": self._games}

    def state(self) -> dict[str, Any]:
        own = {"done": self.done, "updates": self._updates, "results": self._results}
        parts = {name: part.state() for name, part in self._parts().items()}
        return own | {"rng": self._rng.bit_generator.state} | parts

    def restore(self, state: dict[str, Any]) -> None:
        self.done, self._updates, self._results = state["done"], state["updates"], state["results"]
        self._rng.bit_generator.state = state["rng"]
        for name, part in self._parts().items():
            part.restore(state[name])

    def publish(self) -> None:
        brain, session, stream = self.brain(), self._session, self._stream
        brain.save(session.folder.path / AGENT_FILE)
        digest = hashlib.sha256(b"".join(array.tobytes() for layer in brain.layers for array in layer))
        session.report(agent=DEEP, source=self._config.source, **self._results)
        session.report(env_steps=self.done, updates=self._updates, weights_sha256=digest.hexdigest())
        if stream.made:
            session.report(generated_levels=stream.made)
        if stream.search_steps:
            session.report(search_steps=stream.search_steps)
        if self.done == self.total and (stuck := self._results["stuck_rate"]) > 0.5:
            session.note(
                f"The agent got no further for ten seconds in {stuck:.0%} of its last evaluation's episodes. "
                "If those levels can be finished, train it for more steps."
            )
