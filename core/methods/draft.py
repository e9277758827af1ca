"""A `deceiver run` that is yet to start."""

from functools import lru_cache
from typing import Any, ClassVar

from deceiver.core.games.settings import VIEWS
from deceiver.core.imports import NAMING_CODE
from deceiver.core.methods.config import PRESETS, RunConfig, run_config
from deceiver.core.methods.launch import needs_of
from deceiver.core.methods.names import METHODS
from deceiver.core.runs.draft import Draft
from deceiver.core.runs.kinds import Needs
from deceiver.core.settings import flatten


@lru_cache(maxsize=16)
def _preset(*chosen: tuple[str, str]) -> RunConfig:
    return run_config(dict(chosen))


class RunDraft(Draft):
    flags: ClassVar = {"game": "", **{key: f"--{key}" for key in ("preset", "method", "seed", "steps")}}
    named_after, bases = "game", ("game", "preset", "view")

    def __init__(self) -> None:
        super().__init__(RunConfig)

    @property
    def fields(self) -> tuple[str, ...]:
        return (*self.flags, "view")

    def _base(self) -> RunConfig:
        return _preset(*((key, self.values[key]) for key in self.bases if key in self.values))

    def command(self) -> list[str]:
        base = self._base()
        usual = _preset(("game", base.game), ("preset", base.preset))
        return [
            *["run", base.game],
            *(["--preset", base.preset] if base.preset != RunConfig().preset else []),
            *(["--set", f"view={base.view}"] if base.view != usual.view else []),
        ]

    def defaults(self) -> dict[str, Any]:
        return flatten(self._base())

    def choices(self, key: str) -> tuple[str, ...]:
        if key == "method":
            return tuple(dict.fromkeys([*METHODS, self.values.get(key, RunConfig().method)]))
        if key == "view":
            return tuple(dict.fromkeys([*VIEWS, self.values.get(key, VIEWS[0])]))
        return PRESETS if key == "preset" else super().choices(key)

    def config(self) -> RunConfig:
        return run_config(self.values)

    def needs(self) -> Needs:
        return needs_of(self.config())

    def timing_arguments(self) -> list[str]:
        """The dry run that gives the expected `seconds`, or refuses a run too large for this machine.

        A run that names a module gets none, since a stranger's would then import it on being cloned.
        """
        config = self.config()
        if any(":" in getattr(config, key) for key in NAMING_CODE):
            return []
        timed = RunDraft()
        timed.values = {key: text for key, text in self.values.items() if key != "seed"}
        return [*timed.arguments(), "--dry-run", "--json"]
