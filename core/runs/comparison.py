"""Runs side by side: which are seeds of one experiment, and what tells the experiments apart."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from statistics import fmean, stdev
from typing import Any

from deceiver.core.errors import InputError
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.inputs import UNRECORDED, Inputs
from deceiver.core.runs.kinds import KINDS, inputs_of, kind_called
from deceiver.core.runs.listing import Entry
from deceiver.core.runs.state import RunState
from deceiver.core.settings import as_text

# Runs that differ only in these repeat one experiment. Any other setting tells them apart.
INCIDENTAL = frozenset(
    {
        "seed",
        "threads",
        "device",
        "cuda_graph",
        "checkpoint.every_steps",
        "checkpoint.every_seconds",
        "checkpoint_steps",
    }
)
VERSION = ".version"  # after a setting's key, the digest of what it names
EARLIER = ".earlier"  # after a setting's key, the values that it had before a resume
NO_SAMPLES = "samples"  # a circumstance of a run whose method got none
_RESUMED = re.compile(r"On a resume, (\S+) changed from (\S+) to")


def circumstances(
    kind: str, settings: Mapping[str, Any], state: RunState, inputs: Inputs, version: int
) -> dict[str, str]:
    """What decides a run's result beside the settings that it ended with. `version` is its format."""
    found = {key + VERSION: digest for key, digest in inputs.items()}
    for key, value in _RESUMED.findall("\n".join(state.notes)):
        if key not in INCIDENTAL:
            found[key + EARLIER] = ",".join(filter(None, (found.get(key + EARLIER), value)))
    return found | (kind_called(kind).circumstances(settings, state, version) if kind in KINDS else {})


@lru_cache(maxsize=10_000)
def _inputs(run: RunFolder, created: float | None, planned: bool) -> Inputs:
    """A run has all its copies once it has `planned` its stages, and they never change."""
    try:
        return inputs_of(run)
    except InputError:
        return {"inputs": UNRECORDED}


def traits_of(entry: Entry) -> dict[str, Any]:
    """Its settings and its circumstances."""
    if not (state := entry.state):
        return entry.settings
    inputs = _inputs(entry.run, entry.created, bool(state.stages))
    return entry.settings | circumstances(entry.kind, entry.settings, state, inputs, entry.format)


def task_of(entry: Entry) -> tuple[str, float | None, str | None]:
    """Only the scores of one task can be compared."""
    version = traits_of(entry).get("game" + VERSION) if ":" in entry.game else None
    return entry.game, entry.sticky_actions, version


class Group:
    def __init__(self, entries: Sequence[Entry]) -> None:
        self.entries = entries

    @cached_property
    def _traits(self) -> list[dict[str, Any]]:
        return [traits_of(entry) for entry in self.entries]

    @property
    def label(self) -> str:
        remarks = [f"×{len(self.entries)}"] * (len(self.entries) > 1)
        remarks += ["no samples"] * (NO_SAMPLES in self._traits[0])
        return self.entries[0].name + (f" ({', '.join(remarks)})" if remarks else "")

    @property
    def score(self) -> tuple[float | None, float | None]:
        """The mean and standard deviation over the runs that have a score."""
        scores = [entry.score for entry in self.entries if entry.score is not None]
        return fmean(scores) if scores else None, stdev(scores) if len(scores) > 1 else None

    def setting(self, key: str) -> str:
        """Each value that its runs have for `key`."""
        values = {as_text(traits.get(key, "–")) for traits in self._traits}
        return ", ".join(sorted(values, key=lambda value: (len(value), value)))


def grouped(entries: Sequence[Entry], *, by_seed: bool = True) -> list[Group]:
    """One group for each experiment, or else for each run. A repeated seed goes into a further group."""
    groups: dict[tuple[str, int], list[Entry]] = {}
    seen: Counter[tuple[str, str]] = Counter()
    for entry in entries:
        deciding = sorted(item for item in traits_of(entry).items() if item[0] not in INCIDENTAL)
        experiment = repr((entry.kind, deciding)) if by_seed else entry.name
        seen[repeat := (experiment, repr(entry.settings.get("seed")))] += 1
        groups.setdefault((experiment, seen[repeat]), []).append(entry)
    return [Group(members) for members in groups.values()]


def differing_settings(entries: Sequence[Entry]) -> list[str]:
    """The traits that are not the same in every run, with the incidental ones last."""
    traits = [traits_of(entry) for entry in entries]
    keys = dict.fromkeys(key for each in traits for key in each)
    differing = [key for key in keys if any(each.get(key) != traits[0].get(key) for each in traits)]
    return sorted(differing, key=INCIDENTAL.__contains__)
