"""`deceiver mario`: commands that solve and generate levels, and those that the other modules add."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from deceiver.console.cli import mario_agents, mario_gan, mario_play, mario_study
from deceiver.console.cli.options import Force
from deceiver.console.cli.output import JsonFlag, print_json, print_table, say, terminal
from deceiver.console.phrases import verdict

if TYPE_CHECKING:
    from deceiver.core.mario.solver import Solution

app = typer.Typer(
    help="Generate, solve and play Mario levels, and train agents on them.", no_args_is_help=True
)
app.add_typer(mario_gan.app)
app.add_typer(mario_agents.app)
app.add_typer(mario_play.app)
app.add_typer(mario_study.app)


def _number_of(things: str) -> Any:
    return typer.Option(help=f"How many {things}.", show_default=False)


@app.command(
    epilog="Examples:\n\n"
    "deceiver mario generate\n\n"
    "deceiver mario generate --count 20 --seed 0 --difficulty hard\n\n"
    "deceiver mario generate --width 400 --gaps 10 --enemies 25 --pipes 0 --format framework"
)
def generate(
    count: Annotated[int, typer.Option(min=1, max=1_000_000, help="How many levels.")] = 1,
    width: Annotated[int, typer.Option(metavar="COLUMNS", help="From 16 to 20,000.")] = 200,
    seed: Annotated[
        int | None,
        typer.Option(
            min=0, max=2**32, help="The first level's; the others count on. Left out, a random one."
        ),
    ] = None,
    difficulty: Annotated[
        str | None, typer.Option(help="From 0 to 1, or easy, medium or hard.", show_default=False)
    ] = None,
    gaps: Annotated[int | None, _number_of("gaps in the ground")] = None,
    enemies: Annotated[int | None, _number_of("enemies, plants included")] = None,
    jumps: Annotated[int | None, _number_of("jumps the solver takes")] = None,
    coins: Annotated[int | None, _number_of("loose coins")] = None,
    pipes: Annotated[int | None, _number_of("pipes")] = None,
    gan: mario_gan.GanOption = None,
    text_format: Annotated[
        Literal["vglc", "framework"],
        typer.Option(
            "--format", case_sensitive=False, help="The level corpus's, or the Mario AI Framework's."
        ),
    ] = "vglc",
    png: Annotated[bool, typer.Option(help="Draw each level too.")] = True,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A name that is taken gets a number.")] = Path(
        "levels"
    ),
    force: Force = False,
    as_json: JsonFlag = False,
) -> None:
    """Make levels that the solver has finished. Exits 1 if the nearest level found misses the request."""
    import secrets

    from deceiver.core.errors import JobError
    from deceiver.core.mario import generate as generator
    from deceiver.core.mario.design.gan import load_gan
    from deceiver.core.mario.export import export, record_of
    from deceiver.core.mario.levels.text import Format
    from deceiver.core.mario.request import Request, parse_difficulty

    hardness = None if difficulty is None else parse_difficulty(difficulty)
    request, model = Request(width, hardness, gaps, enemies, jumps, coins, pipes), load_gan(gan)
    first = secrets.randbelow(1_000_000) if seed is None else seed
    records: list[dict[str, Any]] = []
    with terminal(stderr=True).status("") as status:
        for index in range(count):
            status.update(f"Searching for level {index + 1:,} of {count:,}")
            made = generator.generate(first + index, request, model, text_format=Format(text_format))
            path = export(made, out, picture=png, force=force)
            records.append({"level": str(path), "seconds": made.seconds} | record_of(made))
    if as_json:
        print_json(records)
    else:
        _print_generated(records, request.asked)
    if bare := sum(record["bare"] for record in records):
        say(
            f"Note: {bare:,} of {count:,} levels have few gaps, enemies and pipes. "
            "Train the GAN for longer, or on levels that have more.",
            "yellow",
        )
    if missed := [record for record in records if record["missed"]]:
        names = ", ".join(dict.fromkeys(name for record in missed for name in record["missed"]))
        raise JobError(
            f"The request cannot be met in {len(missed):,} of {count:,} levels ({names}). "
            "The nearest playable ones were written.",
            "Ask for less, for a wider level or for fewer things at once, or train a GAN on such levels.",
        )


def _print_generated(records: list[dict[str, Any]], asked: dict[str, float]) -> None:
    from rich.text import Text

    names = list(records[0]["got"])
    rows = [
        [Text("asked"), Text(), *(Text(f"{asked[name]:g}" if name in asked else "any") for name in names)]
    ]
    for record in records:
        cells = (
            Text(f"{record['got'][name]:g}", "red" if name in record["missed"] else "") for name in names
        )
        rows.append([Text(record["level"]), Text(str(record["seed"])), *cells])
    print_table(
        rows if asked else rows[1:], header=("level", "seed", *names), numeric=range(1, len(names) + 2)
    )


@app.command(epilog="Examples:\n\ndeceiver mario solve levels\n\ndeceiver mario solve a.txt b.txt --json")
def solve(
    levels: Annotated[
        list[Path], typer.Argument(metavar="LEVEL...", help="Level files, or folders of them.")
    ],
    budget: Annotated[
        int | None,
        typer.Option(metavar="STATES", help="For each level, up to 50,000,000. The default is 6,000,000."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Find and replay a way through each level, or say where it is blocked. Exits 0 whatever the verdict."""
    from deceiver.core.mario import solver
    from deceiver.core.mario.level_files import level_paths, read_levels

    paths, reports = level_paths(levels), []
    with terminal(stderr=True).status("") as status:
        for index, (path, level) in enumerate(zip(paths, read_levels(*paths), strict=True)):
            status.update(f"Solving level {index + 1:,} of {len(paths):,}")
            solution = solver.solve(level, budget=solver.DEFAULT_BUDGET if budget is None else budget)
            reports.append({"level": str(path)} | _report(solution))
    if as_json:
        print_json(reports)
        return
    rows = ((r["level"], f"{r['progress']:.0%}", f"{r['seconds']:.3f}", verdict(r)) for r in reports)
    print_table(rows, header=("level", "reached", "seconds", "verdict"), numeric=(1, 2))
    if any(report["solved"] is None for report in reports):
        say("A larger --budget may settle the levels that are out of budget.")


def _report(solution: "Solution") -> dict[str, Any]:
    return {
        "solved": solution.solved,
        "seconds": solution.seconds,
        "progress": solution.end.progress,
        "column": solution.reached.column + 1,
        "obstacle": solution.obstacle or None,
        "states": solution.states,
        "jumps": int(solution.end.state.jumps),
        "actions": solution.action_digits,
    }
