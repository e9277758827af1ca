"""Results go to standard output and everything else to standard error. Text is never read as markup."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any

import typer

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
    terminal(stderr=True).print(text, style=style, soft_wrap=True)


def print_json(document: Any) -> None:
    import msgspec

    typer.echo(msgspec.json.format(msgspec.json.encode(document)))


def print_table(
    rows: Iterable[Sequence["str | Text"]],
    *,
    header: Sequence[str] = (),
    title: str = "",
    numeric: Iterable[int] = (),
) -> None:
    """`numeric` lists the columns that align right."""
    from rich.table import Table

    rows, right = list(rows), set(numeric)
    table = Table(box=None, show_header=bool(header), header_style="dim", pad_edge=False)
    for index in range(len(header) or len(rows[0])):
        name = header[index] if header else ""
        table.add_column(name, justify="right" if index in right else "left", overflow="fold")
    for row in rows:
        table.add_row(*row)
    if title:
        terminal().print(f"\n{title}", style="bold")
    terminal().print(table)
