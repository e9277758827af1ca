"""A sweep file: the settings of a run, in which each list is an axis."""

import hashlib
import itertools
import math
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from deceiver.core.errors import InputError
from deceiver.core.mario.deep.held_out import STUDY, check_held_out
from deceiver.core.mario.deep.run import DeepConfig
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.store import list_runs, runs_root
from deceiver.core.settings import Layer, as_text, flatten
from deceiver.core.sweeps.kinds import KINDS
from deceiver.core.sweeps.record import SweepRecord
from deceiver.core.sweeps.sources import Grid, find_grid, plain, read_grid

MAX_RUNS = 10_000


class Member(NamedTuple):
    run: RunFolder  # it does not exist until it starts
    config: Struct
    threads: int
    shares: str


class Sweep(NamedTuple):
    name: str
    kind: str
    grid: dict[str, Any]
    members: list[Member]

    @property
    def record(self) -> SweepRecord:
        return SweepRecord(self.name)


def load_sweep(source: str, changes: Layer | None = None) -> Sweep:
    """`source` is a file, a sweep as it last ran or a bundled one. A change replaces a value or an axis."""
    sweep = expand(read_grid(find_grid(source), changes))
    if sweep.name == STUDY:
        check_held_out({m.run: m.config for m in sweep.members if isinstance(m.config, DeepConfig)})
    return sweep


def expand(written: Grid) -> Sweep:
    """A run's name ends in a digest of its settings, so an edited file finds the runs that it still has."""
    path = written.path
    # One thread a run does more in all than fewer runs with more.
    written = written._replace(values={"kind": "atari", "threads": 1} | written.values)
    name, grid, kind = written.name, written.values, str(written.values["kind"]).lower()
    if kind not in KINDS:
        raise InputError(f"{path}: kind cannot be {grid['kind']!r}.", f"It takes one of {', '.join(KINDS)}.")
    axes = {key: values for key, values in written.axes.items() if key != "kind"}
    if empty := [key for key, values in axes.items() if not values]:
        raise InputError(f"{path}: {empty[0]} is an empty list, so the sweep has no runs.")
    if (count := math.prod(map(len, axes.values()))) > MAX_RUNS:
        raise InputError(f"{path} makes {count:,} runs, and a sweep has at most {MAX_RUNS:,}.")

    existing = {run.name[-8:]: run for run in list_runs() if run.name.startswith(f"{name}-")}
    # Seeds vary slowest, so a sweep that is cut short has every method on the seeds that it reached.
    keys = sorted(axes, key=lambda key: (key != "seed", key != "game", key != "method"))
    members = {}
    for values in itertools.product(*(axes[key] for key in keys)):
        try:
            config = KINDS[kind].configure(dict(zip(keys, values, strict=True)))
        except InputError as error:
            raise InputError(f"{path}: {error.cause}", error.remedy) from None
        settings = flatten(config)
        digest = hashlib.sha256(msgspec.json.encode(settings, order="sorted")).hexdigest()[:8]
        varied = [key for key in keys if len(axes[key]) > 1 and key != "seed"]
        words = [as_text(settings[key]) for key in varied if getattr(config, "uses", bool)(key)]
        label = plain("-".join(words))[:80]
        fresh = RunFolder(runs_root() / "-".join(filter(None, (name, label, f"s{settings['seed']}", digest))))
        members[digest] = Member(
            existing.get(digest, fresh), config, settings["threads"], KINDS[kind].shares(config)
        )
    return Sweep(name, kind, grid, list(members.values()))
