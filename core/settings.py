"""Read, check and describe any job's settings: a tree of frozen structs addressed by dotted keys."""

import difflib
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatch
from functools import cache
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar, get_args, get_origin

import msgspec
import webencodings
from msgspec import Meta, Struct, inspect

from deceiver.core.errors import InputError
from deceiver.core.text import readable, readable_tree

MAX_FILE_BYTES = 4_000_000

Config = TypeVar("Config", bound=Struct)
Layer = Mapping[str, Any]  # values by dotted key
OPTIONS = "game_options"  # the one table whose keys no schema lists
Option = (
    bool | Annotated[int, Meta(ge=-(10**18), le=10**18)] | Annotated[float, Meta(ge=-1e300, le=1e300)] | str
)


class Setting(NamedTuple):
    key: str
    annotation: Any
    description: str

    @property
    def _kinds(self) -> tuple[inspect.Type, ...]:
        kind = inspect.type_info(self.annotation)
        kind = kind.type if isinstance(kind, inspect.Metadata) else kind
        return kind.types if isinstance(kind, inspect.UnionType) else (kind,)

    @property
    def choices(self) -> tuple[Any, ...]:
        return tuple(v for kind in self._kinds if isinstance(kind, inspect.LiteralType) for v in kind.values)

    @property
    def accepts(self) -> str:
        """The values that it takes, in words."""
        if self.annotation is Option:
            return "a number, true or false, or text"
        return ", or ".join(_in_words(kind) for kind in self._kinds)

    def capped(self, value: Any) -> Any:
        """A whole number above this setting's limit becomes the limit."""
        limits = [
            kind.le for kind in self._kinds if isinstance(kind, inspect.IntType) and kind.le is not None
        ]
        return min([value, *limits]) if type(value) is int else value

    def check(self, value: Any) -> Any:
        """`value` as this setting's type. Text is read as a number, a truth value or a choice if need be."""
        candidate = value.item() if getattr(value, "shape", None) == () else value  # a NumPy scalar
        if self.annotation is Option and isinstance(value, str):
            typed = _literal(value.strip().lower())
            candidate = value if isinstance(typed, str) else typed
        elif isinstance(value, str) and not any(isinstance(kind, inspect.StrType) for kind in self._kinds):
            candidate = _literal(value.strip().lower())
        if isinstance(candidate, float) and candidate.is_integer() and self.annotation is not Option:
            candidate = int(candidate)  # so that 1e6 is a number of steps
        try:
            return msgspec.convert(candidate, self.annotation)
        except msgspec.ValidationError:
            raise InputError(f"{self.key} cannot be {value!r}.", f"It takes {self.accepts}.") from None


def _in_words(kind: inspect.Type) -> str:
    if isinstance(kind, inspect.LiteralType):
        return ("one of " if len(kind.values) > 1 else "") + ", ".join(map(str, kind.values))
    if isinstance(kind, inspect.IntType | inspect.FloatType):
        bounds = {"at least": kind.ge, "above": kind.gt, "at most": kind.le, "below": kind.lt}
        limits = [f"{words} {bound:,.15g}" for words, bound in bounds.items() if bound is not None]
        limits += [f"a multiple of {kind.multiple_of}"] if kind.multiple_of else []
        number = "a whole number" if isinstance(kind, inspect.IntType) else "a number"
        return f"{number} ({', '.join(limits)})" if limits else number
    return "true or false" if isinstance(kind, inspect.BoolType) else "text"


def _literal(text: str) -> Any:
    if text in ("true", "false"):
        return text == "true"
    for number in (int, float):
        try:
            return number(text)
        except ValueError:
            continue
    return text


def as_text(value: Any) -> str:
    """A setting's value as it is typed."""
    return str(value).lower() if isinstance(value, bool) else str(value)


@cache
def describe(schema: type[Struct], prefix: str = "") -> Mapping[str, Setting]:
    """Every setting of `schema`, by dotted key."""
    settings: dict[str, Setting] = {}
    for field in msgspec.structs.fields(schema):
        key = prefix + field.name
        if isinstance(field.type, type) and issubclass(field.type, Struct):
            settings |= describe(field.type, f"{key}.")
        elif get_origin(field.type) is not dict:
            notes = get_args(field.type)[1:] if get_origin(field.type) is Annotated else ()
            description = " ".join(note.description for note in notes if note.description)
            settings[key] = Setting(key, field.type, description)
    return settings


