"""The sample viewer: what is chosen, and the keys that choose it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, get_args

import numpy as np
from pygame import Rect

from deceiver.console.viewer import sample_detail, sample_grid
from deceiver.console.viewer.canvas import Canvas
from deceiver.console.viewer.scene import Key, Scene, following
from deceiver.console.viewer.widgets import banner, switch, switch_width
from deceiver.core.errors import InputError
from deceiver.core.methods.clips.outputs import Integers
from deceiver.core.methods.gallery import SOURCES, Gallery, RunGalleries, Selection, Source, Verdict
from deceiver.core.methods.registry import generates

if TYPE_CHECKING:
    from deceiver.core.methods.deceiver.denoising import Emerging

FRESH_COUNT = 18
CARD_WIDTHS = (130, 190, 92)
_LAST = -1  # of a clip's frames, however many it has
_FRAME_SECONDS = 0.3
_EMERGING_SECONDS = 3.0  # at least, however fast the model is


class SamplesScene(Scene):
    name = "Samples"

    def __init__(
        self, run: RunGalleries, selection: Selection, *, threshold: float | None = None, seed: int = 0
    ) -> None:
        super().__init__()
        self.run, self.selection, self.chosen_threshold = run, selection, threshold
        self.chosen_source: Source | None = None  # None follows the run to the best that it has
        self.fresh: Emerging | None = None
        self.detail = self.animated = False
        self._frame = _LAST
        self.card_width = CARD_WIDTHS[0]
        self.place = self.top_row = 0  # in `shown`, and of the grid
        self.columns = self.rows = 1  # as last drawn
        self.shown: Integers = np.zeros(0, np.int64)
        self._seed = seed
        self._draws: Iterator[Emerging] | None = None
        self._select()

    @property
    def galleries(self) -> dict[Source, Gallery]:
        return self.run.galleries | ({"fresh": self.fresh.gallery} if self.fresh else {})

    @property
    def source(self) -> Source:
        if self.chosen_source in self.galleries or self.chosen_source == "fresh":
            return self.chosen_source
        return next((source for source in SOURCES if source in self.galleries), "synthetic")

    @property
    def gallery(self) -> Gallery | None:
        return self.galleries.get(self.source)

    @property
    def frames(self) -> int:
        """Of each clip."""
        return gallery.clips.shape[1] if (gallery := self.gallery) else 1

    @property
    def frame(self) -> int:
        return self._frame % self.frames

    @property
    def threshold(self) -> float:
        return self.run.threshold if self.chosen_threshold is None else self.chosen_threshold

    @property
    def current(self) -> int | None:
        """The chosen clip's number in the gallery."""
        return int(self.shown[self.place]) if len(self.shown) else None

    def _select(self) -> None:
        """The chosen clip stays chosen if it still shows."""
        current, gallery = self.current, self.gallery
        self.shown = self.selection.indices(gallery, self.threshold) if gallery else self.shown[:0]
        still = np.flatnonzero(self.shown == current)
        self.go_to(int(still[0]) if still.size else self.place)

    def go_to(self, place: int) -> None:
        self.place = max(min(place, len(self.shown) - 1), 0)

    def open(self, place: int) -> None:
        self.go_to(place)
        self.detail = self.animated = True

    def open_number(self, number: int) -> None:
        if number not in self.shown:
            if 0 <= number < (count := len(self.gallery or ())):
                raise InputError(f"The filters hide sample {number}.", "Leave them out.")
            raise InputError(f"There is no {self.source} sample {number}.", f"There are {count:,}, from 0.")
        self.open(self.shown.tolist().index(number))

    def choose(self, field: str, value: Any) -> None:
        """Change one field of the selection, and go back to the top."""
        self.selection = replace(self.selection, **{field: value})
        self._select()
        self.go_to(0)

    def set_threshold(self, threshold: float | None) -> None:
        self.chosen_threshold = None if threshold is None else min(max(round(threshold, 2), 0.0), 1.0)
        self._select()

    def show(self, source: Source) -> None:
        if source == "fresh" and not self.fresh:
            self.draw_fresh()
        self.chosen_source = source
        self._select()
        self.go_to(0)

    def draw_fresh(self) -> None:
        if self.busy and not self.fresh:
            return
        seed, self._seed = self._seed, self._seed + 1

        def draws() -> Iterator["Emerging"]:
            from deceiver.core.methods.deceiver.denoising import (
                fresh_samples,  # torch takes seconds to import
            )

            yield from fresh_samples(self.run.run, count=FRESH_COUNT, seed=seed)

        self.fresh, self.chosen_source = None, "fresh"
        self._select()
        self._denoise(draws())

    def _denoise(self, draws: Iterator["Emerging"]) -> None:
        def arrived(emerging: "Emerging") -> None:
            self.fresh, self._draws = emerging, draws if emerging.step < emerging.steps else None
            self._select()

        self._draws = None
        self.start(partial(next, draws), arrived)

    @property
    def period(self) -> float | None:
        if self._draws and self.fresh:
            return min(_EMERGING_SECONDS / self.fresh.steps, _FRAME_SECONDS)
        return _FRAME_SECONDS if self.animated and not self.busy and len(self.shown) else None

    @property
    def ended(self) -> bool:
        return not self._draws and self.frame == self.frames - 1

    def tick(self) -> None:
        if self._draws:
            self._denoise(self._draws)
        else:
            self._frame = self.frame + 1

    def play_clips(self) -> None:
        """From their first frame."""
        self.animated, self._frame, self.last_frame_seconds = True, 0, _FRAME_SECONDS

    def refresh(self) -> bool:
        if changed := self.run.refresh():
            self._select()
        return changed

    def keys(self) -> list[Key]:
        selection, page = self.selection, self.columns * self.rows

        def move(**steps: int) -> dict[str, Any]:
            return {name.replace("_", " "): partial(self._move, step) for name, step in steps.items()}

        def cycle(field: str, choices: Any, step: int = 1) -> Any:
            return partial(self.choose, field, following(choices, getattr(selection, field), step))

        orders = list(self.gallery.sort_keys) if self.gallery else [selection.order]
        row = 1 if self.detail else self.columns
        actions = [None, *range(len(self.run.action_names))]
        lower, higher = (partial(self.set_threshold, self.threshold + step) for step in (-0.01, 0.01))
        tabs = [source for source in SOURCES if source in self.galleries] or [self.source]
        view = (
            Key("Esc", "grid", "Back to the grid", dict.fromkeys(("escape", "return"), self._close))
            if self.detail
            else Key("Enter", "detail", "Open the sample", {"return": partial(self.open, self.place)})
        )
        arrows = move(left=-1, right=1, up=-row, down=row, wheel_up=-row, wheel_down=row)
        pages = move(page_up=-page, page_down=page, home=-len(self.shown), end=len(self.shown))
        return [
            Key("← →" if self.detail else "← ↑ ↓ →", "move", "Choose a sample", arrows, repeats=True),
            view,
            Key("PgUp PgDn", "", "A page at a time; Home and End go all the way", pages, repeats=True),
            Key(
                "Tab",
                "source",
                "Synthetic, previews, real or fresh",
                {"tab": partial(self.show, following(tabs, self.source))},
            ),
            Key("F", "fresh", "Draw fresh samples, and watch them emerge from noise", {"f": self.draw_fresh}),
            Key(
                "- +",
                "threshold",
                "Move the threshold. The run is left as it is",
                {"-": lower, "+": higher, "=": higher},
                True,
            ),
            Key("T", "", "Back to the run's own threshold", {"t": partial(self.set_threshold, None)}),
            Key("R", "reward", "Filter by the reward's sign", {"r": cycle("sign", (None, 1, -1))}),
            Key(
                "A",
                "action",
                "Filter by action; Shift goes backwards",
                {"a": cycle("action", actions), "A": cycle("action", actions, -1)},
            ),
            Key(
                "K",
                "kept",
                "Filter: all, kept or rejected",
                {"k": cycle("verdict", get_args(Verdict))},
            ),
            Key(
                "S",
                "sort",
                "Sort by number, confidence, action or reward",
                {"s": cycle("order", orders)},
            ),
            Key("V", "", "Reverse the order", {"v": cycle("reverse", (False, True))}),
            Key("C", "", "Clear the filters", {"c": self._clear}),
            Key("Space", "animate", "Play or stop the clips", {"space": self._animate}),
            Key(".", "", "Stop the clips, and go on by one frame", {".": self._step}, repeats=True),
            Key("Z", "", "Change the size of the grid's pictures", {"z": self._zoom}),
        ]

    def _move(self, step: int) -> None:
        self.go_to(self.place + step)

    def _close(self) -> None:
        self.detail, self.animated, self._frame = False, False, _LAST

    def _clear(self) -> None:
        self.selection = Selection(order=self.selection.order, reverse=self.selection.reverse)
        self._select()

    def _animate(self) -> None:
        self.animated, self._frame = not self.animated, _LAST

    def _step(self) -> None:
        self.animated, self._frame = False, self.frame + 1

    def _zoom(self) -> None:
        self.card_width = following(CARD_WIDTHS, self.card_width)

    def heading(self) -> tuple[str, str]:
        clipped = " · rewards clipped to their sign" * self.run.is_atari
        return self.run.run.name, f"{self.run.config.game}{clipped} · {self._standing()}"

    def _standing(self) -> str:
        state = self.run.state
        if state.status == "running" and (stage := state.current):
            return f"running: {stage.name}, {stage.done:,} of {stage.total:,} {stage.unit}"
        return state.status

    def draw_tools(self, canvas: Canvas, header: Rect) -> int:
        labels = {source: f"{source} {len(gallery):,}" for source, gallery in self.galleries.items()}
        if generates(self.run.config.method):
            labels.setdefault("fresh", "fresh")
        left = header.right - switch_width(canvas, labels.values())
        switch(canvas, (left, header.centery), labels, self.source, self.show)
        return left

    def draw(self, canvas: Canvas, area: Rect) -> None:
        gallery, current = self.gallery, self.current
        if gallery and self.detail and current is not None:
            sample_detail.draw(canvas, area, self, gallery, current)
        elif gallery:
            sample_grid.draw(canvas, area, self, gallery)
        elif self.source != "fresh":
            banner(canvas, area, "No clips yet", "They appear here as soon as the run has collected them.")
        elif self.busy:
            banner(canvas, area, "Loading the diffusion models…")
        else:
            banner(canvas, area, "No fresh samples", "F tries again, and Tab goes back.")
