"""The `deceiver` command. Commands import what they need when they run, so that it starts at once."""

import atexit
import gc
import io
import os
import sys
from typing import Annotated

import typer

from deceiver.console.cli import bench, mario, runs, sweeps, training, tui, viewer
from deceiver.console.cli.output import say
from deceiver.core.errors import DeceiverError

app = typer.Typer(
    name="deceiver",
    help="Train reinforcement-learning agents on generated experience, and learn whether it helps.",
    epilog="Start with: deceiver run pong",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.add_typer(training.app)
app.add_typer(runs.app)
app.add_typer(sweeps.app)
app.add_typer(tui.app)
app.add_typer(viewer.app)
app.add_typer(mario.app, name="mario")
app.add_typer(bench.app)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"deceiver {version('deceiver')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    pass


def _end_quickly() -> None:
    """Spare Python taking apart every object, unless a nanobind library would report them as leaked."""
    if sys.modules.keys().isdisjoint({"ale_py", "triton"}):
        gc.freeze()


def main() -> None:
    # numpy's products are all small here, and its idle threads spin on the cores that torch needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Torch's threads then soon sleep instead of spinning, which beside a busy process starves their fellows.
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    atexit.register(_end_quickly)
    for stream in (sys.stdout, sys.stderr):
        if sys.platform == "win32" and isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=stream.errors)  # else a pipe gets a code page
    try:
        app(prog_name="deceiver")
    except DeceiverError as error:
        say(error.cause, "bold red")
        if error.remedy:
            say(error.remedy)
        sys.exit(error.exit_status)
