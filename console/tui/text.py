"""Lines of styled text. They are built from plain strings, so nothing in them is ever read as markup."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

from rich.cells import cell_len, chop_cells, set_cell_size
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

from deceiver.console.tui.theme import Palette

Span = tuple[str, Style]

_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """A run's files may come from a stranger, and the terminal would obey escape codes in them."""
    return _UNPRINTABLE.sub("�", text.replace("\t", "    "))


def line(*spans: Span) -> Strip:
    return Strip([Segment(printable(text).replace("\n", " "), style) for text, style in spans if text])


def fitted(strip: Strip, width: int, *, right: bool = False) -> Strip:
    """Exactly `width` cells wide."""
    spare = width - strip.cell_length
    if spare < 0:
        kept = list(strip.crop(0, max(0, width - 1)))
        return Strip([*kept, Segment("…" if width > 0 else "", kept[-1].style if kept else None)])
    padding = Segment(" " * spare, Style.null())
    return Strip([padding, *strip] if right else [*strip, padding], width)


def justified(left: Strip, right: Strip, width: int) -> Strip:
    """`right` is left out if both do not fit."""
    spare = width - left.cell_length
    return Strip.join([left, fitted(right, spare, right=True)]) if spare > right.cell_length else left


def paragraph(text: str, style: Style, width: int) -> list[Strip]:
    rows = []
    for source in printable(text).split("\n"):
        row = ""
        for word in re.findall(r" *[^ ]+", source):
            if row and cell_len(row + word) > width:
                rows.append(row)
                row, word = "", word.lstrip()
            *whole, row = chop_cells(row + word, max(width, 2)) if cell_len(word) > width else [row + word]
            rows += whole
        rows.append(row)
    return [line((row, style)) for row in rows]


def beside(blocks: Sequence[Sequence[Strip]], widths: Sequence[int], gap: int = 2) -> list[Strip]:
    """Blocks of lines, side by side."""
    return [
        Strip.join(
            fitted(fitted(block[row] if row < len(block) else line(), width), width + gap)
            for block, width in zip(blocks, widths, strict=True)
        )
        for row in range(max(map(len, blocks), default=0))
    ]


def tiled(blocks: Sequence[Sequence[Strip]], width: int, across: int, gap: int = 1) -> list[Strip]:
    """Blocks of one `width`, in rows of `across`."""
    rows = (blocks[start : start + across] for start in range(0, len(blocks), across))
    return [strip for row in rows for strip in beside(row, [width] * len(row), gap)]


def aligned(rows: Iterable[Sequence[Span]], left: int = 1) -> list[Strip]:
    """A small table whose first `left` columns align left, and the others right."""
    cells = [[line(span) for span in row] for row in rows]
    widths = [max(cell.cell_length for cell in column) for column in zip(*cells, strict=True)]
    return [
        Strip.join(
            fitted(fitted(cell, width, right=index >= left), width + 2 * (index < len(widths) - 1))
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        for row in cells
    ]


def labelled(facts: Iterable[tuple[str, str]], palette: Palette, width: int) -> list[Strip]:
    """Names beside values that wrap."""
    return [
        strip
        for name, value in facts
        for strip in beside(
            [[line((set_cell_size(name, 10), palette.muted))], paragraph(value, palette.text, width - 11)],
            [11, width - 11],
            gap=0,
        )
    ]


def bar(share: float, width: int, style: Style, palette: Palette) -> list[Span]:
    full, half = divmod(int(2 * width * min(1.0, max(0.0, share))), 2)
    return [("━" * full + "╸" * half, style), ("━" * (width - full - half), palette.faint)]


@lru_cache(maxsize=256)
def clickable(style: Style, action: str) -> Style:
    return style + Style.from_meta({"@click": action})


def hint(keys: str, text: str, action: str, palette: Palette, gap: int = 3) -> list[Span]:
    """A key and what it is set to. A click does what the key does."""
    return [
        (f"{keys} ", clickable(palette.heading, action)),
        (text + " " * gap, clickable(palette.muted, action)),
    ]


def short(value: float, figures: int = 3) -> str:
    """For where there is little room."""
    rounded = float(f"{value:.{figures}g}") + 0.0
    for factor, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if 1000 * factor > abs(rounded) >= factor:
            return f"{rounded / factor:.{figures}g}{suffix}"
    return f"{rounded:.{figures}g}".replace("e-0", "e-")


def near(path: Path) -> str:
    """The path from the working directory, if it lies below it."""
    try:
        return f"./{path.relative_to(Path.cwd())}"
    except (ValueError, FileNotFoundError):
        return str(path)
