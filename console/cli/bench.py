"""The `bench` command."""

from typing import Annotated

import typer

from deceiver.console.cli.output import JsonFlag, print_json, print_table, say
from deceiver.console.units import number

app = typer.Typer()

# Each is a module of `deceiver.core.bench`, whose `measure` yields rows.
PARTS = (
    *("dqn", "sweep", "sprites", "methods", "play", "generators", "storage", "api"),
    *("commands", "console", "viewer", "reports", "mario", "mario-agents"),
)
WHOLE_RUNS = ("run", "busy", "score", "memory", "interfaces")  # which take many minutes each


def _figure(value: float | None) -> str:
    return number(value, ",.0f" if value and value >= 1000 else ".3g")


@app.command(epilog="Examples:\n\ndeceiver bench dqn\n\ndeceiver bench --json")
def bench(
    part: Annotated[
        str | None,
        typer.Argument(
            metavar="PART",
            help=f"One of {', '.join(PARTS)}. Left out, all of those. Only by name: {', '.join(WHOLE_RUNS)}.",
            autocompletion=lambda: [*PARTS, *WHOLE_RUNS],
        ),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Time Deceiver beside its peers and plain baselines. Use a quiet machine."""
    from pkgutil import resolve_name

    from deceiver.core.errors import InputError
    from deceiver.core.machine import hardware

    if part is not None and part not in (known := PARTS + WHOLE_RUNS):
        raise InputError(f"There is no benchmark called {part!r}.", f"There are: {', '.join(known)}.")
    say("{cpu}, {cores} cores, bfloat16 units: {bfloat16}".format_map(hardware()))
    rows = []
    for name in [part] if part else PARTS:
        for row in resolve_name(f"deceiver.core.bench.{name.replace('-', '_')}:measure")():
            say(f"{row.name}: {_figure(row.value)} {row.unit}", "dim")
            rows.append(row)
    if as_json:
        print_json(rows)
    else:
        print_table(
            (
                (r.name, _figure(r.value), r.unit, _figure(r.baseline), r.against, _figure(r.ratio))
                for r in rows
            ),
            header=("benchmark", "ours", "unit", "baseline", "which is", "ratio"),
            numeric=(1, 3, 5),
        )
