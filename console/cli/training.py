"""Commands that start and evaluate Atari runs."""

from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated

import typer

from deceiver.console.cli.options import Assignments, ConfigFile, Force, NewName, RunName
from deceiver.console.cli.output import JsonFlag, print_json, print_table, say, terminal
from deceiver.console.phrases import score_beside
from deceiver.console.units import duration, size

if TYPE_CHECKING:
    from deceiver.core.methods.config import RunConfig

app = typer.Typer()


def _names(listed_in: str) -> Callable[[], list[str]]:
    """Completes from a tuple, or a function that returns one, which is imported only then."""

    def complete() -> list[str]:
        names = resolve_name(f"deceiver.core.{listed_in}")
        return list(names() if callable(names) else names)

    return complete


Preset = Annotated[
    str | None,
    typer.Option(
        help="smoke (seconds), quick (minutes; the default), full (our best), atari100k (the benchmark) "
        "or paper (for a GPU).",
        autocompletion=_names("methods.config:PRESETS"),
    ),
]


@app.command(
    epilog="Examples:\n\n"
    "deceiver run pong\n\n"
    "deceiver run boxing --preset smoke\n\n"
    "deceiver run my_games:Catch-v0\n\n"
    "deceiver run pong --method none --seed 1 --name baseline\n\n"
    "deceiver run riverraid --preset paper --set synthetic.weight=0.2 --dry-run"
)
def run(
    game: Annotated[
        str,
        typer.Argument(
            metavar="GAME",
            help="Such as pong, ALE/Boxing-v5, mario, a Gymnasium id, or module:id.",
            autocompletion=_names("games.names:game_names"),
        ),
    ],
    preset: Preset = None,
    method: Annotated[
        str | None,
        typer.Option(
            help="deceiver (the default), none, rotation, translation, cutout, flip, shift, oversample, "
            "your own as module:name, or samples in FILE.npz.",
            autocompletion=_names("methods.names:METHODS"),
        ),
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Decides every random draw. The default is 0.")] = None,
    steps: Annotated[
        int | None, typer.Option(help="Steps to play, warm-up and held-out play included.")
    ] = None,
    config_file: ConfigFile = None,
    assignments: Assignments = None,
    name: NewName = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the settings, memory, disk and time, and run nothing.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Collect experience, train the generators, and train and evaluate an agent."""
    from deceiver.console.cli.progress import run_in_foreground
    from deceiver.core.methods.config import chosen_config
    from deceiver.core.methods.launch import create_training_run
    from deceiver.core.runs.store import check_new_name
    from deceiver.core.settings import parse_assignments

    given = parse_assignments(assignments or [])
    config = chosen_config(game, given, config_file, preset=preset, method=method, seed=seed, steps=steps)
    if not dry_run:
        run_in_foreground(create_training_run(config, name), as_json=as_json)
        return
    if name is not None:
        check_new_name(name)
    _print_plan(config, as_json)


def _print_plan(config: "RunConfig", as_json: bool) -> None:
    import msgspec

    from deceiver.core.methods.launch import check_fits, expected_stages, needs_of

    check_fits(config)
    needs, stages = needs_of(config), [stage for stage in expected_stages(config) if stage.total]
    seconds = sum(stage.seconds_left for stage in stages)
    if as_json:
        parts = [
            {"name": s.name, "total": s.total, "unit": s.unit, "seconds": s.seconds_left} for s in stages
        ]
        print_json({"config": config, **needs._asdict(), "seconds": seconds, "stages": parts})
        return
    typer.echo(msgspec.toml.encode(config), nl=False)
    rows = [(stage.name, f"{stage.total:,} {stage.unit}", duration(stage.seconds_left)) for stage in stages]
    print_table(rows, header=("stage", "at most", "time"), title="Expected on this machine", numeric=(1, 2))
    totals = f"memory {size(needs.memory_bytes)}, disk {size(needs.disk_bytes)}, time {duration(seconds)}"
    terminal().print(f"\nIn all: {totals}", style="bold")


@app.command(
    "eval", epilog="Examples:\n\ndeceiver eval pong-1\n\ndeceiver eval pong-1 --episodes 50 --seed 7 --json"
)
def evaluate(
    name: RunName = None,
    episodes: Annotated[int | None, typer.Option(help="Games to play. The default is the run's own.")] = None,
    seed: Annotated[int | None, typer.Option(help="Play other games than the run's evaluations did.")] = None,
    assignments: Assignments = None,
    as_json: JsonFlag = False,
) -> None:
    """Play whole games with a run's latest weights. The run is left as it is."""
    from deceiver.console.cli.summary import score_in_words
    from deceiver.core.runs.store import find_run
    from deceiver.core.settings import parse_assignments
    from deceiver.core.training.settings import agent_path, training_config

    folder = find_run(name, lambda run: agent_path(run).exists(), "run with an Atari agent")
    changes = parse_assignments(assignments or [])
    with terminal(stderr=True).status("Playing") as status:
        from deceiver.core.training.evaluation import evaluate_run, findings

        played, config = evaluate_run(
            folder,
            changes,
            episodes=episodes,
            seed=seed,
            on_step=lambda finished: status.update(f"Playing: {finished} games done"),
        )
    summary, unchanged = folder.summary(), config.setup == training_config(folder).setup
    found = findings(played, config)._asdict()
    found |= {"view": summary["view"], "score_random": summary["score_random"] if unchanged else None}
    if as_json:
        print_json({"name": folder.name, **found, "episodes": [episode._asdict() for episode in played]})
        return
    raw = [episode.score for episode in played]
    terminal().print(
        f"{folder.name} scores {score_in_words(found)}, from {min(raw):,g} to {max(raw):,g}.", soft_wrap=True
    )
    if beside := score_beside(found["score_random"], found["score_normalised"]):
        terminal().print(" ".join(f"{words[0].upper()}{words[1:]}." for words in beside), soft_wrap=True)
    limit, cut = config.emulator.max_episode_steps, [episode.steps for episode in played if episode.truncated]
    if own := [steps for steps in cut if steps < limit]:
        say(f"Note: {len(own)} of them ran into the game's own time limit, of {max(own):,} steps.", "yellow")
    if ours := len(cut) - len(own):
        say(f"Note: {ours} of them were cut short by emulator.max_episode_steps, at {limit:,}.", "yellow")


@app.command(
    epilog="Examples:\n\ndeceiver export --out samples.npz\n\n"
    "deceiver export boxing-1 --real --frames --out real.npz"
)
def export(
    out: Annotated[Path, typer.Option(metavar="FILE.npz", help="The file to write.", show_default=False)],
    name: RunName = None,
    real: Annotated[bool, typer.Option("--real", help="The real rewarded clips, not the generated.")] = False,
    frames: Annotated[
        bool, typer.Option("--frames", help="Add the array `frames`, with a colour picture of each frame.")
    ] = False,
    force: Force = False,
    as_json: JsonFlag = False,
) -> None:
    """Write a run's samples, with their actions and rewards, as NumPy arrays."""
    from deceiver.core.api.runs import Run
    from deceiver.core.errors import InputError
    from deceiver.core.methods.clips.outputs import Outputs
    from deceiver.core.runs.files import check_replacing
    from deceiver.core.runs.store import find_run

    if out.suffix.lower() != ".npz":
        raise InputError(f"{out} does not end in .npz, which is the format that is written.")
    check_replacing(out, force=force)
    folder = find_run(
        name, lambda run: bool(Outputs(run).latest("real" if real else "labels")), "run with samples"
    )
    samples = Run(folder).samples("real" if real else "synthetic")
    with terminal(stderr=True).status("Writing"):
        samples.save(out, pictures=Run(folder).pictures if frames else None)
    if as_json:
        print_json({"name": folder.name, "path": str(out), "samples": len(samples)})
    else:
        say(f"Wrote {len(samples):,} samples of {folder.name} to {out}.")
        if samples.are_sprites and not frames:
            say("They are sprites. --frames adds pictures, and a run with --set view=pixels has grey clips.")


@app.command(epilog="Examples:\n\ndeceiver settings\n\ndeceiver settings agent --preset full --view pixels")
def settings(
    prefix: Annotated[str, typer.Argument(metavar="PREFIX", help="Only the keys that start so.")] = "",
    preset: Preset = None,
    view: Annotated[
        str | None,
        typer.Option(
            help="auto, pixels or sprites, on which other values depend.",
            autocompletion=_names("games.settings:VIEWS"),
        ),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """List the settings of an Atari run, with the values of a preset and a view."""
    from deceiver.core.errors import InputError
    from deceiver.core.methods.config import RunConfig, run_config
    from deceiver.core.settings import as_text, describe, flatten

    values = flatten(
        run_config({key: text for key, text in {"preset": preset, "view": view}.items() if text})
    )
    chosen = [setting for key, setting in describe(RunConfig).items() if key.startswith(prefix)]
    if not chosen:
        raise InputError(f"No setting starts with {prefix!r}.", "List them all: deceiver settings")
    if as_json:
        print_json(
            [
                {"key": s.key, "value": values[s.key], "accepts": s.accepts, "about": s.description}
                for s in chosen
            ]
        )
    else:
        print_table(
            ((s.key, as_text(values[s.key]), s.description) for s in chosen),
            header=("key", "value", "about"),
        )


@app.command()
def games(as_json: JsonFlag = False) -> None:
    """List the Atari games."""
    from deceiver.core.games.names import game_names

    if as_json:
        print_json(game_names())
    else:
        typer.echo("\n".join(game_names()))
