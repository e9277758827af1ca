"""Arguments and options that several commands share, with their shell completion."""

from pathlib import Path
from typing import Annotated

import typer


def complete_run(incomplete: str) -> list[str]:
    from deceiver.core.runs.store import list_runs

    return [run.name for run in list_runs() if run.name.startswith(incomplete)]


def complete_setting(incomplete: str) -> list[str]:
    from deceiver.core.methods.config import RunConfig
    from deceiver.core.settings import describe

    return [f"{key}=" for key in describe(RunConfig) if key.startswith(incomplete)]


RunName = Annotated[
    str | None,
    typer.Argument(
        metavar="RUN",
        help="A run's name or path. Left out, the newest that fits.",
        autocompletion=complete_run,
        show_default=False,
    ),
]
NewName = Annotated[
    str | None, typer.Option("--name", help="The run's name. One that exists is refused.", show_default=False)
]
Assignments = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="Change one setting. May be repeated.",
        autocompletion=complete_setting,
    ),
]
ConfigFile = Annotated[
    Path | None,
    typer.Option("--config", metavar="FILE.toml", help="Settings from a file.", show_default=False),
]
Force = Annotated[bool, typer.Option("--force", help="Replace what is there already.")]
