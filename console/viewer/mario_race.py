"""Drawing for the Mario window: the ghosts of a race, and an agent's action values."""

from collections.abc import Mapping
from itertools import cycle

from pygame import Rect

from deceiver.console.viewer.canvas import BACKGROUND, BLUE, GOLD, MUTED, ORANGE, ROSE, TEAL, Canvas
from deceiver.console.viewer.widgets import Bar, bars, panel
from deceiver.core.mario.art.sprites import rgba
from deceiver.core.mario.attempt import Attempt, Move
from deceiver.core.mario.evaluation import end_of
from deceiver.core.mario.levels.tiles import TILE_PX
from deceiver.core.mario.picture import FRAME_ROWS, camera, hero
from deceiver.core.mario.state import ACTION_NAMES, TICKS_PER_SECOND

_GHOST_COLOURS = (BLUE, TEAL, GOLD, ROSE)
_LABEL_LENGTH = 16


def short(name: str) -> str:
    return name if len(name) <= _LABEL_LENGTH else f"{name[:6]}…{name[7 - _LABEL_LENGTH :]}"


def draw_race(canvas: Canvas, view: Rect, shown: Attempt, runners: Mapping[str, Attempt]) -> None:
    """Every runner but the one whose game is `shown` is a ghost. Each has a game of its own."""
    tile = view.height // FRAME_ROWS
    (left, top), scale = camera(shown.game, columns=view.width // tile), tile / TILE_PX
    standings = []
    canvas.surface.set_clip(canvas.pixels(view))
    for (name, runner), colour in zip(runners.items(), cycle((ORANGE, *_GHOST_COLOURS))):
        state, end = runner.game.state, end_of(runner.game)
        if runner is not shown:
            sprite = rgba(hero(state)).copy()
            sprite[..., :3] = sprite[..., :3] // 2 + [part // 2 for part in colour]
            sprite[..., 3] = sprite[..., 3] // 3 * 2
            body = Rect(0, 0, sprite.shape[1] * scale, len(sprite) * scale)
            body.midbottom = view.left + (state.x - left) * scale, view.top + (state.y + 1 - top) * scale
            canvas.picture(sprite, body)
        figure = f"{end.ticks / TICKS_PER_SECOND:.1f} s" if end.how == "finished" else f"{end.progress:.0%}"
        label = f"{short(name)}, {end.how}" if runner.over else short(name)
        standings.append(Bar(label, end.progress, figure, colour, runner is shown))
    canvas.surface.set_clip(None)
    card = Rect(view.centerx - 110, view.top + 10, 300, 20 * len(standings) + 12)
    canvas.box(card, (*BACKGROUND, 215), radius=8)
    bars(canvas, card.inflate(-20, -12), standings)


def draw_values(canvas: Canvas, view: Rect, move: Move) -> None:
    low, high = min(move.values), max(move.values)
    places = 3 if max(high, -low) < 10 else 1
    rows = [
        Bar(
            name,
            (value - low) / (high - low or 1),
            f"{value:.{places}f}",
            ORANGE if chosen else MUTED,
            chosen,
        )
        for action, (name, value) in enumerate(zip(ACTION_NAMES, move.values, strict=True))
        for chosen in [action == move.action]
    ]
    bars(canvas, panel(canvas, Rect(view.left + 10, view.top + 50, 290, 200), "Action values"), rows)
