"""What a sweep takes over from its earlier starts: its defaults, and the runs that it already has."""

import itertools
import json
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from msgspec import Struct

from deceiver.core.errors import InputError
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.inputs import Inputs
from deceiver.core.runs.kinds import kind_called
from deceiver.core.runs.store import list_runs
from deceiver.core.settings import Layer, describe, flatten, read_layer, resolve
from deceiver.core.sweeps.record import SweepRecord
from deceiver.core.sweeps.sources import read_grid

DIGEST_LENGTH = 8  # at the end of a run's name


def _identity(config: Any) -> str:
    return repr([item for item in flatten(config).items() if getattr(config, "uses", bool)(item[0])])


class Earlier:
    """A later release may change a default or add a setting, and neither starts a sweep again."""

    def __init__(self, record: SweepRecord, kind: str) -> None:
        self._record, self._kind_name, self._kind = record, kind, kind_called(kind)
        self._contents = record.contents()
        self.defaults = dict(self._contents.defaults)
        if not self.defaults and record.grid_path.exists():
            with suppress(InputError):  # a damaged grid is replaced when the sweep starts
                self.defaults = dict(self._defaults_of_runs())
        self.outdated = 0  # runs that were found, but with other inputs
        self._kept: dict[str, dict[str, Any]] = {}

    def _key(self, base: Layer) -> str:
        return json.dumps([self._kind_name, base], default=str)

    def _planned(self, run: RunFolder) -> Struct | None:
        """The run's settings as the sweep gave them, since a resume may have changed some."""
        path = self._record.config_path(run)
        with suppress(InputError):
            return resolve(self._kind.schema, read_layer(path) if path.exists() else run.settings())
        return None

    def _defaults_of_runs(self) -> Iterator[tuple[str, dict[str, Any]]]:
        """For a record that holds none: what its runs have for the settings that its grid does not name."""
        axes, dropped = read_grid(self._record.grid_path).axes, set(self._contents.dropped)
        runs = [run for run in self._contents.folders or self._named_alike if run.name not in dropped]
        planned = [flatten(config) for config in map(self._planned, runs) if config]
        keys = [key for key in self._kind.bases if key in axes]
        for values in itertools.product(*(axes[key] for key in keys)):
            today = flatten(self._kind.configure(base := dict(zip(keys, values, strict=True))))
            if alike := [each for each in planned if all(each[key] == today[key] for key in keys)]:
                shared = {k: v for k, v in alike[0].items() if all(each[k] == v for each in alike)}
                yield self._key(base), today | {k: v for k, v in shared.items() if k not in axes}

    def kept_defaults(self, point: Layer) -> dict[str, Any]:
        """Those that were others than today's when the sweep first had this point's game, or agent."""
        base = {key: point[key] for key in self._kind.bases if key in point}
        if (name := self._key(base)) not in self._kept:
            today, schema = flatten(self._kind.configure(base)), self._kind.schema
            stored = {k: v for k, v in self.defaults.setdefault(name, today).items() if k in describe(schema)}
            self._kept[name] = {
                key: value for key, value in flatten(resolve(schema, stored)).items() if value != today[key]
            }
        return {key: value for key, value in self._kept[name].items() if key not in point}

    @cached_property
    def _named_alike(self) -> list[RunFolder]:
        return [run for run in list_runs() if run.name.startswith(f"{self._record.name}-")]

    def index(self, digests: Collection[str]) -> None:
        """`digests` are those of the grid's runs. A recorded run with another may still be one of them."""
        recorded = [
            r for r in self._contents.folders if r.path.exists() or r.name in self._contents.slurm_jobs
        ]
        self._runs = defaultdict[str, list[RunFolder]](list)
        for run in dict.fromkeys([*recorded, *self._named_alike]):
            self._runs[run.name[-DIGEST_LENGTH:]].append(run)
        for run in recorded or self._named_alike:
            if run.name[-DIGEST_LENGTH:] not in digests and (config := self._planned(run)):
                self._runs[_identity(config)].append(run)

    def run_of(self, config: Struct, digest: str, inputs: Inputs) -> RunFolder | None:
        """One with these settings whose inputs had this content."""
        alike = [*self._runs[digest], *self._runs[_identity(config)]]
        for run in alike:
            with suppress(InputError):  # one that is damaged or has yet to start stays in its place
                if inputs and self._kind.is_outdated(run, config, inputs):
                    continue
            return run
        self.outdated += bool(alike)
        return None
