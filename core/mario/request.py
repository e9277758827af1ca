"""What a user asks of a generated level, and how near a level comes to it."""

from collections.abc import Mapping
from dataclasses import dataclass

from deceiver.core.errors import InputError
from deceiver.core.mario.levels.structure import HAZARD_PER_COLUMN
from deceiver.core.mario.levels.tiles import MAX_COLUMNS

MIN_WIDTH = 16
DIFFICULTIES = {"easy": 0.2, "medium": 0.45, "hard": 0.8}
USUAL_PER_200_COLUMNS = {"gaps": 7, "enemies": 19, "pipes": 6}  # as in Super Mario Bros.
# Each needs at least this many columns. Enemies and coins can stand above one another.
COLUMNS_EACH = {"gaps": 2.0, "enemies": 0.5, "jumps": 1.0, "coins": 0.25, "pipes": 2.0}


@dataclass(frozen=True)
class Request:
    """None leaves a thing open. `jumps` are those of the solver's way through."""

    width: int = 200
    difficulty: float | None = None
    gaps: int | None = None
    enemies: int | None = None
    jumps: int | None = None
    coins: int | None = None
    pipes: int | None = None

    def __post_init__(self) -> None:
        if not MIN_WIDTH <= self.width <= MAX_COLUMNS:
            raise InputError(
                f"A level cannot be {self.width:,} columns wide.", f"Ask for {MIN_WIDTH} to {MAX_COLUMNS:,}."
            )
        if self.difficulty is not None and not 0 <= self.difficulty <= 1:
            raise _bad_difficulty(self.difficulty)
        for name, columns in COLUMNS_EACH.items():
            asked, most = getattr(self, name) or 0, int(self.width / columns)
            if not 0 <= asked <= most:
                raise InputError(
                    f"A request for {asked:,} {name} cannot be met in {self.width:,} columns.",
                    f"Ask for 0 to {most:,}, or for a wider level.",
                )

    @property
    def asked(self) -> dict[str, float]:
        values = {name: getattr(self, name) for name in ("difficulty", *COLUMNS_EACH)}
        return {name: value for name, value in values.items() if value is not None}

    def targets(self) -> dict[str, float]:
        """What was asked, as totals that add up over a level's parts. Difficulty becomes `hazard`."""
        targets = self.asked
        if self.difficulty is not None:
            targets["hazard"] = targets.pop("difficulty") * HAZARD_PER_COLUMN * self.width
        return targets

    def preferences(self) -> dict[str, float]:
        """The usual numbers, for what is left open and does not bear on what was asked."""
        decided = set(self.asked)
        decided |= {"gaps", "enemies"} if self.difficulty is not None else set()
        decided |= {"gaps", "enemies", "pipes"} if self.jumps is not None else set()
        usual = USUAL_PER_200_COLUMNS.items()
        return {name: round(number * self.width / 200) for name, number in usual if name not in decided}

    def misses(self, got: Mapping[str, float]) -> list[str]:
        """The names of what is further from the request than 5% of a number, or 0.05 of difficulty."""
        return [
            name
            for name, asked in self.asked.items()
            if abs(got[name] - asked) > 0.05 * (1 if name == "difficulty" else asked) + 1e-9
        ]


def parse_difficulty(text: str) -> float:
    word = text.strip().lower()
    try:
        return DIFFICULTIES[word] if word in DIFFICULTIES else float(word)
    except ValueError:
        raise _bad_difficulty(text) from None


def _bad_difficulty(value: object) -> InputError:
    return InputError(f"The difficulty cannot be {value!r}.", f"Give 0 to 1, or {', '.join(DIFFICULTIES)}.")
