"""What is asked of a sweep, as typed: checked, and spelled as the command that does it."""

import glob
import os
import shlex
from dataclasses import dataclass

from deceiver.core.errors import InputError
from deceiver.core.settings import parse_assignments
from deceiver.core.sweeps import MOST_MINUTES, MOST_RUNS
from deceiver.core.sweeps.record import SweepRecord
from deceiver.core.sweeps.sources import Grid, find_grid, known_sweeps, read_grid

EXECUTORS = ("local", "slurm")


def sweep_sources() -> list[str]:
    """What a user may mean: the TOML files in the working directory, and the sweeps that have a name."""
    return [*sorted(glob.glob("*.toml")), *known_sweeps()]  # noqa: PTH207 (never raises)


def _path_argument(text: str) -> str:
    """No shell is there to expand `~`, and a leading dash would make an option."""
    path = os.path.expanduser(text)  # noqa: PTH111 (never raises)
    return f"./{path}" if path.startswith("-") else path


def _repeated(option: str, text: str) -> list[str]:
    """`text` holds KEY=VALUE words, quoted as in a shell."""
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise InputError(f"{text!r} cannot be read: {str(error).lower()}.") from None
    parse_assignments(words)
    return [part for word in words for part in (option, word)]


def _count(name: str, text: str, most: int) -> list[str]:
    if text and not (text.isascii() and text.isdigit() and len(text) < 20 and 0 < int(text) <= most):
        raise InputError(
            f"{name} cannot be {text!r}.", f"It takes a whole number (at least 1, at most {most:,})."
        )
    return [f"--{name}", text] if text else []


@dataclass
class SweepDraft:
    """An empty field is left to the command. Methods raise `InputError` while a field is wrong.

    The settings themselves are checked by the dry run, since that takes seconds for a large grid.
    """

    source: str = ""
    changes: str = ""
    executor: str = EXECUTORS[0]
    jobs: str = ""
    minutes: str = ""
    sbatch: str = ""

    def grid(self) -> Grid:
        if not self.source:
            raise InputError("Which sweep?", "Give a .toml file's path, or a sweep's name.")
        path = find_grid(_path_argument(self.source))
        if not os.path.isfile(path):  # noqa: PTH113 (never raises)
            raise InputError(f"There is no file {path}.", "Give a .toml file's path, or a sweep's name.")
        return read_grid(path, parse_assignments(_repeated("--set", self.changes)[1::2]))

    def _of_grid(self) -> list[str]:
        self.grid()
        return ["sweep", _path_argument(self.source), *_repeated("--set", self.changes)]

    def arguments(self) -> list[str]:
        if self.executor == "local":
            return [*self._of_grid(), *_count("jobs", self.jobs, MOST_RUNS)]
        options = [*_count("minutes", self.minutes, MOST_MINUTES), *_repeated("--sbatch", self.sbatch)]
        return [*self._of_grid(), "--executor", self.executor, *options]

    def dry_run_arguments(self) -> list[str]:
        jobs = _count("jobs", self.jobs, MOST_RUNS) if self.executor == "local" else []
        return [*self._of_grid(), *jobs, "--dry-run", "--json"]


def scores_arguments(name: str) -> list[str]:
    return ["sweep", name, "--scores", "--json"]


def report_arguments(name: str, folder: str, *, tensorboard: bool = False, force: bool = False) -> list[str]:
    if not folder:
        raise InputError("Which folder?", "The report's page, tables and figures go there.")
    options = ["--tensorboard"] * tensorboard + ["--force"] * force
    return ["report", SweepRecord(name).argument, "--out", _path_argument(folder), *options]
