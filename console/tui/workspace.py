"""What every screen shares: the runs as last read, and how the user has chosen to look at them."""

import asyncio
import time
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from textual.message import Message
from textual.screen import Screen
from textual.strip import Strip

from deceiver.console.tui.text import hint, line
from deceiver.console.tui.theme import Palette
from deceiver.core.runs.histories import Histories
from deceiver.core.runs.listing import Entry, Listing

if TYPE_CHECKING:
    from deceiver.core.errors import DeceiverError
    from deceiver.core.reports.standings import Standings
    from deceiver.core.runs.curves import Axis

SMOOTHING = (0.0, 0.005, 0.01, 0.02, 0.05, 0.1)
_ANSWER_SECONDS = 0.12
_PROGRESS_SECONDS = 0.7


@dataclass(frozen=True)
class Lens:
    """How curves are drawn."""

    axis: "Axis" = "steps"
    smoothing: float = 0.01
    logarithmic: bool = False

    def hints(self, palette: Palette) -> Strip:
        smoothing = f"smoothing {100 * self.smoothing:g}%" if self.smoothing else "no smoothing"
        return line(
            *hint("-", "", "screen.smooth(-1)", palette)[:1],
            *hint("+", smoothing, "screen.smooth(1)", palette),
            *hint("x", f"by {self.axis}", "screen.switch_axis", palette),
            *hint("y", "logarithmic" if self.logarithmic else "linear", "screen.switch_scale", palette),
        )


@dataclass
class Workspace:
    listing: Listing = field(default_factory=Listing)
    histories: Histories = field(default_factory=Histories)
    lens: Lens = Lens()
    marked: set[str] = field(default_factory=set)
    thresholds: dict[str, float] = field(default_factory=dict)  # being tried, by run
    sweep: str = ""  # the one that is selected, or about to appear
    # By sweep, each with what it was worked out from.
    standings: dict[str, tuple[Hashable, "Standings | DeceiverError"]] = field(default_factory=dict)
    last_input: float = 0.0

    async def lull(self) -> None:
        """Work in the background waits here between its slices, until the last key has been answered."""
        await asyncio.sleep(0.001)
        while (wait := self.last_input + _ANSWER_SECONDS - time.monotonic()) > 0:
            await asyncio.sleep(wait)


@dataclass
class Launch(Message):
    """Asks the app to start `deceiver` with these arguments, and to report if that fails."""

    arguments: Sequence[str]
    announcement: str
    concludes: bool = False  # its last line of output is worth telling


class LiveScreen(Screen[None]):
    """A screen that keeps up with the runs."""

    ALLOW_IN_MAXIMIZED_VIEW = "KeyBar, .-textual-system"
    ANNOUNCES_RUNS = True  # whether the end of each run gets a notice

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace

    def catch_up(self) -> None:
        """Show the listing as it now is. The app calls this on the screen in front, once a second."""

    def redraw(self) -> None:
        """Draw again from what has been read."""

    def restyle(self) -> None:
        """The theme has changed."""
        self.redraw()

    def follow(self, entries: Sequence[Entry]) -> None:
        """Read these runs' new metrics and redraw: at once if they are few, and else as they come in."""
        self.workspace.histories.follow(entries)
        if self.workspace.histories.read_on():
            self.run_worker(self._read_on, group="history", exclusive=True)  # type: ignore[arg-type]
        self.redraw()

    async def _read_on(self) -> None:
        drawn_at = time.monotonic()
        while self.is_active:
            await self.workspace.lull()
            if not self.workspace.histories.read_on():
                self.redraw()
                return
            if time.monotonic() - drawn_at > _PROGRESS_SECONDS:
                self.redraw()
                drawn_at = time.monotonic()

    def _adjust(self, change: Callable[[Lens], Lens]) -> None:
        self.workspace.lens = change(self.workspace.lens)
        self.redraw()

    def action_smooth(self, step: int) -> None:
        index = min(len(SMOOTHING) - 1, max(0, SMOOTHING.index(self.workspace.lens.smoothing) + step))
        self._adjust(lambda lens: replace(lens, smoothing=SMOOTHING[index]))

    def action_switch_axis(self) -> None:
        self._adjust(lambda lens: replace(lens, axis="time" if lens.axis == "steps" else "steps"))

    def action_switch_scale(self) -> None:
        self._adjust(lambda lens: replace(lens, logarithmic=not lens.logarithmic))
