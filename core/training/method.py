"""What the training loop needs of a method: what is in the learner's batches, and the work behind that."""

from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from deceiver.agents.mixing import ClipBuffer
from deceiver.agents.replay import Batch, Replay
from deceiver.core.errors import JobError
from deceiver.core.runs.checkpoint import Ring
from deceiver.core.runs.kinds import Needs
from deceiver.core.runs.session import Session
from deceiver.core.runs.state import Stage
from deceiver.core.seeds import stream_seed
from deceiver.core.training.memory import checkpoint_bytes, learning_bytes, replay_bytes
from deceiver.core.training.settings import TrainingConfig

if TYPE_CHECKING:
    from deceiver.agents.learner import Learner
    from deceiver.core.compute import Compute
    from deceiver.core.training.play import Play


class Clock:
    """Steps that others `spent` of the budget move the schedules on and earn their updates too.

    So every method ends with the same steps and the same updates.
    """

    def __init__(self, play: "Play", total: int) -> None:
        self._play, self.total = play, total
        self.spent = {"view": play.fit.steps}  # by purpose
        self.on_top: dict[str, int] = {}  # counted, but not against the budget

    @property
    def step(self) -> int:
        return self._play.steps + sum(self.spent.values())

    @property
    def counted(self) -> int:
        return self.step + sum(self.on_top.values())


class Context(NamedTuple):
    """The parts of a run that a method may use."""

    play: "Play"
    learner: "Learner"
    clock: Clock
    compute: "Compute"
    rng: np.random.Generator  # that draws the real samples


class Trial(NamedTuple):
    """A moment of the run's real work, from which its stages are timed."""

    context: Context
    timed: Callable[[Callable[[], object]], float]
    step_seconds: float  # of one game
    act_seconds: float  # for all the games at once


class Method:
    """As it stands it is `none`. It is made from the settings alone, and must stay quick until `start`."""

    settings: ClassVar[tuple[str, ...]] = ()  # how the keys start that it uses, beside the loop's own
    has_large_networks = False  # whose operations are worth sharing among threads
    share: float = 0.0  # of each batch, which `draw` gives
    samples: ClipBuffer | None = None
    session: Session

    def __init__(self, config: TrainingConfig) -> None:
        self.config = config
        self.rng = np.random.default_rng(stream_seed(config.seed, "method"))

    # Before the run

    def check(self, frame_shape: tuple[int, ...], actions: int) -> None:
        """Raise `InputError` if it does not suit such a game."""

    def needs(self) -> Needs:
        """At the run's peak, with the agent's own and without the libraries'."""
        return Needs(learning_bytes(self.config), checkpoint_bytes(self.config, replay_bytes(self.config)))

    def for_a_trial(self) -> "Method":
        """One whose batches cost as much, and that may be thrown away."""
        return Method(self.config)

    def stages(self, agent: Stage, trial: Trial) -> list[Stage]:
        """Its own and the `agent`'s, in order, each at its greatest length."""
        return [agent]

    def shared_work(self) -> str:
        """Runs with equal text here do some work once between them."""
        return ""

    # While it runs

    def join(self, context: Context) -> None:
        self.context, self.learner, self.clock = context, context.learner, context.clock
        self.replay: Replay = context.play.replay

    def start(self) -> None:
        """Make what it needs. On a resume, `restore` follows."""

    def after_step(self) -> Mapping[str, float] | None:
        """After each step of all the games. What it returns is logged."""
        return None

    def due(self) -> bool:
        """Whether the agent is to pause, and be saved, for `work`."""
        return False

    def work(self) -> None:
        """A run that stops or dies in here starts it again from the pause."""

    def stage(self, name: str, total: int) -> Iterator[int]:
        """`range(total)`, for a loop in `work` that shows as a stage and can be stopped."""
        if all(stage.name != name for stage in self.session.state.stages):
            self.session.state.stages = [*self.session.state.stages, Stage(name, total, "turns")]
        self.session.stage(name).total = total
        advance = self.session.enter(name, 0)
        for number in range(total):
            self.session.check_stop()
            yield number
            advance(number + 1)

    def real(self, count: int) -> Batch:
        """Samples of the replay, as the learner's own are."""
        agent = self.config.agent
        return self.replay.batch(self.replay.draw(count, self.rng), n_step=agent.n_step, gamma=agent.gamma)

    def draw(self, count: int) -> Batch:
        """The samples of its own that end a batch."""
        if not self.samples:
            raise JobError(f"The method {self.config.method} has a share, but no draw(count) to fill it.")
        return self.samples.draw(count, self.rng)

    def transform(self, batch: Batch) -> Batch:
        """The whole batch, last of all."""
        return batch

    def rings(self) -> dict[str, Ring]:
        return {}

    def state(self) -> dict[str, Any]:
        """All that `restore` needs but `rng`, as dicts and lists of arrays, tensors and plain values."""
        return {}

    def restore(self, state: dict[str, Any]) -> None:
        pass
