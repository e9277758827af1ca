"""Hatch's build hook, which adds `deceiver_folders` to an editable install."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class EditableHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            for name in ("deceiver_folders.py", "deceiver_folders.pth"):
                build_data["force_include_editable"][str(Path(__file__).with_name(name))] = name
