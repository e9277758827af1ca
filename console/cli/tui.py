"""The `tui` command."""

import gc
import os
import sys
from typing import Annotated

import typer

from deceiver.console.cli.options import complete_run
from deceiver.core.errors import InputError

app = typer.Typer()


@app.command(
    epilog="Examples:\n\ndeceiver tui\n\ndeceiver tui pong-1 --theme light\n\ndeceiver tui --sweep mine.toml"
)
def tui(
    name: Annotated[
        str | None,
        typer.Argument(
            metavar="[RUN]",
            help="The run to select. Left out, the newest.",
            autocompletion=complete_run,
            show_default=False,
        ),
    ] = None,
    sweep: Annotated[
        str, typer.Option(metavar="FILE.toml|NAME", help="Open the sweeps with this one.", show_default=False)
    ] = "",
    theme: Annotated[
        str, typer.Option(envvar="DECEIVER_THEME", help="dark, light, or another that ctrl+p lists.")
    ] = "dark",
) -> None:
    """Start, watch, inspect and compare runs and sweeps in the terminal. Quitting leaves them going."""
    gc.disable()  # starting up makes a great many objects and no garbage
    from deceiver.console.tui.app import Console
    from deceiver.core.runs.store import find_run, runs_root

    os.environ["DECEIVER_RUNS"] = str(runs_root())  # which outlasts the working directory
    run = None if name is None else find_run(name)
    if run and run.path.parent.resolve() != runs_root().resolve():
        raise InputError(
            f"{run.path} is not in {runs_root()}, whose runs the console lists.",
            f"Point DECEIVER_RUNS at {run.path.parent}.",
        )
    if sweep:
        from deceiver.core.sweeps.sources import find_grid, read_grid

        read_grid(find_grid(sweep))
    console = Console(theme, run.name if run else None, sweep)
    if not (sys.stdin.isatty() and sys.stdout.isatty() and sys.stderr.isatty()):
        raise InputError(
            "The console needs a terminal.", "Over SSH, use ssh -t. In a script, use deceiver runs --json."
        )
    gc.freeze()
    gc.set_threshold(20_000, 5, 50)  # a full collection holds up a key
    gc.enable()
    console.run()
    raise typer.Exit(console.return_code or 0)
