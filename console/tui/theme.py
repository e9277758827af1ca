"""The console's two themes, and the colours that its drawings take from any theme."""

from functools import lru_cache
from typing import TypeVar

from rich.style import Style
from textual.app import App
from textual.color import Color
from textual.theme import Theme

WIDE_COLUMNS = 110  # from which a screen has the class -wide, and below which -narrow

DARK = Theme(
    name="dark",
    primary="#a78bfa",
    secondary="#5cc8ff",
    accent="#ff9e64",
    success="#73daa0",
    warning="#f2c661",
    error="#ff6b81",
    foreground="#dcdfee",
    background="#13141c",
    surface="#1b1d29",
    panel="#262939",
)
LIGHT = Theme(
    name="light",
    dark=False,
    primary="#6a44d9",
    secondary="#0b74b8",
    accent="#c8560c",
    success="#14804a",
    warning="#9a6a00",
    error="#cf2443",
    foreground="#23253a",
    background="#fbfaf7",
    surface="#f1efea",
    panel="#e3e1e6",
)

# Told apart by lightness as well as hue. The first is for real experience and the second for synthetic.
_SERIES = {
    True: ("#5cc8ff", "#ff9e64", "#a78bfa", "#73daa0", "#ff7ab6", "#f2e06b", "#4fd6d0", "#b8bfd8"),
    False: ("#0b74b8", "#c8560c", "#6a44d9", "#14804a", "#c42a7c", "#8a7400", "#0a8a86", "#555b75"),
}


class Palette:
    def __init__(self, variables: dict[str, str], dark: bool) -> None:
        self.background = Color.parse(variables["background"])
        self.series = [Color.parse(colour) for colour in _SERIES[dark]]
        self.ink = Color.parse(variables["foreground"])
        self.primary_colour = Color.parse(variables["primary"])
        self.text, self.bold = Style(), Style(bold=True)
        self.muted, self.faint = self.pen(self.ink, 0.62), self.pen(self.ink, 0.24)
        self.primary, self.live, self.good, self.warning, self.error = (
            self.pen(Color.parse(variables[name]))
            for name in ("primary", "secondary", "success", "warning", "error")
        )
        self.heading = self.primary + self.bold
        self.header = self.muted + self.wash(self.ink, 0.05)
        self.cursor, self.resting_cursor = (self.wash(self.primary_colour, share) for share in (0.28, 0.13))

    def pen(self, colour: Color, strength: float = 1.0) -> Style:
        return Style(color=self.background.blend(colour, strength).rich_color)

    def wash(self, colour: Color, strength: float) -> Style:
        return Style(bgcolor=self.background.blend(colour, strength).rich_color)

    def colour(self, index: int) -> Color:
        return self.series[index % len(self.series)]


Result = TypeVar("Result")


def palette_of(app: App[Result]) -> Palette:
    return _palette(app, app.theme)


@lru_cache(maxsize=1)
def _palette(app: App[Result], _theme: str) -> Palette:
    return Palette(app.current_theme.to_color_system().generate(), app.current_theme.dark)
