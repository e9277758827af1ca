"""Sort runs into arms: those that differ only in their seeds."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import combinations
from typing import Any, Protocol, TypeVar

from deceiver.core.runs.comparison import is_incidental
from deceiver.core.runs.folder import RunFolder
from deceiver.core.settings import as_text, flatten


class Entrant(Protocol):
    @property
    def run(self) -> RunFolder: ...
    @property
    def config(self) -> Any:
        """With a `seed`, and `uses(key)`, which is false for the settings that it ignores."""


Run = TypeVar("Run", bound=Entrant)


def telling_keys(configs: Iterable[Any], group: Callable[[Any], Hashable]) -> list[str]:
    """The settings that differ between configs of one group that use them."""
    values = defaultdict(set)
    for config in configs:
        for key, value in flatten(config).items():
            if config.uses(key) and not is_incidental(key):
                values[key, group(config)].add(value)
    return list(dict.fromkeys(key for (key, _), seen in values.items() if len(seen) > 1))


def into_arms(
    entrants: Iterable[Run], head: str, keys: Sequence[str], left_out: dict[str, str]
) -> dict[str, list[Run]]:
    """An arm is named by its value of the setting `head`, and then by the other `keys` that it uses.

    A seed counts once in each. Its further runs are added to `left_out`.
    """
    arms = defaultdict[str, dict[int, Run]](dict)
    for entrant in entrants:
        config, settings = entrant.config, flatten(entrant.config)
        words = [f"{key}={as_text(settings[key])}" for key in keys if key != head and config.uses(key)]
        first = arms[" ".join([settings[head], *words])].setdefault(config.seed, entrant)
        if first is not entrant:
            left_out[entrant.run.name] = f"it repeats the settings and seed of {first.run.name}"
    return {arm: [by_seed[seed] for seed in sorted(by_seed)] for arm, by_seed in arms.items()}


def against_controls(arms: Sequence[str], controls: Sequence[str]) -> list[tuple[str, str]]:
    """Each arm against each control, and a control against later ones. With none, against the first arm."""

    def rank(arm: str) -> int:
        return controls.index(head) + 1 if (head := arm.split()[0]) in controls else 0

    pairs = [pair for pair in combinations(sorted(arms, key=rank), 2) if rank(pair[1])]
    return pairs or [(arm, arms[0]) for arm in arms[1:]]
