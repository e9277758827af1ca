"""Drafts made from a run: to resume it, or to start one like it."""

from collections.abc import Mapping
from fnmatch import fnmatch
from typing import Any

from deceiver.core.errors import InputError
from deceiver.core.runs.detached import run_argument
from deceiver.core.runs.draft import Draft
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.kinds import KINDS, kind_called, kind_of
from deceiver.core.settings import Setting, as_text, flatten


class Resumption(Draft):
    """Offers only the settings that may change once a run has started."""

    named = False

    def __init__(self, run: RunFolder) -> None:
        super().__init__(kind_of(run).schema)
        self.run, self._before = run, flatten(run.config(self.schema))
        self._changeable = kind_of(run).changeable

    @property
    def settings(self) -> Mapping[str, Setting]:
        return {k: s for k, s in super().settings.items() if any(fnmatch(k, p) for p in self._changeable)}

    def command(self) -> list[str]:
        return ["resume", run_argument(self.run)]

    def defaults(self) -> dict[str, Any]:
        return self._before


def clone_of(run: RunFolder) -> Draft:
    """A draft with every setting of `run`, holding only those that differ from its preset."""
    kind = run.manifest().kind
    if kind not in KINDS:
        raise InputError(f"A run of the kind {kind!r} cannot be cloned.")
    draft = kind_called(kind).draft()
    # An older run may not name them all, and a new run would then take another default than it had.
    bases = {
        key: value
        for key, value in flatten(run.config(kind_called(kind).schema)).items()
        if key in draft.bases
    }
    everything = draft.values = draft.values | {k: as_text(v) for k, v in (bases | run.settings()).items()}
    draft.values = {key: everything[key] for key in draft.bases if key in everything} | draft.changes()
    return draft
