"""Commands that train and measure the level GAN."""

from pathlib import Path
from typing import Annotated, Any

import typer

from deceiver.console.cli.options import Assignments, ConfigFile, NewName, complete_run
from deceiver.console.cli.output import JsonFlag, print_json, print_table, say

app = typer.Typer()

GanOption = Annotated[
    str | None,
    typer.Option(
        metavar="RUN",
        help="A train-gan run. Left out, the bundled GAN.",
        autocompletion=complete_run,
        show_default=False,
    ),
]

_SHARE, _FINE_SHARE, _NUMBER = ".1%", ".3%", ".3g"
_MEASURES = {
    "playable": _SHARE,
    "out_of_budget": _SHARE,
    "with_broken_parts": _SHARE,
    "repaired_tiles": _FINE_SHARE,
    "copied_windows": _FINE_SHARE,
    "copied_half_windows": _FINE_SHARE,
    "distinct_windows": _SHARE,
    "cells_that_differ": _SHARE,
    "met": _SHARE,
    "median_latents": ",.0f",
    "mean_latents": ",.0f",
}


@app.command(
    "train-gan",
    epilog="Examples:\n\ndeceiver mario train-gan\n\n"
    "deceiver mario train-gan --corpus my-levels --name mine\n\n"
    "deceiver mario generate --gan mine",
)
def train_gan(
    corpus: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A folder of levels. Left out, the bundled ones.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Decides every random draw. The default is 0.")] = None,
    steps: Annotated[int | None, typer.Option(help="Updates. The default is 6,000.")] = None,
    config_file: ConfigFile = None,
    assignments: Assignments = None,
    name: NewName = None,
    as_json: JsonFlag = False,
) -> None:
    """Train the level GAN, as a run that can be watched, stopped and resumed."""
    from deceiver.console.cli.progress import run_in_foreground
    from deceiver.core.mario.design.run import GanConfig, create_gan_run
    from deceiver.core.settings import parse_assignments, read_layer, resolve

    flags = {"corpus": corpus and str(corpus), "seed": seed, "gan.steps": steps}
    config = resolve(
        GanConfig,
        read_layer(config_file) if config_file else {},
        {key: value for key, value in flags.items() if value is not None},
        parse_assignments(assignments or []),
    )
    run_in_foreground(create_gan_run(config, name), as_json=as_json)


@app.command("assess-gan", epilog="Example:\n\ndeceiver mario assess-gan --gan gan-1 --count 20")
def assess_gan(
    gan: GanOption = None,
    count: Annotated[int, typer.Option(help="Levels for each measure.")] = 200,
    as_json: JsonFlag = False,
) -> None:
    """Measure a GAN against its corpus, before and after search, and CMA-ES against random search."""
    from deceiver.core.mario.assess import assess
    from deceiver.core.mario.design.gan import load_gan
    from deceiver.core.mario.design.run import corpus_of, read_corpus
    from deceiver.core.runs.store import find_run

    model = load_gan(gan)
    corpus = read_corpus(None) if gan is None else corpus_of(find_run(gan))
    report = assess(model, corpus, count, say)
    if as_json:
        print_json(report)
        return
    sources = ("unsearched", "searched", "corpus")
    rows = (
        [key.replace("_", " "), *(_cell(report[source], key) for source in sources)]
        for key in report[sources[0]]
    )
    print_table(rows, header=("", *sources), title=f"{count:,} levels of 200 columns", numeric=(1, 2, 3))
    keys = list(report["search"][0])
    rows = ([_cell(row, key) for key in keys] for row in report["search"])
    header = [key.replace("_", " ") for key in keys]
    print_table(rows, header=header, title="At equal budget", numeric=range(2, len(keys)))


def _cell(values: dict[str, Any], key: str) -> str:
    value = "" if values.get(key) is None else values[key]
    return value if isinstance(value, str) else format(value, _MEASURES.get(key, _NUMBER))
