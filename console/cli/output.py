"""Results go to standard output and everything else to standard error. Text is never read as markup."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any

import typer

from deceiver.core.text import readable, readable_tree

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON document, for scripts.")]

STATUS_STYLES = {
    "running": "cyan",
    "finished": "green",
    "stopped": "yellow",
    "interrupted": "magenta",
    "failed": "red",
    "damaged": "red",
}


@cache
def terminal(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    console = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = max(console.width, 240)  # a pipe or a file wants whole cells
    return console


def say(text: str, style: str | None = None) -> None:
    """A message on standard error, unwrapped so that commands in it can be copied."""
    terminal(stderr=True).print(readable(text), style=style, soft_wrap=True)


def print_json(document: Any) -> None:
    import msgspec

    typer.echo(msgspec.json.format(msgspec.json.encode(readable_tree(document))))


def print_table(
    rows: Iterable[Sequence["str | Text"]],
    *,
    header: Sequence[str] = (),
    title: str = "",
    numeric: Iterable[int] = (),
) -> None:
    """`numeric` lists the columns that align right. Cells wrap only in a table wider than the terminal."""
    from rich.cells import cell_len
    from rich.segment import Segment, Segments
    from rich.table import Table
    from rich.text import Text

    console, right = terminal(), set(numeric)
    lines = [[Text(name, "dim") for name in header]] if header else []
    lines += [[cell if isinstance(cell, Text) else Text(cell) for cell in row] for row in rows]
    for line in lines:
        for cell in line:
            cell.plain = readable(cell.plain)
    widths = [max(cell_len(cell.plain) for cell in column) for column in zip(*lines, strict=True)]
    if title:
        console.print(f"\n{readable(title)}", style="bold")
    if sum(width + 2 for width in widths) - 2 > console.width:
        table = Table(box=None, show_header=False, pad_edge=False)
        for index in range(len(widths)):
            table.add_column(justify="right" if index in right else "left", overflow="fold")
        for line in lines:
            table.add_row(*line)
        console.print(table)
        return
    # `Table` takes most of a millisecond for a row, and there may be thousands.
    segments = []
    for line in lines:
        gap = 0
        for index, (cell, width) in enumerate(zip(line, widths, strict=True)):
            spare = width - cell_len(cell.plain)
            segments.append(Segment(" " * (gap + spare * (index in right))))
            segments.append(Segment(cell.plain, console.get_style(cell.style) if cell.style else None))
            gap = 2 + spare * (index not in right)
        segments.append(Segment.line())
    console.print(Segments(segments), crop=False)
