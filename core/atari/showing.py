"""A run's agent playing one step at a time, with what it sees and thinks on show."""

from collections import deque

from deceiver.core.atari.config import AtariConfig
from deceiver.core.atari.game import Game, evaluation_seed
from deceiver.core.atari.models import load_policy
from deceiver.core.atari.simulator import open_game
from deceiver.core.atari.view import view_of
from deceiver.core.compute import set_up_compute
from deceiver.core.runs.folder import RunFolder

HISTORY_STEPS = 300


class Showing:
    """The games are those of the run's evaluations, in order, unless `seed` is another than the run's.

    `values` are the Q-values of the present state, and `action` is what the next `step` will do.
    """

    def __init__(self, run: RunFolder, seed: int | None = None) -> None:
        set_up_compute("cpu", threads=1)  # one state at a time gains nothing from more
        self.run, self.policy, self.config = run, load_policy(run), run.config(AtariConfig)
        self.seed = self.config.seed if seed is None else seed
        self.emulator = open_game(self.config, view_of(run, self.config))
        self.history: deque[tuple[float, float]] = deque(maxlen=HISTORY_STEPS)  # (best Q-value, reward)
        self.scores: dict[int, float] = {}  # of the games that have ended, by number
        self.begin(0)

    def reload(self) -> None:
        """Take up the weights of the run's latest checkpoint."""
        self.policy = load_policy(self.run)

    def begin(self, number: int) -> None:
        self.number, self.over = number, False
        self.game = Game(self.emulator, evaluation_seed(self.seed, number))
        self.history.clear()
        self._choose(0.0)

    def step(self) -> None:
        """Does nothing once the game is over."""
        if self.over:
            return
        step = self.game.step(self.action)
        self.over = step.terminated or step.truncated
        if self.over:
            self.scores[self.number] = self.emulator.score
        self._choose(step.reward)

    def _choose(self, reward: float) -> None:
        self.values = self.policy.values(self.game.stack[None])[0]
        self.greedy = int(self.values.argmax())
        self.action = self.game.explored(self.greedy, self.config.eval.epsilon)
        self.history.append((float(self.values.max()), reward))
