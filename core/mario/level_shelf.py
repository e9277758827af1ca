"""The Mario levels at hand, each read only when it is looked at, and the command that makes another."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from deceiver.core.errors import InputError
from deceiver.core.mario.level_files import BUNDLED_LEVELS, read_level
from deceiver.core.mario.levels.level import Level
from deceiver.core.mario.levels.structure import count
from deceiver.core.mario.request import COLUMNS_EACH, Request, parse_difficulty
from deceiver.core.runs.listing import stamp
from deceiver.core.runs.store import find_run
from deceiver.core.text import readable

GENERATED = Path("levels")  # where `mario generate` writes
FIELDS = ("width", "difficulty", "seed", *COLUMNS_EACH, "gan")


@dataclass
class LevelFile:
    path: Path
    bundled: bool

    @property
    def label(self) -> str:
        return readable(self.path.stem) + " (bundled)" * self.bundled

    @cached_property
    def level(self) -> Level | InputError:
        try:
            return read_level(self.path)
        except InputError as error:
            return error

    @cached_property
    def counts(self) -> dict[str, float]:
        """Empty for a file that holds no level."""
        if isinstance(self.level, InputError):
            return {}
        return {"columns": self.level.columns, **count(self.level.tiles)._asdict()}


def level_files() -> list[LevelFile]:
    """The generated levels, newest first, and then the bundled ones."""
    own = sorted(
        GENERATED.absolute().glob("*.txt"), key=lambda path: (stamp(path) or (0, 0, 0))[2], reverse=True
    )
    return [LevelFile(path, False) for path in own] + [
        LevelFile(path, True) for path in sorted(BUNDLED_LEVELS.glob("*.txt"))
    ]


def generate_arguments(texts: Mapping[str, str]) -> list[str]:
    """The command for `FIELDS` as typed. An empty one is left open, and a wrong one raises `InputError`."""
    given = {name: text.strip() for name, text in texts.items() if text.strip()}
    request: dict[str, Any] = {}
    for name, text in given.items():
        if name == "gan":
            find_run(text)
        elif name == "difficulty":
            request[name] = parse_difficulty(text)
        elif not (text.isascii() and text.isdigit() and len(text) < 100 and int(text) <= 2**32):
            raise InputError(f"The {name} cannot be {text!r}.", f"Give a whole number from 0 to {2**32:,}.")
        elif name != "seed":
            request[name] = int(text)
    Request(**request)
    return ["mario", "generate", *(word for name, text in given.items() for word in (f"--{name}", text))]
