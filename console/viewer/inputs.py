"""Keys and gamepads as one stream of named inputs that go down and up."""

from collections.abc import Iterator
from typing import NamedTuple

import pygame
from pygame._sdl2 import controller
from pygame.event import Event

# SDL lays out every gamepad that it knows like an Xbox one.
_PAD_BUTTONS = {
    pygame.CONTROLLER_BUTTON_A: "pad a",
    pygame.CONTROLLER_BUTTON_B: "pad b",
    pygame.CONTROLLER_BUTTON_X: "pad x",
    pygame.CONTROLLER_BUTTON_Y: "pad y",
    pygame.CONTROLLER_BUTTON_BACK: "pad back",
    pygame.CONTROLLER_BUTTON_START: "pad start",
    pygame.CONTROLLER_BUTTON_LEFTSHOULDER: "pad lb",
    pygame.CONTROLLER_BUTTON_RIGHTSHOULDER: "pad rb",
    pygame.CONTROLLER_BUTTON_DPAD_LEFT: "pad left",
    pygame.CONTROLLER_BUTTON_DPAD_RIGHT: "pad right",
    pygame.CONTROLLER_BUTTON_DPAD_DOWN: "pad down",
}
# (axis, direction, name, how far of 32,767 it must lean). A thumb that pushes sideways also strays down.
_STICK = (
    (pygame.CONTROLLER_AXIS_LEFTX, -1, "stick left", 12_000),
    (pygame.CONTROLLER_AXIS_LEFTX, 1, "stick right", 12_000),
    (pygame.CONTROLLER_AXIS_LEFTY, 1, "stick down", 24_000),
)


class Press(NamedTuple):
    names: tuple[str, ...]  # the character that it typed, where keyboards differ, and then the key's name
    repeated: bool


class Inputs:
    """Keeps `held` up to date. SDL lifts every key when the window loses focus, and a pad's as it goes."""

    def __init__(self, held: set[str]) -> None:
        self.held = held
        self._pads: list[controller.Controller] = []
        controller.init()

    def close(self) -> None:
        self._pads.clear()
        controller.quit()

    def presses(self, event: Event) -> Iterator[Press]:
        if event.type == pygame.CONTROLLERDEVICEADDED:
            self._pads.append(controller.Controller(event.device_index))
        elif event.type == pygame.MOUSEWHEEL and event.y:
            yield Press(("wheel up" if event.y > 0 else "wheel down",), False)
        elif event.type in (pygame.KEYDOWN, pygame.KEYUP):
            name, typed = pygame.key.name(event.key), getattr(event, "unicode", "")
            yield from self._set(name, event.type == pygame.KEYDOWN, typed)
        elif event.type in (pygame.CONTROLLERBUTTONDOWN, pygame.CONTROLLERBUTTONUP):
            if event.button in _PAD_BUTTONS:
                yield from self._set(_PAD_BUTTONS[event.button], event.type == pygame.CONTROLLERBUTTONDOWN)
        elif event.type == pygame.CONTROLLERAXISMOTION:
            for axis, direction, name, lean in _STICK:
                if axis == event.axis and (down := event.value * direction > lean) != (name in self.held):
                    yield from self._set(name, down)

    def _set(self, name: str, down: bool, typed: str = "") -> Iterator[Press]:
        if down:
            repeated = name in self.held
            self.held.add(name)
            yield Press((typed, name), repeated)
        else:
            self.held.discard(name)
