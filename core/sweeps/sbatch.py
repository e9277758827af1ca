"""What a run's job asks of Slurm: our options, giving way to the user's where the two would clash."""

import math
import re
from collections.abc import Mapping

from deceiver.core.errors import InputError
from deceiver.core.sweeps import MOST_MINUTES

Options = dict[str, str | int | bool]  # by name, with underscores. True is an option that takes no value

# sbatch refuses one of ours together with any of these, or adds the two up.
_REPLACED_BY = {
    "mem": ("mem_per_cpu", "mem_per_gpu"),
    "gpus_per_node": ("gpus", "gpus_per_task", "gpus_per_socket"),
    "cpus_per_task": ("cpus_per_gpu",),
    "requeue": ("no_requeue",),
}
_ONE = ("nodes", "ntasks", "ntasks_per_node")
_OURS_ALONE = {
    "array": "each run is a job of its own",
    "signal": "it is how a job is told to save before its time is up",
    "wrap": "the job runs the sweep's own script",
}
_TIME = re.compile(r"(?:(\d{1,9})-)?(\d{1,9}(?::\d{1,9}){0,2})", re.ASCII)


def _minutes(text: str) -> int:
    """Slurm reads M, M:S, H:M:S, D-H, D-H:M and D-H:M:S."""
    if found := _TIME.fullmatch(text):
        parts = [int(part) for part in found[2].split(":")]
        hours, minutes, seconds = ([*parts, 0, 0] if found[1] or len(parts) == 3 else [0, *parts, 0])[:3]
        total = math.ceil((int(found[1] or 0) * 24 + hours) * 60 + minutes + seconds / 60)
        if 0 < total <= MOST_MINUTES:
            return total
    raise InputError(
        f"time cannot be {text!r}.", f"It takes 1 to {MOST_MINUTES:,} minutes, or as much in [D-]HH:MM:SS."
    )


def checked_options(typed: Mapping[str, str]) -> Options:
    """`true` or no value gives an option that takes none, such as `exclusive`. `time` becomes minutes."""
    options: Options = {}
    for spelling, value in typed.items():
        key = spelling.replace("-", "_").lstrip("_")
        if not (key + value).isprintable() or not key.replace("_", "").isalnum() or len(key) == 1:
            raise InputError(
                f"{spelling!r}={value!r} cannot be an option of sbatch.", "Give its long name: partition=gpu"
            )
        if key in _OURS_ALONE:
            raise InputError(f"--sbatch cannot set {key}: {_OURS_ALONE[key]}.")
        if key in _ONE and value != "1":
            raise InputError(f"--sbatch cannot set {key} to {value!r}: a run is one process on one node.")
        options[key] = _minutes(value) if key == "time" else value.lower() in ("", "true") or value
    return options


def merged(ours: Options, theirs: Options) -> Options:
    """A job waits for the user's dependency as well as for ours."""
    dropped = {key for key, rivals in _REPLACED_BY.items() if theirs.keys() & rivals}
    if any(re.search(r"(^|[,/:])gpu\b", str(theirs.get(key))) for key in ("gres", "tres_per_task")):
        dropped.add("gpus_per_node")
    options = {key: value for key, value in ours.items() if key not in dropped} | theirs
    if "dependency" in ours and "dependency" in theirs:
        options["dependency"] = f"{theirs['dependency']},{ours['dependency']}"
    return options
