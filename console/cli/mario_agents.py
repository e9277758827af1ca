"""Commands that train and evaluate Mario agents."""

from pathlib import Path
from typing import Annotated, Any

import typer

from deceiver.console.cli.options import Assignments, ConfigFile, Force, NewName
from deceiver.console.cli.output import JsonFlag, print_json, print_table, say, terminal
from deceiver.console.phrases import games_played
from deceiver.core.errors import InputError

app = typer.Typer()


@app.command(
    epilog="Examples:\n\ndeceiver mario train deep\n\ndeceiver mario train approx-q\n\n"
    "deceiver mario train approx-sarsa --levels levels --iterations 1000 --name mine\n\n"
    "deceiver mario play --agent mine"
)
def train(
    agent: Annotated[
        str, typer.Argument(metavar="AGENT", help="deep, exact-q, approx-q, approx-sarsa or heuristic.")
    ],
    levels: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A folder or a file. Left out, levels are generated."),
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Decides the agent's draws. The default is 0.")] = None,
    iterations: Annotated[
        int | None,
        typer.Option(help="Episodes of the paper's agents. The default is 100, and 200 for exact-q."),
    ] = None,
    steps: Annotated[int | None, typer.Option(help="Decisions of the deep agent.")] = None,
    config_file: ConfigFile = None,
    assignments: Assignments = None,
    name: NewName = None,
    as_json: JsonFlag = False,
) -> None:
    """Train the deep agent or one of the paper's, as a run that can be watched, stopped and resumed."""
    from deceiver.console.cli.progress import run_in_foreground
    from deceiver.core.mario.deep.run import DEEP, create_deep_run, deep_config
    from deceiver.core.mario.learners.run import AGENTS, agent_config, create_agent_run
    from deceiver.core.settings import parse_assignments, read_layer

    if (agent := agent.lower()) not in (DEEP, *AGENTS):
        raise InputError(f"There is no agent called {agent!r}.", f"Choose from {DEEP}, {', '.join(AGENTS)}.")
    if (iterations if agent == DEEP else steps) is not None:
        wrong, right = ("--iterations", "--steps") if agent == DEEP else ("--steps", "--iterations")
        raise InputError(f"{agent} takes no {wrong}.", f"Give it {right}.")
    flags = {"levels": levels and str(levels), "seed": seed, "iterations": iterations, "steps": steps}
    flags |= {} if agent == DEEP else {"agent": agent}
    layer = (
        (read_layer(config_file) if config_file else {})
        | {key: value for key, value in flags.items() if value is not None}
        | parse_assignments(assignments or [])
    )
    run = (
        create_deep_run(deep_config(layer), name)
        if agent == DEEP
        else create_agent_run(agent_config(layer), name)
    )
    run_in_foreground(run, as_json=as_json)


@app.command(
    "eval",
    epilog="Examples:\n\ndeceiver mario eval deep --levels levels\n\n"
    "deceiver mario eval approx-q-1 --levels levels --episodes 20 --maps maps",
)
def evaluate(
    agent: Annotated[
        str,
        typer.Argument(
            metavar="AGENT|RUN", help="deep, solver, heuristic, a run, or a learner's newest run."
        ),
    ],
    levels: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A folder or a file. Left out, the bundled levels.")
    ] = None,
    episodes: Annotated[int, typer.Option(min=1, max=10_000, help="On each level.")] = 1,
    seed: Annotated[int, typer.Option(min=0, max=2**32, help="Of the first episode's few random draws.")] = 0,
    maps: Annotated[Path | None, typer.Option(metavar="DIR", help="Draw where episodes end.")] = None,
    force: Force = False,
    as_json: JsonFlag = False,
) -> None:
    """Play each level from its start, and report how far the agent gets and where it dies."""
    from deceiver.core.mario import evaluation
    from deceiver.core.mario.death_map import MARKS, death_line, death_png
    from deceiver.core.mario.level_files import BUNDLED_LEVELS, level_paths, read_levels, write_new_file
    from deceiver.core.mario.players import find_player
    from deceiver.core.runs.files import check_replacing

    player, source = find_player(agent), levels or BUNDLED_LEVELS
    paths = level_paths([source])
    root = source if source.is_dir() else source.parent
    pictures = {path: maps / path.relative_to(root).with_suffix(".png") for path in paths} if maps else {}
    for picture in pictures.values():
        check_replacing(picture, force=force)
    outcomes: list[evaluation.Outcome] = []
    reports: list[dict[str, Any]] = []
    with terminal(stderr=True).status("") as status:
        for index, (path, level) in enumerate(zip(paths, read_levels(*paths), strict=True)):
            status.update(f"Playing level {index + 1:,} of {len(paths):,}")
            outcomes.append(outcome := evaluation.evaluate(player, level, episodes, seed))
            if maps:
                write_new_file(pictures[path], death_png(outcome), force=force)
            reports.append(
                {
                    "level": str(path) if levels else path.name,
                    "finished": outcome.finish_rate == 1,
                    "finish_rate": outcome.finish_rate,
                    "progress": outcome.progress,
                    "games": len(outcome.ends),
                    "distinct_games": outcome.distinct_games,
                    "obstacle": None if outcome.finish_rate else evaluation.obstacle_of(level),
                    "map": death_line(outcome),
                    "ends": [end._asdict() for end in outcome.ends],
                }
            )
    summary = evaluation.summarise(outcomes)
    if as_json:
        print_json({"agent": agent, **summary._asdict(), "levels": reports})
        return
    rows = (
        (r["level"], f"{r['distinct_games']:,}", f"{r['finish_rate']:.0%}", f"{r['progress']:.0%}", r["map"])
        for r in reports
    )
    print_table(rows, header=("level", "games", "finished", "progress", "where it ends"), numeric=(1, 2, 3))
    key = ", ".join(f"{mark} {how}" for how, mark in MARKS.items())
    terminal().print(
        f"\n{key}\nFinish rate {summary.finish_rate:.0%}, progress {summary.progress:.0%}, "
        f"over {games_played(summary.games, summary.distinct_games)}."
    )
    for report in reports:
        if report["obstacle"]:
            say(f"The solver finds no way through {report['level']}: {report['obstacle']}.", "yellow")
