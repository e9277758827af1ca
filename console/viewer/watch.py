"""An Atari agent playing in colour, beside what it sees and its Q-values."""

from statistics import fmean

import numpy as np
from numpy.typing import NDArray
from pygame import Rect

from deceiver.console.units import stickiness
from deceiver.console.viewer import watch_sprites
from deceiver.console.viewer.canvas import BLUE, FAINT, GOLD, MUTED, ORANGE, PANEL, ROSE, TEAL, Canvas
from deceiver.console.viewer.playback import Playback
from deceiver.console.viewer.scene import Key, Scene
from deceiver.console.viewer.widgets import GAP, Bar, banner, bars, cut, panel, tiles
from deceiver.core.training.showing import HISTORY_STEPS, Showing
from deceiver.core.views.sprites.sight import Sight


class WatchScene(Scene):
    name = "Watch"

    def __init__(self, showing: Showing, *, outlined: bool = False) -> None:
        super().__init__()
        self.outlined = outlined
        self.showing, self._stickiness = showing, stickiness(showing.config.emulator.sticky_actions)
        self.playback = Playback(showing.game.steps_per_second, self.tick)

    def heading(self) -> tuple[str, str]:
        config = self.showing.config
        return self.showing.run.name, f"{config.game} {self._stickiness} · method {config.method}"

    def keys(self) -> list[Key]:
        outlines = Key(
            "O", "outlines", "Outline the sprites that it sees, and its player", {"o": self._outline}
        )
        return [
            *self.playback.keys(),
            Key("R", "restart", "Play this game again", {"r": self._restart}),
            Key("N", "next game", "Play the next game, with the run's latest weights", {"n": self._next}),
            *([outlines] if self.showing.scene else []),
        ]

    @property
    def period(self) -> float | None:
        return self.playback.period(resting=self.showing.over)

    @property
    def ended(self) -> bool:
        return self.showing.over

    def tick(self) -> None:
        if self.showing.over:
            self._next()
        else:
            self.showing.step()

    def _outline(self) -> None:
        self.outlined = not self.outlined

    def _restart(self) -> None:
        self.showing.begin(self.showing.number)

    def _next(self) -> None:
        try:
            self.showing.reload()
        finally:  # the weights in memory play on, even if the run is gone
            self.showing.begin(self.showing.number + 1)

    def draw_tools(self, canvas: Canvas, header: Rect) -> int:
        return self.playback.draw(canvas, header)

    def draw(self, canvas: Canvas, area: Rect) -> None:
        left, right = cut(area, left=-420)
        screen, trend = cut(left, top=-124)
        sight, stack, picture = self.showing.sight(), self.showing.frames(), self.showing.viewed.picture()
        aspect = self.showing.game.aspect or picture.shape[1] / picture.shape[0]
        seen, values = cut(right, top=watch_sprites.PANEL_HEIGHT if sight else 140)
        self._draw_screen(canvas, screen, picture, aspect, sight if self.outlined else None)
        self._draw_trend(canvas, trend)
        if sight:
            watch_sprites.draw_sight(canvas, seen, sight, stack[-1], aspect)
        else:
            inside = panel(canvas, seen, "What it sees", "the last four frames, oldest first")
            for frame, square in zip(stack, tiles(inside, len(stack), 1, 8), strict=True):
                canvas.picture(frame, square)
        self._draw_values(canvas, values)

    def _draw_screen(
        self, canvas: Canvas, area: Rect, picture: NDArray[np.uint8], aspect: float, outlined: Sight | None
    ) -> None:
        showing, emulator = self.showing, self.showing.game
        canvas.box(area, PANEL, radius=8)
        room, figures = cut(area.inflate(-2 * GAP, -2 * GAP), left=-96)
        screen = Rect(0, 0, round(1000 * aspect), 1000).fit(room)
        canvas.picture(picture, screen)
        if outlined:
            watch_sprites.draw_outlines(canvas, screen, figures, outlined)
        facts = {
            "score": f"{round(emulator.score, 3):,.10g}",
            "step": f"{emulator.steps:,}",
            "game": f"{showing.number + 1}",
        }
        if scores := showing.scores.values():
            facts[f"mean of {len(scores)}"] = f"{fmean(scores):,.1f}"
        for place, (label, figure) in enumerate(facts.items()):
            y = figures.top + 12 + 64 * place
            canvas.text(label, (figures.left, y), MUTED, size=13)
            canvas.text(figure, (figures.left, y + 23), size=22, bold=True, room=figures.width)
        if showing.over:
            result = f"It scored {facts['score']} in {facts['step']} steps, {self._stickiness}."
            banner(canvas, screen, "Game over", result)

    def _draw_values(self, canvas: Canvas, area: Rect) -> None:
        showing = self.showing
        names, explores = showing.game.action_names, showing.action != showing.greedy
        chosen = f"{'explores with' if explores else 'plays'} {names[showing.action]}"
        inside = panel(canvas, area, "Q-values", f"{chosen} · bars span lowest to highest")
        shares = 0.03 + 0.97 * _spread(showing.values.tolist())
        rows = [
            Bar(
                name,
                shares[action],
                f"{showing.values[action]:.3f}",
                (GOLD if explores else ORANGE) if action == showing.action else BLUE,
                marked=action == showing.action,
            )
            for action, name in enumerate(names)
        ]
        bars(canvas, inside, rows)

    def _draw_trend(self, canvas: Canvas, area: Rect) -> None:
        values, rewards = zip(*self.showing.history, strict=True)
        inside = panel(canvas, area, "Best Q-value", f"the last {HISTORY_STEPS} steps, with their rewards")
        chart, axis = cut(inside, left=-44, gap=6)
        xs = [chart.left + step * chart.width / (HISTORY_STEPS - 1) for step in range(len(values))]
        for x, reward in zip(xs, rewards, strict=True):
            if reward:
                colour = TEAL if reward > 0 else ROSE
                canvas.box(Rect(x, chart.top, 1, chart.height), (*colour, 70))
                canvas.dot((x, chart.top if reward > 0 else chart.bottom), 3, colour)
        canvas.line([chart.bottomleft, chart.bottomright], FAINT)
        ys = chart.bottom - 4 - _spread(list(values)) * (chart.height - 8)
        canvas.line(list(zip(xs, ys.tolist(), strict=True)), ORANGE, 2)
        for value, y in ((max(values), axis.top + 4), (min(values), axis.bottom - 4)):
            canvas.text(f"{value:.2f}", (axis.right, y), MUTED, size=12, align="right", room=axis.width)


def _spread(values: list[float]) -> np.ndarray[tuple[int], np.dtype[np.float64]]:
    """From 0 for the lowest to 1 for the highest. Those of a network that has diverged are all 0."""
    array = np.array(values)
    if not np.isfinite(array).all() or not np.ptp(array):
        return np.zeros(len(values))
    return np.asarray((array - array.min()) / np.ptp(array))
