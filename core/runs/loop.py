"""Resumable work, as a session drives it."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, Protocol

from deceiver.core.errors import JobError


class Loop(Protocol):
    """Resumable work. Whenever `run` yields, `state` holds all that is needed to carry on from there.

    A loop with large append-only arrays may also have `rings() -> dict[str, Ring]`.
    """

    @property
    def done(self) -> int: ...
    @property
    def total(self) -> int: ...
    def run(self) -> Iterator[Mapping[str, float]]: ...
    def state(self) -> dict[str, Any]: ...
    def restore(self, state: dict[str, Any]) -> None: ...


class Part(NamedTuple):
    """One of several loops that a stage runs, with the units of those before and after it."""

    number: int = 1
    before: int = 0
    after: int = 0


WHOLE = Part()


def check_finite(metrics: Mapping[str, float], prefix: str, stage: str, done: int) -> None:
    for key, value in metrics.items():
        if not math.isfinite(value):
            raise JobError(
                f"{prefix}{key} became {value} at {done:,} of stage {stage!r}.",
                "Start again with a lower learning rate.",
            )
