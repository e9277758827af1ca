"""One sample: its frames, what changed in them, its label, and the real clip that is most like it."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from pygame import Rect

from deceiver.console.viewer.canvas import BACKGROUND, BLUE, MUTED, ORANGE, PANEL, TEXT, Canvas, Colour
from deceiver.console.viewer.sample_labels import REWARD_COLOURS, standing
from deceiver.console.viewer.widgets import GAP, Bar, bars, cut, panel, tiles
from deceiver.core.methods.clips.outputs import Clips
from deceiver.core.methods.gallery import STATE_FRAMES, Gallery, change

if TYPE_CHECKING:
    from deceiver.console.viewer.samples import SamplesScene

_FULL_CHANGE = 80  # grey levels, from which a change gets its whole colour
_SPACING = 5  # between the frames of a clip
_CAPTION = 16
_MOST_IN_A_ROW = 14
_MOST_IMITATIONS = 6
_POOLED = ("Actions with the same effect pool theirs,", "so these can add up to more than 1.")


def draw(canvas: Canvas, area: Rect, scene: "SamplesScene", gallery: Gallery, index: int) -> None:
    main, side = cut(area, left=-284)
    artist, real = scene.run.artist, scene.run.real
    clip = artist.pictures(gallery.clips[index])
    height = round((main.width - 5 * GAP) // 4 / artist.aspect)
    pair, strips = cut(main, top=min(height + 48, main.height * 42 // 100))
    own, other = cut(strips, top=(strips.height - GAP) // 2)
    _pair(canvas, pair, clip, scene)
    next_state = f"{len(clip) - STATE_FRAMES + 1} to {len(clip)}"
    parts = (
        f"the state is frames 1 to {STATE_FRAMES}, then comes the action, and the next state is {next_state}"
    )
    inside = panel(canvas, own, f"All {len(clip)} frames", parts)
    _strip(canvas, inside, clip, scene, _changed(clip[0], clip[-1]), f"1 to {len(clip)}")
    if real and gallery.nearest is not None:
        nearest = int(gallery.nearest[index])
        match, action = artist.pictures(real.clips[nearest]), scene.run.action_names[real.actions[nearest]]
        changes = change(match, clip, in_colour=artist.in_colour)
        if differing := np.count_nonzero(changes):
            verdict = f"{differing:,} of {changes.size:,} pixels differ"
        elif artist.in_colour and not np.array_equal(real.clips[nearest], gallery.clips[index]):
            verdict = "it looks the same, with other numbers"
        else:
            verdict = "this sample is a copy of it"
        inside = panel(canvas, other, "Nearest real sample", f"#{nearest} · {action} · {verdict}")
        _strip(canvas, inside, match, scene, _changed(match[scene.frame], clip[scene.frame]), "difference")
    elif gallery.held_out is not None:
        _imitations(canvas, other, scene, index)
    else:
        panel(canvas, other, "Nearest real sample", "found once a sample is labelled")
    facts, chances = cut(side, top=148)
    _facts(canvas, facts, scene, gallery, index)
    if gallery.probabilities is not None and gallery.actions is not None:
        label, names = gallery.actions[index], scene.run.action_names
        rows = [
            Bar(names[action], chance, f"{chance:.3f}", ORANGE if action == label else BLUE, action == label)
            for action, chance in enumerate(gallery.probabilities[index].tolist())
        ]
        inside = panel(canvas, chances, "Confidence in each action")
        if scene.run.is_pooled:
            note, inside = cut(inside, top=34, gap=2)
            for place, words in enumerate(_POOLED):
                canvas.text(words, (note.left, note.top + 6 + 16 * place), MUTED, size=12, room=note.width)
        bars(canvas, inside, rows)


def _changed(before: Clips, after: Clips) -> NDArray[np.uint8]:
    """The later frame, dimmed: orange where it is brighter than the earlier, and blue where darker."""
    difference = change(before, after, in_colour=after.ndim == 3)[..., None]
    strength = np.minimum(np.abs(difference) / _FULL_CHANGE, 1)
    colours = np.where(difference > 0, ORANGE, BLUE)
    return np.asarray(np.atleast_3d(after) * 0.3 * (1 - strength) + colours * strength, np.uint8)


def _pair(canvas: Canvas, area: Rect, clip: Clips, scene: "SamplesScene") -> None:
    canvas.box(area, PANEL, radius=8)
    frame, aspect = scene.frame, scene.run.artist.aspect
    views = (
        ("State", "its last frame", clip[STATE_FRAMES - 1]),
        ("Next state", "its last frame", clip[-1]),
        ("Changes", "", _changed(clip[STATE_FRAMES - 1], clip[-1])),
        ("Animated", f"frame {frame + 1} of {len(clip)}", clip[frame]),
    )
    inside = Rect(area.left + GAP, area.top + 36, area.width - 2 * GAP, area.height - 36 - GAP)
    for (title, aside, picture), tile in zip(views, tiles(inside, len(views), aspect), strict=True):
        y = tile.top - 17
        canvas.text(title, (tile.left, y), size=13, bold=True)
        canvas.text(aside, (tile.right, y), MUTED, size=12, align="right")
        if not aside:
            used = canvas.text("darker", (tile.right, y), BLUE, size=12, align="right")
            canvas.text("brighter", (tile.right - used - 6, y), ORANGE, size=12, align="right")
        canvas.picture(picture, tile)


def _strip(
    canvas: Canvas, area: Rect, clip: Clips, scene: "SamplesScene", extra: NDArray[np.uint8], title: str
) -> None:
    """The frames and then `extra`, in two rows if they are many. Captions go below where they fit."""
    captions = [f"{n}, action" if n == STATE_FRAMES else str(n) for n in range(1, len(clip) + 1)] + [title]
    rows = cut(area, top=area.height // 2 - 2, gap=4) if len(captions) > _MOST_IN_A_ROW else [area]
    across, aspect = -(-len(captions) // len(rows)), scene.run.artist.aspect
    places = [tile for row in rows for tile in tiles(row, across, aspect, _SPACING)]
    spare = rows[0].height - places[0].height
    for place, (picture, words) in enumerate(zip([*clip, extra], captions, strict=True)):
        tile = places[place].move(0, max(spare - _CAPTION, 0) // 2)
        canvas.picture(picture, tile)
        _caption(canvas, tile, words, below=spare >= _CAPTION)
        if place == scene.frame:
            canvas.box(tile.inflate(6, 6), ORANGE, radius=3, border=2)


def _caption(canvas: Canvas, picture: Rect, words: str, *, below: bool = False) -> None:
    band = Rect(picture.left, picture.bottom + (3 if below else -_CAPTION), picture.width, _CAPTION)
    if not below:
        canvas.box(band, (*BACKGROUND, 200))
    canvas.text(words, band.center, size=12, align="centre")


def _imitations(canvas: Canvas, area: Rect, scene: "SamplesScene", index: int) -> None:
    """Many samples around one real clip, all alike, are a sign that the model has learnt it by heart."""
    synthetic, title = scene.galleries.get("synthetic"), "Synthetic samples that are nearest to it"
    if not synthetic:
        panel(canvas, area, title, "none generated")
        return
    artist = scene.run.artist
    near = np.flatnonzero(synthetic.nearest == index)
    inside = panel(canvas, area, title, f"{len(near):,} of {len(synthetic):,}")
    for number, tile in zip(near, tiles(inside, _MOST_IMITATIONS, artist.aspect), strict=False):
        canvas.picture(artist.pictures(synthetic.clips[number, scene.frame]), tile)
        _caption(canvas, tile, f"#{number}")


def _facts(canvas: Canvas, area: Rect, scene: "SamplesScene", gallery: Gallery, index: int) -> None:
    title = f"{scene.source.capitalize().removesuffix('s')} #{index}"
    inside = panel(canvas, area, title, f"{scene.place + 1:,} of {len(scene.shown):,} shown")
    sign, (words, colour) = int(gallery.signs[index]), standing(gallery, index, scene.threshold)
    facts: dict[str, tuple[str, Colour]] = {}
    if gallery.actions is not None:
        kind = f"{gallery.action_kind} action"
        facts[kind] = scene.run.action_names[gallery.actions[index]], TEXT
    clipped = scene.run.is_atari and gallery.rewards is not None
    facts["reward, clipped" if clipped else "reward"] = gallery.reward_text(index), REWARD_COLOURS[sign]
    words += ", damaged" * gallery.is_damaged(index)
    if gallery.confidence is None:
        facts["this clip is"] = words, colour
    else:
        facts["confidence"] = f"{gallery.confidence[index]:.3f}", TEXT
        if gallery.is_dropped(index):
            facts["rejected because it is"] = "damaged", colour
        else:
            facts[f"at threshold {scene.threshold:.3f}"] = words, colour
    for place, (label, (figure, ink)) in enumerate(facts.items()):
        y = inside.top + 12 + 25 * place
        canvas.text(label, (inside.left, y), MUTED, size=13)
        canvas.text(figure, (inside.right, y), ink, size=15, bold=True, align="right")