def option_called(schema: type[Struct], key: str) -> Setting | None:
    """One of `OPTIONS`, whose names and values are the user's own."""
    table, _, name = key.partition(".")
    known = table == OPTIONS and table in schema.__struct_fields__ and name.isidentifier()
    return Setting(key, Option, "An argument of gymnasium.make.") if known else None


def _leaves(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        if isinstance(value, Mapping):
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def flatten(tree: Mapping[str, Any] | Struct) -> dict[str, Any]:
    """Nested tables, or a config, as values by dotted key."""
    return dict(_leaves(msgspec.to_builtins(tree) if isinstance(tree, Struct) else tree))


def nested(layer: Layer) -> dict[str, Any]:
    """Values by dotted key as nested tables."""
    tree: dict[str, Any] = {}
    for key, value in layer.items():
        *tables, name = key.split(".")
        branch = tree
        for table in tables:
            branch = branch.setdefault(table, {})
            if not isinstance(branch, dict):
                raise InputError(f"{table} is set both to a value and as a table.")
        branch[name] = value
    return tree


def _spelled(key: str) -> str:
    table, dot, name = key.strip().replace("-", "_").partition(".")
    return table.lower() + dot + (name if table.lower() == OPTIONS else name.lower())


def read_layer(path: Path) -> dict[str, Any]:
    """The settings in a TOML file. Bytes that cannot be decoded may stand in comments, and nowhere else."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise InputError(f"{path} is larger than the {MAX_FILE_BYTES:,} bytes a settings file may have.")
        text, _ = webencodings.decode(content, "utf-8", errors="surrogateescape")
        leaves = list(_leaves(tomllib.loads(re.sub(r"\r\n?", "\n", text))))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not whole UTF-16 text.", "Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f"{path} is not valid TOML: {error}.",
            'Lines read key = value, with text in "quotes". Start a title or a comment with #. '
            "Save the file as UTF-8.",
        ) from None
    layer: dict[str, Any] = {}
    for key, value in leaves:
        if readable_tree([key, value]) != [key, value]:
            raise InputError(f"{path} sets {readable(key)} to text that is not UTF-8.", "Save it as UTF-8.")
        if layer.setdefault(_spelled(key), value) is not value:
            raise InputError(f"{path} sets {_spelled(key)} twice.")
    return layer


def parse_assignments(assignments: Iterable[str]) -> dict[str, str]:
    """`KEY=VALUE` texts as a layer. The last value of a key wins."""
    layer = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals or not key.strip():
            raise InputError(f"{assignment!r} is not a setting.", "Write it as KEY=VALUE, with no spaces.")
        layer[_spelled(key)] = value.strip().strip("\"'")
    return layer


def resolve(schema: type[Config], *layers: Layer) -> Config:
    """The config that `layers` make of the schema's defaults. Later layers win."""
    settings = describe(schema)
    values = {}
    for layer in layers:
        for key, value in layer.items():
            if not (setting := settings.get(key) or option_called(schema, key)):
                raise InputError(f"There is no setting called {key!r}.", _suggestion(key, list(settings)))
            values[key] = setting.check(value)
    try:
        return msgspec.convert(nested(values), schema)
    except msgspec.ValidationError as error:
        raise InputError(f"The settings do not fit together: {error}.") from None


def refuse_changes(keys: Iterable[str], allowed: tuple[str, ...], when: str) -> None:
    """Every key must match one of the `allowed` patterns."""
    for key in keys:
        if not any(fnmatch(key, pattern) for pattern in allowed):
            raise InputError(f"{key} cannot change {when}.", f"These can: {', '.join(allowed) or 'none'}.")


def _suggestion(key: str, keys: list[str]) -> str:
    related = [known for known in keys if known.endswith(f".{key}") or known.startswith(f"{key}.")]
    nearest = related or difflib.get_close_matches(key, keys, n=3)
    return f"The nearest: {', '.join(nearest)}." if nearest else f"The settings: {', '.join(keys)}."
