"""Runs side by side: which are seeds of one experiment, and which settings tell the experiments apart."""

from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatch
from functools import cache
from statistics import fmean, stdev
from typing import NamedTuple

from deceiver.core.runs.listing import Entry
from deceiver.core.settings import as_text

# Runs that differ only in these repeat one experiment.
INCIDENTAL = ("seed", "threads", "device", "cuda_graph", "checkpoint*")


@cache
def is_incidental(key: str) -> bool:
    return any(fnmatch(key, pattern) for pattern in INCIDENTAL)


class Group(NamedTuple):
    entries: Sequence[Entry]

    @property
    def label(self) -> str:
        return self.entries[0].name + (f" (×{len(self.entries)})" if len(self.entries) > 1 else "")

    @property
    def score(self) -> tuple[float | None, float | None]:
        """The mean and standard deviation over the runs that have a score."""
        scores = [entry.score for entry in self.entries if entry.score is not None]
        return fmean(scores) if scores else None, stdev(scores) if len(scores) > 1 else None

    def setting(self, key: str) -> str:
        """Each value that its runs have for `key`."""
        values = {as_text(entry.settings.get(key, "–")) for entry in self.entries}
        return ", ".join(sorted(values, key=lambda value: (len(value), value)))


def grouped(entries: Sequence[Entry], *, by_seed: bool = True) -> list[Group]:
    """One group for each experiment, or else for each run. A repeated seed goes into a further group."""
    groups: dict[tuple[str, int], list[Entry]] = {}
    seen: Counter[tuple[str, str]] = Counter()
    for entry in entries:
        deciding = sorted(item for item in entry.settings.items() if not is_incidental(item[0]))
        experiment = repr((entry.kind, deciding)) if by_seed else entry.name
        seen[repeat := (experiment, repr(entry.settings.get("seed")))] += 1
        groups.setdefault((experiment, seen[repeat]), []).append(entry)
    return [Group(members) for members in groups.values()]


def differing_settings(entries: Sequence[Entry]) -> list[str]:
    """The keys that are not the same in every run, with the incidental ones last."""
    keys = dict.fromkeys(key for entry in entries for key in entry.settings)
    first = entries[0].settings if entries else {}
    differing = [key for key in keys if any(entry.settings.get(key) != first.get(key) for entry in entries)]
    return sorted(differing, key=is_incidental)
