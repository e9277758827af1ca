"""What the commands that open a window share: their options, and the choice of a window or a file."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from deceiver.console.cli.output import say, terminal
from deceiver.core.errors import InputError

if TYPE_CHECKING:
    from deceiver.console.viewer.scene import Scene

_SIDES = range(200, 4097)
_MOST_SECONDS = 3600

ExportOption = Annotated[
    Path | None,
    typer.Option(
        "--export",
        metavar="FILE",
        help="Write a .png or .gif instead of opening a window. Needs no display.",
        show_default=False,
    ),
]
SizeOption = Annotated[
    str | None,
    typer.Option("--size", metavar="WIDTHxHEIGHT", help="Of the window or the export.", show_default=False),
]
SecondsOption = Annotated[
    float | None,
    typer.Option(
        "--seconds",
        help=f"The most play to export, up to {_MOST_SECONDS:,}. A PNG shows its last moment. "
        "[default: 30 for a GIF, 5 for a PNG]",
        show_default=False,
    ),
]


def is_gif(path: Path | None) -> bool:
    return path is not None and path.suffix.lower() == ".gif"


@dataclass(frozen=True)
class Destination:
    path: Path | None
    size: tuple[int, int] | None
    seconds: float
    force: bool

    def present(self, scene: "Scene") -> None:
        from deceiver.console.viewer.export import export
        from deceiver.console.viewer.window import Window

        if self.path is None:
            Window(scene, self.size).run()
            return
        with terminal(stderr=True).status("Drawing"):
            export(scene, self.path, seconds=self.seconds, size=self.size, force=self.force)
        say(f"Wrote {self.path}")


def destination(
    path: Path | None, size: str | None, seconds: float | None, instead: str, *, force: bool
) -> Destination:
    """Checks the options and the display, before anything slow. `instead` is a way to do without a window."""
    from deceiver.console.viewer.export import check_destination
    from deceiver.console.viewer.window import require_display

    sides = None
    if size is not None:
        match = re.fullmatch(r"(\d{1,5})[xX×](\d{1,5})", size.strip())
        sides = (int(match[1]), int(match[2])) if match else None
        if not sides or not all(side in _SIDES for side in sides):
            raise InputError(
                f"--size cannot be {size!r}.",
                f"Give it like 1280x720, with each side from {_SIDES[0]} to {_SIDES[-1]}.",
            )
    if seconds is not None and not 0 <= seconds <= _MOST_SECONDS:
        raise InputError(f"--seconds cannot be {seconds:g}.", f"Give a number from 0 to {_MOST_SECONDS:,}.")
    if path is not None:
        check_destination(path, force=force)
    elif seconds is not None:
        raise InputError("--seconds is the length of an export.", "Add --export FILE.gif, or leave it out.")
    else:
        require_display(
            "Write a file instead: add --export FILE.png or --export FILE.gif\n"
            f"Or forward the display with ssh -X, or {instead}"
        )
    usual = 30 if is_gif(path) else 5
    return Destination(path, sides, usual if seconds is None else seconds, force)
