"""Mario's runs that are yet to start."""

import os
from collections.abc import Mapping
from typing import Any, ClassVar

from msgspec import Struct

from deceiver.core.errors import InputError
from deceiver.core.mario.deep import run as deep
from deceiver.core.mario.design.run import GanConfig
from deceiver.core.mario.learners import run as agent_run
from deceiver.core.runs.draft import Draft
from deceiver.core.settings import Setting, describe, flatten


class GanDraft(Draft):
    flags: ClassVar = {"corpus": "--corpus", "seed": "--seed", "gan.steps": "--steps"}

    def __init__(self) -> None:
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
