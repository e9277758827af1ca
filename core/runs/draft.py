"""A run that is yet to start: settings as typed, checked, and spelled as the command that starts it."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from fnmatch import fnmatch
from functools import lru_cache
from typing import Any, ClassVar

from msgspec import Struct

from deceiver.core.atari.config import PRESETS, AtariConfig, atari_config
from deceiver.core.atari.launch import Needs, needs_of
from deceiver.core.errors import InputError
from deceiver.core.jobs import job_of, schema_of
from deceiver.core.mario import agent_run
from deceiver.core.mario.deep import run as deep
from deceiver.core.runs.detached import run_argument
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.store import check_new_name
from deceiver.core.settings import Setting, as_text, describe, flatten, resolve


class Draft(ABC):
    """`values` holds text by dotted key. Methods raise `InputError` while it is wrong."""

    flags: ClassVar[Mapping[str, str]] = {}  # the settings that the command has an option for
    named: ClassVar[bool] = True
    named_after: ClassVar[str] = ""  # the setting that a run's name starts with
    bases: ClassVar[tuple[str, ...]] = ()  # the settings that the others' defaults depend on

    def __init__(self, schema: type[Struct]) -> None:
        self.schema = schema
        self.values: dict[str, str] = {}
        self.name = ""

    @property
    def fields(self) -> tuple[str, ...]:
        """The main settings."""
        return tuple(self.flags)

    @property
    def settings(self) -> Mapping[str, Setting]:
        """Those that are on offer."""
        return describe(self.schema)

    @abstractmethod
    def command(self) -> list[str]:
        """The arguments that come before any option."""

    def defaults(self) -> dict[str, Any]:
        """What a setting is when it is left out."""
        return flatten(resolve(self.schema))

    def choices(self, key: str) -> tuple[str, ...]:
        return tuple(map(str, self.settings[key].choices))

    def config(self) -> Struct:
        return resolve(self.schema, self.defaults(), self.values)

    def changes(self) -> dict[str, str]:
        defaults = self.defaults()
        return {key: as_text(v) for key, v in flatten(self.config()).items() if v != defaults[key]}

    def arguments(self) -> list[str]:
        """The shortest command for this run."""
        arguments = self.command()
        for key, text in self.changes().items():
            arguments += [self.flags[key], text] if key in self.flags else ["--set", f"{key}={text}"]
        if self.name:
            check_new_name(self.name)
            arguments += ["--name", self.name]
        return arguments


@lru_cache(maxsize=16)
def _preset(*chosen: tuple[str, str]) -> AtariConfig:
    return atari_config(dict(chosen))


class AtariDraft(Draft):
    flags: ClassVar = {"game": "", **{key: f"--{key}" for key in ("preset", "method", "seed", "steps")}}
    named_after, bases = "game", ("game", "preset")

    def __init__(self) -> None:
        super().__init__(AtariConfig)

    def _base(self) -> AtariConfig:
        return _preset(*((key, self.values[key]) for key in self.bases if key in self.values))

    def command(self) -> list[str]:
        base = self._base()
        return ["run", base.game, *(["--preset", base.preset] if base.preset != AtariConfig().preset else [])]

    def defaults(self) -> dict[str, Any]:
        return flatten(self._base())

    def choices(self, key: str) -> tuple[str, ...]:
        return PRESETS if key == "preset" else super().choices(key)

    def config(self) -> AtariConfig:
        return atari_config(self.values)

    def needs(self) -> Needs:
        return needs_of(self.config())

    def timing_arguments(self) -> list[str]:
        """The dry run that gives the expected `seconds`, or refuses a run too large for this machine.

        A game that names a module gets none, since a stranger's run would then import it on being cloned.
        """
        if ":" in self._base().game:
            return []
        timed = AtariDraft()
        timed.values = {key: text for key, text in self.values.items() if key != "seed"}
        return [*timed.arguments(), "--dry-run", "--json"]


class GanDraft(Draft):
    flags: ClassVar = {"corpus": "--corpus", "seed": "--seed", "gan.steps": "--steps"}

    def __init__(self) -> None:
        from deceiver.core.mario.gan_run import GanConfig

        super().__init__(GanConfig)

    def command(self) -> list[str]:
        corpus = self.values.get("corpus")
        if corpus and not os.path.isdir(corpus):  # noqa: PTH112 (never raises)
            raise InputError(
                f"There is no folder {corpus}.", "Leave the corpus empty for the bundled levels."
            )
        return ["mario", "train-gan"]


class AgentDraft(Draft):
    """For `mario train`. Only the settings that the chosen agent has are on offer, and only they count."""

    flags: ClassVar = {"agent": "", **{key: f"--{key}" for key in ("levels", "seed", "iterations", "steps")}}
    named_after, bases = "agent", ("agent",)

    def __init__(self, agent: str = "") -> None:
        super().__init__(agent_run.AgentConfig)
        self.values = {"agent": agent} if agent else {}

    @property
    def _is_deep(self) -> bool:
        return self.values.get("agent") == deep.DEEP

    def _base(self) -> agent_run.AgentConfig:
        return agent_run.agent_config({key: self.values[key] for key in self.bases if key in self.values})

    @property
    def fields(self) -> tuple[str, ...]:
        return "agent", "levels", "seed"

    @property
    def settings(self) -> Mapping[str, Setting]:
        if self._is_deep:
            return describe(deep.DeepConfig)
        base = self._base()
        return {key: setting for key, setting in super().settings.items() if base.uses(key)}

    def choices(self, key: str) -> tuple[str, ...]:
        return (*agent_run.AGENTS, deep.DEEP) if key == "agent" else super().choices(key)

    def command(self) -> list[str]:
        levels = self.values.get("levels")
        if levels and not os.path.exists(levels):  # noqa: PTH110 (never raises)
            raise InputError(f"There is no file or folder {levels}.", "Leave it empty for generated levels.")
        return ["mario", "train", self.defaults()["agent"]]

    def defaults(self) -> dict[str, Any]:
        return (
            {"agent": deep.DEEP} | flatten(deep.deep_config({})) if self._is_deep else flatten(self._base())
        )

    def config(self) -> Struct:
        offered = self.settings
        values = {key: text for key, text in self.values.items() if key in offered}
        return deep.deep_config(values) if self._is_deep else agent_run.agent_config(values)


class Resumption(Draft):
    """Offers only the settings that may change once a run has started."""

    named = False

    def __init__(self, run: RunFolder) -> None:
        super().__init__(schema_of(run))
        self.run, self._before = run, flatten(run.config(self.schema))
        self._changeable = job_of(run).changeable

    @property
    def settings(self) -> Mapping[str, Setting]:
        return {k: s for k, s in super().settings.items() if any(fnmatch(k, p) for p in self._changeable)}

    def command(self) -> list[str]:
        return ["resume", run_argument(self.run)]

    def defaults(self) -> dict[str, Any]:
        return self._before


DRAFTS: dict[str, Callable[[], Draft]] = {
    "atari": AtariDraft,
    "mario-gan": GanDraft,
    agent_run.KIND: AgentDraft,
    deep.KIND: lambda: AgentDraft(deep.DEEP),
}


def clone_of(run: RunFolder) -> Draft:
    """A draft with every setting of `run`, holding only those that differ from its preset."""
    kind = run.manifest().kind
    if kind not in DRAFTS:
        raise InputError(f"A run of the kind {kind!r} cannot be cloned.")
    draft = DRAFTS[kind]()
    everything = draft.values = draft.values | {k: as_text(v) for k, v in run.settings().items()}
    draft.values = {key: everything[key] for key in draft.bases if key in everything} | draft.changes()
    return draft
