"""Sort runs into arms: those that differ only in their seeds."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Sequence
from itertools import combinations
from typing import Any, Protocol, TypeVar

from deceiver.core.runs.comparison import EARLIER, INCIDENTAL, VERSION, circumstances
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.kinds import inputs_of
from deceiver.core.settings import as_text, flatten

Traits = dict[str, Any]


class Entrant(Protocol):
    @property
    def run(self) -> RunFolder: ...
    @property
    def config(self) -> Any:
        """With a `seed`."""

    @property
    def traits(self) -> Traits: ...


Run = TypeVar("Run", bound=Entrant)


def deciding_traits(run: RunFolder, config: Any, of_task: Collection[str]) -> Traits:
    """All that decides a run's result, but for its seed and the settings that make its task.

    A setting counts unless it is incidental, or the config's `uses` says that this run ignores it.
    """
    settings = flatten(config)
    manifest = run.manifest()
    traits = settings | circumstances(manifest.kind, settings, run.state(), inputs_of(run), manifest.format)
    return {
        key: value
        for key, value in traits.items()
        if key not in INCIDENTAL
        and key.removesuffix(VERSION) not in of_task
        and config.uses(key.removesuffix(EARLIER))
    }


def telling_keys(entrants: Sequence[Run], group: Callable[[Run], Hashable] = lambda run: None) -> list[str]:
    """The traits that differ within a group, among the runs that they bear on.

    An input's version is told only where its name does not do that already.
    """
    values = defaultdict(set)
    keys = dict.fromkeys(key for entrant in entrants for key in entrant.traits)
    for entrant in entrants:
        for key in keys:
            if key.endswith(VERSION):
                if (name := key.removesuffix(VERSION)) in entrant.traits:
                    values[key, group(entrant), entrant.traits[name]].add(entrant.traits.get(key))
            elif entrant.config.uses(key.removesuffix(EARLIER)):
                values[key, group(entrant), None].add(entrant.traits.get(key))
    return list(dict.fromkeys(key for (key, *_), seen in values.items() if len(seen) > 1))


def arm_name(traits: Traits, head: str, keys: Sequence[str]) -> str:
    """The value of the setting `head`, and then those of the other `keys` that the run has."""
    words = [f"{key}={as_text(traits[key])}" for key in keys if key != head and key in traits]
    return " ".join([traits[head], *words])


def into_arms(
    entrants: Sequence[Run], head: str, keys: Sequence[str], left_out: dict[str, str]
) -> dict[str, list[Run]]:
    """A seed counts once in each. Its further runs are added to `left_out`."""
    arms = defaultdict[str, dict[int, Run]](dict)
    for entrant in entrants:
        first = arms[arm_name(entrant.traits, head, keys)].setdefault(entrant.config.seed, entrant)
        if first is not entrant:
            left_out[entrant.run.name] = f"it repeats the settings and seed of {first.run.name}"
    return {arm: [by_seed[seed] for seed in sorted(by_seed)] for arm, by_seed in arms.items()}


def against_controls(arms: Sequence[str], controls: Sequence[str]) -> list[tuple[str, str]]:
    """Each arm against each control, and a control against later ones. With none, against the first arm."""

    def rank(arm: str) -> int:
        return controls.index(head) + 1 if (head := arm.split()[0]) in controls else 0

    pairs = [pair for pair in combinations(sorted(arms, key=rank), 2) if rank(pair[1])]
    return pairs or [(arm, arms[0]) for arm in arms[1:]]
