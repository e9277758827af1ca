"""The kinds of run. Each is declared once, in its own package, and adding one takes a line here."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any, NamedTuple

from msgspec import Struct

from deceiver.core.errors import InputError
from deceiver.core.runs.draft import Draft
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.inputs import Inputs, changed_inputs
from deceiver.core.runs.state import RunState
from deceiver.core.settings import Layer

TRAINING_KIND = "atari"  # of `deceiver run`, whatever its game
# They are named and not imported, so that reading a run loads only its own. No name comes from a run's files.
KINDS = {
    TRAINING_KIND: "deceiver.core.methods.kind:TRAINING",
    "mario-gan": "deceiver.core.mario.kinds:GAN",
    "mario-agent": "deceiver.core.mario.kinds:AGENT",
    "mario-deep": "deceiver.core.mario.kinds:DEEP_AGENT",
}

Timer = Callable[[Any, bool], float | None]  # None if this machine cannot try the run


class Needs(NamedTuple):
    memory_bytes: int
    disk_bytes: int


def _has_other_inputs(run: RunFolder, config: Any, inputs: Inputs) -> bool:
    return bool(changed_inputs(inputs_of(run), inputs))


class Kind(NamedTuple):
    schema: type[Struct]  # a frozen struct of settings
    job: str  # names a function of the session and the config, since importing it may load torch
    configure: Callable[[Layer], Struct]
    create: Callable[[Any, str], RunFolder]
    draft: Callable[[], Draft]
    needs: Callable[[Any], Needs]
    inputs: Callable[[Any], Inputs]  # as they are now
    kept_inputs: Callable[[RunFolder], Inputs]  # as they were when the run was made
    sources: tuple[str, ...]  # the settings that decide those
    bases: tuple[str, ...] = ()  # the settings that the others' defaults depend on
    changeable: tuple[str, ...] = ()  # patterns of the keys that `resume` may change
    # Raises `InputError` if this machine cannot carry the run on with this config.
    check: Callable[[Any, RunFolder], None] = lambda config, run: None
    # Runs with equal text here do some work once between them, and `has_shared` tells when one has.
    shares: Callable[[Any], str] = lambda config: ""
    has_shared: Callable[[RunFolder], bool] = lambda run: True
    # Makes a function of a config, and of whether its shared work is done, that gives its seconds.
    timer: Callable[[], Timer] | None = None
    # Whether a run was made from other inputs than these, which are the config's.
    is_outdated: Callable[[RunFolder, Any, Inputs], bool] = _has_other_inputs
    # What else decides a result, from a run's settings, state and format version.
    circumstances: Callable[[Layer, RunState, int], dict[str, str]] = lambda *_: {}


def kind_called(name: str) -> Kind:
    kind: Kind = resolve_name(KINDS[name])
    return kind


def kind_of(run: RunFolder) -> Kind:
    if (name := run.manifest().kind) not in KINDS:
        raise InputError(f"{run.name} is a run of an unknown kind, {name!r}.", "Upgrade Deceiver to open it.")
    return kind_called(name)


def inputs_of(run: RunFolder) -> Inputs:
    return kind_of(run).kept_inputs(run)
