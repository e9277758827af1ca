"""From a method's name to its class: one of ours, a file's or a user's own."""

from functools import cache
from inspect import signature
from pkgutil import resolve_name

from deceiver.agents.replay import Batch
from deceiver.core.errors import InputError
from deceiver.core.imports import is_sample_file, own_object
from deceiver.core.methods.names import METHODS, OF_A_FILE, is_own
from deceiver.core.training.method import Method
from deceiver.core.training.settings import TrainingConfig


@cache
def declared(name: str) -> type[Method]:
    """What may be known of a method without running a user's code, which is nothing of their own."""
    place = OF_A_FILE if is_sample_file(name) else METHODS.get(name)
    found: type[Method] = resolve_name(f"{__package__}.{place}") if place else Method
    return found


class _Function(Method):
    def start(self) -> None:
        self._function = own_object("method", self.config.method)

    def transform(self, batch: Batch) -> Batch:
        made: Batch = self._function(batch, self.rng)
        return made


def method_of(config: TrainingConfig) -> Method:
    """A user's own is a subclass of `Method`, or a function of a batch and a random generator."""
    if not is_own(config.method):
        return declared(config.method)(config)
    found = own_object("method", config.method)
    if isinstance(found, type) and issubclass(found, Method):
        return found(config)
    try:
        signature(None if isinstance(found, type) else found).bind("batch", "rng")  # type: ignore[arg-type]
    except (TypeError, ValueError):
        raise InputError(
            f"{config.method} is not a method.",
            "Give a function of (batch, rng), or a subclass of deceiver.Method.",
        ) from None
    return _Function(config)


def collects(name: object) -> bool:
    """Whether a run of this method keeps rewarded clips."""
    return "collect." in declared(str(name)).settings


def generates(name: object) -> bool:
    return "diffusion." in declared(str(name)).settings


def has_samples(name: object) -> bool:
    return generates(name) or is_sample_file(str(name))
