"""What a benchmark reports."""

from msgspec import Struct


class Row(Struct, frozen=True):
    name: str
    value: float
    unit: str
    baseline: float | None  # in the same unit
    ratio: float | None  # above 1 is better than the baseline
    against: str = ""  # what the baseline is: a peer or a plain way, measured alongside


def rate(name: str, value: float, unit: str, baseline: float | None = None, against: str = "") -> Row:
    """A figure of which more is better."""
    return Row(name, value, unit, baseline, value / baseline if baseline else None, against)


def cost(name: str, value: float, unit: str, baseline: float | None = None, against: str = "") -> Row:
    """A figure of which less is better."""
    return Row(name, value, unit, baseline, baseline / value if baseline and value else None, against)
