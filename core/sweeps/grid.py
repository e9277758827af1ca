"""A sweep file: the settings of a run, in which each list is an axis."""

import hashlib
import itertools
import math
import os
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from deceiver.core.errors import InputError
from deceiver.core.mario.deep.held_out import STUDY, check_held_out
from deceiver.core.mario.deep.run import DeepConfig
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.inputs import Inputs
from deceiver.core.runs.kinds import KINDS, TRAINING_KIND, Kind, kind_called
from deceiver.core.runs.store import runs_root
from deceiver.core.settings import Layer, as_text, flatten
from deceiver.core.sweeps import MOST_RUNS
from deceiver.core.sweeps.earlier import DIGEST_LENGTH, Earlier
from deceiver.core.sweeps.naming import plain
from deceiver.core.sweeps.record import SweepRecord
from deceiver.core.sweeps.sources import Grid, find_grid, read_grid


class Member(NamedTuple):
    run: RunFolder  # it does not exist until it starts
    config: Struct
    threads: int
    shares: str
    inputs: Inputs  # as they are now. Empty if it has none, or they cannot be read


class Sweep(NamedTuple):
    name: str
    kind: str
    grid: dict[str, Any]
    members: list[Member]
    source: str
    defaults: dict[str, dict[str, Any]]  # for its record
    kept: dict[str, Any]  # the defaults that it keeps although today's are others
    outdated: int  # runs that start again because their inputs have been edited

    @property
    def record(self) -> SweepRecord:
        return SweepRecord(self.name)


def load_sweep(source: str, changes: Layer | None = None) -> Sweep:
    """`source` is a file, a sweep as it last ran or a bundled one. A change replaces a value or an axis."""
    sweep = expand(read_grid(find_grid(source), changes))
    if sweep.name == STUDY:
        check_held_out(m.config for m in sweep.members if isinstance(m.config, DeepConfig))
    return sweep


def _inputs_now(kind: Kind, configs: Iterable[Struct]) -> list[Inputs]:
    """Each is read once. Files that have gone keep no run that has its own copies from going on."""
    read, found = dict[tuple[str, ...], Inputs](), []
    for config in configs:
        settings = flatten(config)
        if (sources := tuple(settings[key] for key in kind.sources)) not in read:
            read[sources] = {}
            with suppress(InputError):
                read[sources] = kind.inputs(config)
        found.append(read[sources])
    return found


def _new_run(stem: str, ending: str) -> RunFolder:
    """A run with the same settings and edited inputs is a further version."""
    versions = itertools.chain([""], (f"-v{number}" for number in itertools.count(2)))
    paths = (runs_root() / f"{stem}{version}-{ending}" for version in versions)
    return RunFolder(next(path for path in paths if not os.path.isdir(path)))  # noqa: PTH112 (never raises)


def expand(written: Grid) -> Sweep:
    """A run's name ends in a digest of its settings, so an edited file finds the runs that it still has."""
    path = written.path
    # One thread a run does more in all than fewer runs with more.
    written = written._replace(values={"kind": TRAINING_KIND, "threads": 1} | written.values)
    name, grid, kind = written.name, written.values, str(written.values["kind"]).lower()
    if kind not in KINDS:
        raise InputError(f"{path}: kind cannot be {grid['kind']!r}.", f"It takes one of {', '.join(KINDS)}.")
    axes = {key: values for key, values in written.axes.items() if key != "kind"}
    if empty := [key for key, values in axes.items() if not values]:
        raise InputError(f"{path}: {empty[0]} is an empty list, so the sweep has no runs.")
    if (count := math.prod(map(len, axes.values()))) > MOST_RUNS:
        raise InputError(f"{path} makes {count:,} runs, and a sweep has at most {MOST_RUNS:,}.")

    earlier, configs, kept = Earlier(SweepRecord(name), kind), {}, dict[str, Any]()
    # Seeds vary slowest, so a sweep that is cut short has every method on the seeds that it reached.
    keys = sorted(axes, key=lambda key: (key != "seed", key != "game", key != "method"))
    for values in itertools.product(*(axes[key] for key in keys)):
        point = dict(zip(keys, values, strict=True))
        try:
            kept |= (defaults := earlier.kept_defaults(point))
            config = kind_called(kind).configure(defaults | point)
        except InputError as error:
            raise InputError(f"{path}: {error.cause}", error.remedy) from None
        digest = hashlib.sha256(msgspec.json.encode(flatten(config), order="sorted")).hexdigest()
        configs[digest[:DIGEST_LENGTH]] = config

    earlier.index(configs)
    members, varied = [], [key for key in keys if len(axes[key]) > 1 and key != "seed"]
    for (digest, config), inputs in zip(
        configs.items(), _inputs_now(kind_called(kind), configs.values()), strict=True
    ):
        settings = flatten(config)
        words = [as_text(settings[key]) for key in varied if getattr(config, "uses", bool)(key)]
        stem = "-".join(filter(None, (name, plain("-".join(words))[:80])))
        run = earlier.run_of(config, digest, inputs) or _new_run(stem, f"s{settings['seed']}-{digest}")
        members.append(Member(run, config, settings["threads"], kind_called(kind).shares(config), inputs))
    return Sweep(name, kind, grid, members, written.source, earlier.defaults, kept, earlier.outdated)
