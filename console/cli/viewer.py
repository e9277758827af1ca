"""`deceiver view-samples` and `deceiver watch`."""

from typing import Annotated, Literal

import typer

from deceiver.console.cli.options import Force, RunName
from deceiver.console.cli.output import terminal
from deceiver.console.cli.window_options import ExportOption, SecondsOption, SizeOption, destination, is_gif
from deceiver.core.errors import InputError

app = typer.Typer()

_REWARD_SIGNS = {"any": None, "positive": 1, "negative": -1}


@app.command(
    "view-samples",
    epilog="Examples:\n\n"
    "deceiver view-samples\n\n"
    "deceiver view-samples boxing-1 --reward positive --sort confidence --export samples.png\n\n"
    "deceiver view-samples boxing-1 --source fresh --export emerging.gif",
)
def view_samples(
    name: RunName = None,
    source: Annotated[
        Literal["synthetic", "previews", "real", "fresh"] | None,
        typer.Option(help="Left out, the first of these that the run has.", show_default=False),
    ] = None,
    reward: Annotated[Literal["any", "positive", "negative"], typer.Option(help="Filter by sign.")] = "any",
    action: Annotated[
        str | None, typer.Option(metavar="NAME", help="Filter by action.", show_default=False)
    ] = None,
    only: Annotated[
        Literal["all", "kept", "rejected"], typer.Option(help="Filter by what the run keeps.")
    ] = "all",
    sort: Annotated[Literal["number", "confidence", "action", "reward"], typer.Option()] = "number",
    reverse: Annotated[bool, typer.Option("--reverse", help="Reverse the order.")] = False,
    threshold: Annotated[
        float | None, typer.Option(help="From 0 to 1, for this view alone.", show_default="the run's")
    ] = None,
    sample: Annotated[
        int | None, typer.Option(metavar="NUMBER", help="Open this one in detail.", show_default=False)
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32, help="Of fresh samples.")] = 0,
    export: ExportOption = None,
    force: Force = False,
    size: SizeOption = None,
) -> None:
    """Browse a run's synthetic and real samples in a window, even while it trains."""
    from dataclasses import replace

    from deceiver.console.viewer.samples import SamplesScene
    from deceiver.core.methods.gallery import RunGalleries, Selection, has_clips
    from deceiver.core.runs.store import find_run

    if threshold is not None and not 0 <= threshold <= 1:
        raise InputError(f"--threshold cannot be {threshold:g}.", "Give a number from 0 to 1.")
    run = RunGalleries(find_run(name, has_clips, "run with samples"))
    waits = export is None and run.state.status == "running"
    if not waits and (not run.galleries or source not in (None, "fresh", *run.galleries)):
        raise InputError(
            f"{run.run.name} has no {source + ' ' if source else ''}clips to show.",
            f"See where it stands: deceiver show {run.run.name}",
        )
    chosen = None if action is None else run.action_called(action)
    selection = Selection(_REWARD_SIGNS[reward], chosen, only, sort, reverse)
    place = destination(export, size, None, "see the samples in the terminal: deceiver tui", force=force)
    scene = SamplesScene(run, selection, threshold=threshold, seed=seed)
    if source:
        scene.show(source)
    if sample is not None:
        scene.collect(wait=True)
        scene.open_number(sample)
    if is_gif(export) and source != "fresh":
        scene.play_clips()
    replace(place, seconds=60).present(scene)


@app.command(
    epilog="Examples:\n\ndeceiver watch\n\ndeceiver watch pong-1 --export pong.gif --outlines --seconds 20"
)
def watch(
    name: RunName = None,
    seed: Annotated[
        int | None,
        typer.Option(min=0, max=2**32 - 1, help="Play other games than the run's evaluations did."),
    ] = None,
    outlines: Annotated[
        bool, typer.Option("--outlines", help="Outline the sprites that it sees, and its player.")
    ] = False,
    export: ExportOption = None,
    force: Force = False,
    seconds: SecondsOption = None,
    size: SizeOption = None,
) -> None:
    """Watch a run's agent play in colour, beside what it sees and its Q-values."""
    from deceiver.core.runs.store import find_run
    from deceiver.core.training.settings import agent_path

    run = find_run(name, lambda run: agent_path(run).exists(), "run with an Atari agent")
    place = destination(export, size, seconds, "get its scores alone: deceiver eval", force=force)
    with terminal(stderr=True).status("Loading the agent"):
        from deceiver.console.viewer.watch import WatchScene
        from deceiver.core.training.showing import Showing

        showing = Showing(run, seed)
    if outlines and not showing.scene:
        raise InputError(
            f"{run.name} does not see sprites, so it has none to outline.", "Leave out --outlines."
        )
    place.present(WatchScene(showing, outlined=outlines))
