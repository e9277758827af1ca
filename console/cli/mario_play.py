"""`deceiver mario play`."""

from pathlib import Path
from typing import Annotated

import typer

from deceiver.console.cli.mario_gan import GanOption
from deceiver.console.cli.options import Force
from deceiver.console.cli.output import terminal
from deceiver.console.cli.window_options import ExportOption, SecondsOption, SizeOption, destination
from deceiver.core.errors import InputError

app = typer.Typer()


@app.command(
    epilog="Examples:\n\n"
    "deceiver mario play\n\n"
    "deceiver mario play levels --agent you\n\n"
    "deceiver mario play --agent deep --agent heuristic --agent solver\n\n"
    "deceiver mario play --seed 7 --difficulty hard --agent heuristic --overlay --export mario.gif"
)
def play(
    levels: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="LEVEL",
            help="Level files, or folders of them. Left out, levels are generated.",
            show_default=False,
        ),
    ] = None,
    agent: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME|RUN",
            help="solver (the default), deep, heuristic, you, a run or a learner. Repeat it to race.",
        ),
    ] = None,
    overlay: Annotated[bool, typer.Option("--overlay", help="Show what the agent sees.")] = False,
    seed: Annotated[
        int | None,
        typer.Option(min=0, max=2**32, help="Of the first generated level. Left out, a random one."),
    ] = None,
    difficulty: Annotated[
        str | None, typer.Option(help="Of generated levels: from 0 to 1, or easy, medium or hard.")
    ] = None,
    width: Annotated[int | None, typer.Option(metavar="COLUMNS", help="Of generated levels.")] = None,
    gan: GanOption = None,
    export: ExportOption = None,
    force: Force = False,
    seconds: SecondsOption = None,
    size: SizeOption = None,
) -> None:
    """Watch an agent play in a window. Tab hands you the controls, and hands them back."""
    import secrets

    from deceiver.console.viewer.mario import PLAYER, MarioScene
    from deceiver.core.mario import playlist
    from deceiver.core.mario.players import PLAYERS, built_in_name, find_player
    from deceiver.core.mario.request import Request, parse_difficulty

    names = [built_in_name(name, PLAYER) or name for name in agent] if agent else ["solver"]
    first, *ghosts = sorted(dict.fromkeys(names), key=lambda name: name != PLAYER)
    agents = {
        name: PLAYERS.get(name) or find_player(name, PLAYER) for name in (first, *ghosts) if name != PLAYER
    }
    if first == PLAYER and export:
        raise InputError("An export has no window for you to play in.", "Give --agent an agent's name.")
    if levels:
        options = {"--seed": seed, "--difficulty": difficulty, "--width": width, "--gan": gan}
        if given := [option for option, value in options.items() if value is not None]:
            raise InputError(
                f"{given[0]} is for generated levels.", "Leave out either it or the level files."
            )
        chosen = playlist.from_files(*levels)
    else:
        hardness = None if difficulty is None else parse_difficulty(difficulty)
        request = Request(Request.width if width is None else width, hardness)
        chosen = playlist.generated(secrets.randbelow(1_000_000) if seed is None else seed, request, gan)
    place = destination(
        export, size, seconds, "check levels in the terminal: deceiver mario solve", force=force
    )
    with terminal(stderr=True).status("Getting the level ready"):
        scene = MarioScene(
            chosen, agents if ghosts else PLAYERS | agents, first, overlay=overlay, ghosts=ghosts
        )
    place.present(scene)
