"""The `bench` command."""

from typing import Annotated

import typer

from deceiver.console.cli.output import JsonFlag, print_json, print_table, say
from deceiver.console.units import number

app = typer.Typer()

# Each names a function that takes nothing and yields `deceiver.core.bench.rows.Row`s.
PARTS = {
    "dqn": "deceiver.core.bench.dqn:measure",
    "memory": "deceiver.core.bench.memory:measure",
    "mario": "deceiver.core.bench.mario:measure",
    "console": "deceiver.core.bench.console:measure",
}


def _figure(value: float | None) -> str:
    return number(value, ",.0f" if value and value >= 1000 else ".3g")


@app.command(epilog="Examples:\n\ndeceiver bench dqn\n\ndeceiver bench --json")
def bench(
    part: Annotated[
        str | None,
        typer.Argument(
            metavar="PART",
            help=f"One of {', '.join(PARTS)}. Left out, all.",
            autocompletion=lambda: list(PARTS),
        ),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Time Deceiver beside its peers and targets. Use a quiet machine."""
    from pkgutil import resolve_name

    from deceiver.core.errors import InputError
    from deceiver.core.machine import hardware

    if part is not None and part not in PARTS:
        raise InputError(f"There is no benchmark called {part!r}.", f"There are: {', '.join(PARTS)}.")
    say("{cpu}, {cores} cores, bfloat16 units: {bfloat16}".format_map(hardware()))
    rows = []
    for name in [part] if part else PARTS:
        for row in resolve_name(PARTS[name])():
            say(f"{row.name}: {_figure(row.value)} {row.unit}", "dim")
            rows.append(row)
    if as_json:
        print_json(rows)
    else:
        print_table(
            (
                (r.name, _figure(r.value), r.unit, _figure(r.baseline), r.against, number(r.ratio))
                for r in rows
            ),
            header=("benchmark", "ours", "unit", "baseline", "which is", "ratio"),
            numeric=(1, 3, 5),
        )
