"""The grid of samples, with the filters above it and the threshold and actions beside it."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, get_args

import numpy as np
from pygame import Rect

from deceiver.console.viewer.canvas import (
    BACKGROUND,
    BLUE,
    FAINT,
    MUTED,
    ORANGE,
    PANEL,
    RAISED,
    ROSE,
    TEAL,
    TEXT,
    Canvas,
)
from deceiver.console.viewer.sample_labels import ABOUT, REWARD_COLOURS, standing
from deceiver.console.viewer.widgets import Bar, banner, bars, cut, panel, switch, tiles
from deceiver.core.methods.gallery import Gallery, Verdict

if TYPE_CHECKING:
    from deceiver.console.viewer.samples import SamplesScene

_BINS = 40
_CAPTION, _SPACING = 40, 8
_WORDY_WIDTH = 108  # a narrower card tells kept from rejected by colour alone


def draw(canvas: Canvas, area: Rect, scene: "SamplesScene", gallery: Gallery) -> None:
    side, main = cut(area, left=272)
    above, below = cut(
        side, top=196 if gallery.confidence is None else 156 if gallery.damaged is None else 176
    )
    if gallery.confidence is None:
        _about(canvas, above, scene)
    else:
        _threshold(canvas, above, scene, gallery)
        below = _predictor(canvas, below, scene)
    _actions(canvas, below, scene, gallery)
    tools, cards = cut(main, top=26, gap=10)
    _filters(canvas, tools, scene, gallery)
    if len(scene.shown):
        _cards(canvas, cards, scene, gallery)
    else:
        banner(canvas, cards, "No sample passes these filters", "C clears them.")


def _filters(canvas: Canvas, row: Rect, scene: "SamplesScene", gallery: Gallery) -> None:
    groups: dict[str, dict[object, str]] = {"sign": {None: "any reward", 1: "> 0", -1: "< 0"}}
    if gallery.confidence is not None:
        groups["verdict"] = {verdict: verdict for verdict in get_args(Verdict)}
    groups["order"] = {order: f"by {order}" if order == "number" else order for order in gallery.sort_keys}
    x, selection = row.left, scene.selection
    for field, labels in groups.items():
        x = (
            switch(canvas, (x, row.centery), labels, getattr(selection, field), partial(scene.choose, field))
            + 10
        )
    x = switch(
        canvas,
        (x - 6, row.centery),
        {True: "reversed"},
        selection.reverse,
        lambda _: scene.choose("reverse", not selection.reverse),
    )
    count = f"{len(scene.shown):,} of {len(gallery):,}"
    canvas.text(count, row.midright, MUTED, size=13, align="right", room=row.right - x)


def _cards(canvas: Canvas, area: Rect, scene: "SamplesScene", gallery: Gallery) -> None:
    room, track = cut(area, left=-6, gap=6)
    columns = max(round((room.width + _SPACING) / (scene.card_width + _SPACING)), 1)
    stride_x = (room.width + _SPACING) // columns
    height = round(stride_x / scene.run.artist.aspect) + _CAPTION
    rows = max(round((room.height + _SPACING) / height - 0.25), 1)
    stride_y = min((room.height + _SPACING) // rows, height + 16)
    row, all_rows = scene.place // columns, -(-len(scene.shown) // columns)
    top = min(max(scene.top_row, row - rows + 1), row, max(all_rows - rows, 0))
    scene.columns, scene.rows, scene.top_row = columns, rows, top
    for place in range(top * columns, min((top + rows) * columns, len(scene.shown))):
        x, y = room.left + place % columns * stride_x, room.top + (place // columns - top) * stride_y
        card = Rect(x, y, stride_x - _SPACING, stride_y - _SPACING)
        _card(canvas, card, scene, gallery, int(scene.shown[place]))
        if place == scene.place:
            canvas.box(card.inflate(4, 4), ORANGE, radius=8, border=2)
        canvas.on_click(card, partial(scene.open, place))
    if all_rows > rows:
        length = max(track.height * rows // all_rows, 24)
        offset = (track.height - length) * top // (all_rows - rows)
        canvas.box(track, PANEL, radius=3)
        canvas.box(Rect(track.left, track.top + offset, track.width, length), FAINT, radius=3)


def _card(canvas: Canvas, card: Rect, scene: "SamplesScene", gallery: Gallery, index: int) -> None:
    canvas.box(card, PANEL, radius=6)
    artist, room = scene.run.artist, Rect(0, card.top + 4, card.width - 8, card.height - _CAPTION - 6)
    (picture,) = tiles(room, 1, artist.aspect)
    picture.left = card.centerx - picture.width // 2
    canvas.picture(artist.pictures(gallery.clips[index, scene.frame]), picture)
    if gallery.is_damaged(index):
        band = Rect(picture.topleft, (picture.width, 16))
        canvas.box(band, (*BACKGROUND, 200))
        canvas.text("damaged", band.center, ROSE, size=12, align="centre")
    left, right, y, sign = card.left + 6, card.right - 6, card.bottom - 29, int(gallery.signs[index])
    used = canvas.text(
        gallery.reward_text(index), (right, y + 17), REWARD_COLOURS[sign], size=12, bold=True, align="right"
    )
    name = f"#{index}" if gallery.actions is None else scene.run.action_names[gallery.actions[index]]
    canvas.text(name, (left, y), size=12, room=right - left)
    words, colour = standing(gallery, index, scene.threshold)
    if gallery.confidence is not None:
        words = f"{gallery.confidence[index]:.3f} {words if card.width >= _WORDY_WIDTH else ''}".strip()
    canvas.text(words, (left, y + 17), colour, size=12, room=right - left - used - 2)


def _threshold(canvas: Canvas, area: Rect, scene: "SamplesScene", gallery: Gallery) -> None:
    threshold = scene.threshold
    confidence, kept = gallery.confidence, gallery.kept(threshold)
    assert confidence is not None and kept is not None
    own = "the run's own" if scene.chosen_threshold is None else f"the run's is {scene.run.threshold:.2f}"
    chart, lines = cut(panel(canvas, area, f"Threshold {threshold:.3f}", own), top=68, gap=0)
    canvas.box(chart, BACKGROUND, radius=4)
    totals, kepts = (np.histogram(some, _BINS, (0, 1))[0] for some in (confidence, confidence[kept]))
    for counts, colour in ((totals, ROSE), (kepts, TEAL)):
        for place in np.flatnonzero(counts).tolist():
            height = max(round((chart.height - 6) * counts[place] / totals.max()), 1)
            left, right = (chart.left + edge * chart.width // _BINS for edge in (place, place + 1))
            canvas.box(Rect(left, chart.bottom - height, right - left - 1, height), colour)
    x = chart.left + threshold * chart.width
    canvas.line([(x, chart.top), (x, chart.bottom)], TEXT, 2)
    canvas.dot((x + 0.5, chart.top), 5, TEXT)
    canvas.on_drag(chart.inflate(0, 12), scene.set_threshold)
    canvas.text("0", (lines.left, lines.top + 9), FAINT, size=11)
    canvas.text("confidence", (lines.centerx, lines.top + 9), FAINT, size=11, align="centre")
    canvas.text("1", (lines.right, lines.top + 9), FAINT, size=11, align="right")
    _fact(canvas, lines, 32, "kept", f"{kept.sum():,} of {len(kept):,} ({kept.mean():.0%})")
    if (damaged := gallery.damaged) is not None:
        label = "rejected as damaged" if scene.run.drop_damaged else "damaged"
        _fact(canvas, lines, 52, label, f"{damaged.sum():,} ({damaged.mean():.0%})")


def _predictor(canvas: Canvas, area: Rect, scene: "SamplesScene") -> Rect:
    """Apart from the samples, whose labels nothing can check. Returns the room that is left."""
    if not scene.run.held_out:
        return area
    tradeoff = scene.run.held_out.at(scene.threshold)
    shares = {"names the true action": tradeoff.accuracy}
    if scene.run.is_atari:
        shares["or one with the same effect"] = tradeoff.confirmed
    own, rest = cut(area, top=40 + 20 * len(shares))
    steps = round(tradeoff.kept * len(scene.run.held_out.actions))
    inside = panel(canvas, own, "Predictor on real play", f"{steps:,} step{'s' * (steps != 1)}")
    for place, (label, share) in enumerate(shares.items()):
        _fact(canvas, inside, 5 + 20 * place, label, "none kept" if share is None else f"{share:.0%}")
    return rest


def _fact(canvas: Canvas, area: Rect, down: int, label: str, figure: str) -> None:
    canvas.text(label, (area.left, area.top + down), MUTED, size=13)
    canvas.text(figure, (area.right, area.top + down), size=13, align="right")


def _about(canvas: Canvas, area: Rect, scene: "SamplesScene") -> None:
    title, *lines = ABOUT[scene.source]
    inside = panel(canvas, area, title)
    for place, line in enumerate(lines):
        canvas.text(line, (inside.left, inside.top + 10 + 20 * place), MUTED, size=13, room=inside.width)
    if scene.source == "fresh" and (fresh := scene.fresh):
        track = Rect(inside.left, inside.bottom - 8, inside.width, 8)
        canvas.text(f"step {fresh.step:,} of {fresh.steps:,}", (track.left, track.top - 14), size=13)
        canvas.box(track, RAISED, radius=4)
        canvas.box(Rect(track.topleft, (track.width * fresh.step // fresh.steps, 8)), ORANGE, radius=4)


def _actions(canvas: Canvas, area: Rect, scene: "SamplesScene", gallery: Gallery) -> None:
    if gallery.actions is None:
        panel(canvas, area, "Actions", "not labelled")
        return
    inside = panel(canvas, area, f"{gallery.action_kind.capitalize()} actions", "click to filter")
    names, chosen = scene.run.action_names, scene.selection.action
    others = replace(scene.selection, action=None, order="number").indices(gallery, scene.threshold)
    counts = np.bincount(gallery.actions[others], minlength=len(names))
    rows = [
        Bar(
            name,
            counts[action] / max(counts.max(), 1),
            f"{counts[action]:,}",
            ORANGE if action == chosen else BLUE,
            action == chosen,
            partial(scene.choose, "action", None if action == chosen else action),
        )
        for action, name in enumerate(names)
    ]
    bars(canvas, inside, rows)
