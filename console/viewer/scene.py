"""What a window or an export needs of the thing that it shows."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from threading import Thread
from typing import Any, NamedTuple, TypeVar

from pygame import Rect

from deceiver.console.viewer.canvas import Canvas

Item = TypeVar("Item")


class Key(NamedTuple):
    """`actions` is by input name: a typed character, a key's name, or `pad` and a gamepad's button."""

    caps: str
    label: str  # in the footer; empty leaves the key to the help
    about: str
    actions: Mapping[str, Callable[[], object]]
    repeats: bool = False


class Scene(ABC):
    size = (1120, 680)  # the least room that it needs, in its own units
    last_frame_seconds = 1.5  # of a recording, before it starts again
    name: str

    def __init__(self) -> None:
        self.notice = ""  # shown until the next key
        self.held: set[str] = set()  # the inputs that are down
        self._work: tuple[Future[Any], Callable[[Any], object]] | None = None

    @abstractmethod
    def heading(self) -> tuple[str, str]:
        """What is shown, and a line about it."""

    @abstractmethod
    def keys(self) -> list[Key]:
        """Those that apply now. Of two for one input, the first counts."""

    @abstractmethod
    def draw_tools(self, canvas: Canvas, header: Rect) -> int:
        """Controls at the right of the header. Returns their left edge."""

    @abstractmethod
    def draw(self, canvas: Canvas, area: Rect) -> None: ...

    @property
    @abstractmethod
    def period(self) -> float | None:
        """Seconds until the next `tick`, or None while nothing moves."""

    @abstractmethod
    def tick(self) -> None: ...

    @property
    @abstractmethod
    def ended(self) -> bool:
        """Whether a recording stops here."""

    def refresh(self) -> bool:
        """Called about once a second, to catch up with files. True if the picture must change."""
        return False

    @property
    def busy(self) -> bool:
        return self._work is not None

    def start(self, job: Callable[[], Item], then: Callable[[Item], object], *, daemon: bool = False) -> None:
        """Do a slow job on another thread. The result of one that is still under way is dropped.

        The process does not wait for a `daemon` when it exits, which torch does not survive.
        """
        future: Future[Item] = Future()

        def work() -> None:
            try:
                future.set_result(job())
            except Exception as error:
                future.set_exception(error)

        self._work = future, then
        Thread(target=work, daemon=daemon).start()

    def collect(self, *, wait: bool = False) -> bool:
        """Hand over the job's result, or raise its error, if it has ended."""
        if not self._work or not (wait or self._work[0].done()):
            return False
        (future, then), self._work = self._work, None
        then(future.result())
        return True


def following(choices: Sequence[Item], current: Item, step: int = 1) -> Item:
    """The next of the choices, in a ring."""
    return choices[(choices.index(current) + step) % len(choices)] if current in choices else choices[0]
