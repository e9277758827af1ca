"""Numbers as people read them, the same in every interface."""


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "–"
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    if days:
        return f"{days}d {hours}h"
    if hours:
        return f"{hours}h {minutes:02}m"
    return f"{minutes}m {seconds:02}s" if minutes else f"{seconds}s"


def size(count: float) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:,.0f} MB"


def number(value: float | None, spec: str = ",.2f") -> str:
    return "–" if value is None else format(value, spec)


def stickiness(chance: float) -> str:
    """What stands beside a score, since the two kinds cannot be compared."""
    return f"with sticky actions at {chance:g}" if chance else "without sticky actions"
