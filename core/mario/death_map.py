"""Where an agent's episodes end on a level, as a line of text and as a picture."""

import io

from PIL import Image, ImageDraw

from deceiver.core.mario.evaluation import Outcome
from deceiver.core.mario.levels.tiles import TILE_PX
from deceiver.core.mario.picture import level_picture

MARKS = {"caught": "x", "fell": "v", "stuck": "s", "out of time": "t", "finished": "F"}
_COLOURS = {"caught": "red", "fell": "magenta", "stuck": "yellow", "out of time": "cyan", "finished": "lime"}


def death_line(outcome: Outcome, width: int = 40) -> str:
    """The level from left to right: `=` as far as any episode got, and `MARKS` where they ended."""
    marks = {
        min((end.column - 1) * width // outcome.level.columns, width - 1): end.how for end in outcome.ends
    }
    return "".join(
        MARKS[marks[at]] if at in marks else "=" if at < max(marks) else "." for at in range(width)
    )


def death_png(outcome: Outcome) -> bytes:
    image = Image.fromarray(level_picture(outcome.level))
    draw = ImageDraw.Draw(image)
    for end in outcome.ends:
        centre = (end.column - 0.5) * TILE_PX, (end.row - 0.5) * TILE_PX
        draw.circle(centre, 13, outline="black", width=7)
        draw.circle(centre, 11, outline=_COLOURS[end.how], width=3)
    image.save(file := io.BytesIO(), "png")
    return file.getvalue()
