"""Pause, step and speed, the same wherever a game plays."""

from collections.abc import Callable
from functools import partial

from pygame import Rect

from deceiver.console.viewer.canvas import Canvas
from deceiver.console.viewer.scene import Key
from deceiver.console.viewer.widgets import switch, switch_width

SPEEDS = (0.25, 0.5, 1.0, 2.0, 4.0, 16.0)
REST_SECONDS = 2.0  # for which the end of a game stays up


class Playback:
    def __init__(self, steps_per_second: float, step: Callable[[], None]) -> None:
        self.steps_per_second, self._step = steps_per_second, step
        self.speed, self.paused = 1.0, False

    def period(self, *, resting: bool) -> float | None:
        if self.paused:
            return None
        return REST_SECONDS / max(self.speed, 1) if resting else 1 / (self.steps_per_second * self.speed)

    def keys(self) -> list[Key]:
        slower, faster = partial(self._shift, -1), partial(self._shift, 1)
        return [
            Key(
                "P",
                "play" if self.paused else "pause",
                "Pause or play",
                dict.fromkeys(("p", "space", "pad start"), self._toggle),
            ),
            Key(".", "step", "Pause, and go on by one step", {".": self._single_step}, repeats=True),
            Key("- +", "speed", "Slower or faster", {"-": slower, "+": faster, "=": faster}),
        ]

    def draw(self, canvas: Canvas, header: Rect) -> int:
        """Returns the left edge."""
        labels = {0.0: "paused"} | {speed: f"{speed:g}x" for speed in SPEEDS}
        left = header.right - switch_width(canvas, labels.values())
        switch(canvas, (left, header.centery), labels, 0.0 if self.paused else self.speed, self._choose)
        return left

    def _choose(self, speed: float) -> None:
        self.speed, self.paused = speed or self.speed, not speed

    def _toggle(self) -> None:
        self.paused = not self.paused

    def _single_step(self) -> None:
        self.paused = True
        self._step()

    def _shift(self, steps: int) -> None:
        self.speed = SPEEDS[min(max(SPEEDS.index(self.speed) + steps, 0), len(SPEEDS) - 1)]
