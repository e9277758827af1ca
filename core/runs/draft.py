"""A run that is yet to start: settings as typed, checked, and spelled as the command that starts it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

from msgspec import Struct

from deceiver.core.runs.store import check_new_name
from deceiver.core.settings import Setting, as_text, describe, flatten, option_called, resolve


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

    def options(self, typed: str) -> dict[str, Setting]:
        """The game's options that it has, and the one that `typed` names."""
        found = (option_called(self.schema, key) for key in (*self.values, typed.strip()))
        return {option.key: option for option in found if option}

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
        return {key: as_text(v) for key, v in flatten(self.config()).items() if v != defaults.get(key)}

    def arguments(self) -> list[str]:
        """The shortest command for this run."""
        arguments = self.command()
        for key, text in self.changes().items():
            arguments += [self.flags[key], text] if key in self.flags else ["--set", f"{key}={text}"]
        if self.name:
            check_new_name(self.name)
            arguments += ["--name", self.name]
        return arguments
