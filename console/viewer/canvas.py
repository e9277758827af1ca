"""Drawing in a scene's own units, on a surface of any size, and the places that answer the mouse."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np
import pygame
from numpy.typing import NDArray
from pygame import Rect, Surface

from deceiver.console.viewer import lettering

Colour = tuple[int, ...]
Point = tuple[float, float]
Align = Literal["left", "centre", "right"]

BACKGROUND = (17, 18, 28)
PANEL = (27, 29, 43)
RAISED = (44, 47, 68)
FAINT = (88, 93, 124)
MUTED = (152, 158, 188)
TEXT = (236, 238, 248)
ORANGE = (249, 148, 66)
TEAL = (64, 214, 190)
ROSE = (255, 108, 134)
BLUE = (112, 178, 255)
GOLD = (255, 214, 102)

_ANCHORS = {"left": 0.0, "centre": 0.5, "right": 1.0}
_LAYOUTS: dict[tuple[int, ...], Literal["P", "RGB", "RGBA"]] = {(): "P", (3,): "RGB", (4,): "RGBA"}
_GREYS = [(level,) * 3 for level in range(256)]


class Target(NamedTuple):
    """`press` is told how far across `rect` the pointer is, from 0 to 1, and again as it drags if `drags`."""

    rect: Rect
    press: Callable[[float], None]
    drags: bool


class Canvas:
    """`rect` is at least `size`, and larger in one direction where the surface has another shape."""

    def __init__(self, surface: Surface, size: tuple[int, int]) -> None:
        width, height = surface.get_size()
        self.surface, self.scale = surface, min(width / size[0], height / size[1])
        self.rect = Rect(0, 0, round(width / self.scale), round(height / self.scale))
        self.targets: list[Target] = []

    def pixels(self, rect: Rect) -> Rect:
        (left, top), (right, bottom) = self._point(rect.topleft), self._point(rect.bottomright)
        return Rect(left, top, max(right - left, 1), max(bottom - top, 1))

    def on_click(self, rect: Rect, action: Callable[[], object]) -> None:
        def press(_across: float) -> None:
            action()

        self.targets.append(Target(self.pixels(rect), press, False))

    def on_drag(self, rect: Rect, action: Callable[[float], None]) -> None:
        self.targets.append(Target(self.pixels(rect), action, True))

    def box(self, rect: Rect, colour: Colour, *, radius: int = 0, border: int = 0) -> None:
        """A fourth number in `colour` is its opacity."""
        place = self.pixels(rect)
        shape = {"width": border and self._length(border), "border_radius": round(radius * self.scale)}
        if len(colour) == 3:
            pygame.draw.rect(self.surface, colour, place, **shape)
        else:
            veil = Surface(place.size, pygame.SRCALPHA)
            pygame.draw.rect(veil, colour, veil.get_rect(), **shape)
            self.surface.blit(veil, place)

    def line(self, points: Sequence[Point], colour: Colour, width: int = 1) -> None:
        if len(points) > 1:
            pygame.draw.lines(
                self.surface, colour, False, list(map(self._point, points)), self._length(width)
            )

    def polygon(self, points: Sequence[Point], colour: Colour) -> None:
        pygame.draw.polygon(self.surface, colour, list(map(self._point, points)))

    def dot(self, centre: Point, radius: int, colour: Colour) -> None:
        pygame.draw.circle(self.surface, colour, self._point(centre), self._length(radius))

    def picture(self, pixels: NDArray[np.uint8], rect: Rect) -> None:
        """Grey, RGB or RGBA, stretched to `rect` with its pixels kept sharp."""
        size, layout = (pixels.shape[1], len(pixels)), _LAYOUTS[pixels.shape[2:]]
        source = pygame.image.frombuffer(np.ascontiguousarray(pixels).data, size, layout)
        if layout == "P":
            source.set_palette(_GREYS)
        if layout != "RGBA":  # the surface's own format stretches and copies several times faster
            source, unconverted = Surface(size, 0, self.surface), source
            source.blit(unconverted, (0, 0))
        place = self.pixels(rect)
        self.surface.blit(pygame.transform.scale(source, place.size), place)

    def text(
        self,
        text: str,
        at: Point,
        colour: Colour = TEXT,
        *,
        size: int = 14,
        bold: bool = False,
        align: Align = "left",
        room: float = 4000,
    ) -> int:
        """One line whose middle is at the height of `at`, cut short to fit `room`. Returns its width."""
        line = lettering.line(text, self._length(size), bold, colour, round(room * self.scale))
        x, y = self._point(at)
        self.surface.blit(line, (x - line.get_width() * _ANCHORS[align], y - line.get_height() // 2))
        return round(line.get_width() / self.scale)

    def width(self, text: str, *, size: int = 14, bold: bool = False) -> int:
        return round(lettering.line(text, self._length(size), bold, TEXT, 10**6).get_width() / self.scale)

    def _length(self, units: int) -> int:
        return max(round(units * self.scale), 1)

    def _point(self, point: Point) -> tuple[int, int]:
        return round(point[0] * self.scale), round(point[1] * self.scale)
