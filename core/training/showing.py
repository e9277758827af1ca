"""A run's agent playing one step at a time, with what it sees and thinks on show."""

from collections import deque

from deceiver.agents.replay import Frames
from deceiver.core.compute import set_up_compute
from deceiver.core.runs.folder import RunFolder
from deceiver.core.training.episode import LocalEpisode, evaluation_seed
from deceiver.core.training.settings import training_config
from deceiver.core.training.weights import load_policy
from deceiver.core.views.fit import fit_of
from deceiver.core.views.frames import pictured
from deceiver.core.views.opening import open_viewed
from deceiver.core.views.sprites.drawing import Painter
from deceiver.core.views.sprites.sight import Sight, sight_of

HISTORY_STEPS = 300


class Showing:
    """The games are those of the run's evaluations, in order, unless `seed` is another than the run's.

    `values` are the Q-values of the present state, and `action` is what the next `step` will do.
    """

    def __init__(self, run: RunFolder, seed: int | None = None) -> None:
        set_up_compute("cpu", threads=1)  # one state at a time gains nothing from more
        self.run, self.policy, self.config = run, load_policy(run), training_config(run)
        self.seed = self.config.seed if seed is None else seed
        fit = fit_of(run, self.config.setup)
        self.viewed, self.scene = open_viewed(self.config.setup, fit, rendered=True), fit.scene
        self._painter = Painter(fit.scene) if fit.scene else None
        self.game = self.viewed.game
        self.history: deque[tuple[float, float]] = deque(maxlen=HISTORY_STEPS)  # (best Q-value, reward)
        self.scores: dict[int, float] = {}  # of the games that have ended, by number
        self.begin(0)

    def reload(self) -> None:
        """Take up the weights of the run's latest checkpoint."""
        self.policy = load_policy(self.run)

    def frames(self) -> Frames:
        """Those of the present state, as pictures. Of sprites there is only the last, in colour."""
        if self._painter:
            return self._painter.pictures(self.episode.stack[-1:])
        background = getattr(self.policy.network, "background", None)
        return pictured(self.episode.stack, None if background is None else background.numpy())

    def sight(self) -> Sight | None:
        """Of the last frame, if the game is seen as sprites."""
        return sight_of(self.episode.stack[-1], self.scene) if self.scene else None

    def begin(self, number: int) -> None:
        self.number, self.over = number, False
        self.episode = LocalEpisode(self.viewed, evaluation_seed(self.seed, number))
        self.history.clear()
        self._choose(0.0)

    def step(self) -> None:
        """Does nothing once the game is over."""
        if self.over:
            return
        step = self.episode.step(self.action)
        self.over = step.terminated or step.truncated
        if self.over:
            self.scores[self.number] = self.game.score
        self._choose(step.reward)

    def _choose(self, reward: float) -> None:
        self.values = self.policy.values(self.episode.stack[None])[0]
        self.greedy = int(self.values.argmax())
        self.action = self.episode.explored(self.greedy, self.config.eval.epsilon)
        self.history.append((float(self.values.max()), reward))
