"""The one loop behind every window. It draws only when something has changed, and sleeps in between."""

import os
import time
from collections.abc import Callable

import pygame
from pygame.event import Event

from deceiver.console.viewer.canvas import Target
from deceiver.console.viewer.chrome import HELP_KEY, paint
from deceiver.console.viewer.inputs import Inputs, Press
from deceiver.console.viewer.scene import Key, Scene
from deceiver.core.errors import DeceiverError, InputError
from deceiver.core.mario.art.sprites import character, rgba

# pygame's own `event.wait` wakes a thousand times a second, and is deaf to Ctrl+C meanwhile.
POLL_SECONDS = 1 / 60
REFRESH_SECONDS = 1.0
_BEHIND_SECONDS = 0.1  # ticks that are later than this are dropped, so a slow machine only plays slower
_REDRAWS = (pygame.WINDOWEXPOSED, pygame.WINDOWSIZECHANGED)


def require_display(alternatives: str) -> None:
    """With no screen, SDL settles for a driver that shows nothing. That is an error unless asked for."""
    try:
        pygame.display.init()
    except pygame.error as error:
        raise InputError(f"There is no display to open a window on: {error}.", alternatives) from None
    if pygame.display.get_driver() in ("offscreen", "dummy") and not os.environ.get("SDL_VIDEODRIVER"):
        pygame.display.quit()
        raise InputError("There is no display to open a window on.", alternatives)


class Window:
    def __init__(self, scene: Scene, size: tuple[int, int] | None = None) -> None:
        pygame.display.init()
        icon = rgba(character("fox", "legs standing"))
        pygame.display.set_icon(pygame.image.frombytes(icon.tobytes(), (icon.shape[1], len(icon)), "RGBA"))
        pygame.display.set_caption(f"Deceiver: {scene.name}")
        pygame.display.set_mode(size or _fitting(scene.size), pygame.RESIZABLE)
        pygame.display.set_allow_screensaver(True)
        pygame.key.set_repeat(300, 40)
        self.scene, self.inputs = scene, Inputs(scene.held)
        self.open, self.helping, self.stale = True, False, True
        self._targets: list[Target] = []
        self._refresh_fault = ""
        self._dragged: Target | None = None
        self._ticked = self._refreshed = time.monotonic()

    def run(self) -> None:
        try:
            while self.open:
                began = time.monotonic()
                self.turn(began)
                period = self.scene.period or POLL_SECONDS
                # Wake for the next tick if it is near, so that motion stays even.
                due = self._ticked + period - began
                pause = due if POLL_SECONDS / 2 < due < 1.5 * POLL_SECONDS else POLL_SECONDS
                time.sleep(max(began + pause - time.monotonic(), 0))
        finally:
            self.close()

    def close(self) -> None:
        self.inputs.close()
        pygame.display.quit()

    def turn(self, now: float) -> None:
        """Answer the user, let the scene catch up with the time `now`, and draw if need be."""
        for event in pygame.event.get():
            self._guarded(self._handle, event)
        self._guarded(self._advance, now)
        if self.stale:
            screen = pygame.display.get_surface()
            assert screen is not None
            self._targets = paint(screen, self.scene, self._keys(), helping=self.helping).targets
            pygame.display.flip()
            self.stale = False

    def _guarded(self, action: Callable[..., None], argument: object) -> None:
        """Once a window is open, a file that is damaged or gone costs only what depended on it."""
        try:
            action(argument)
        except DeceiverError as error:
            self.scene.notice, self.stale = str(error), True

    def _advance(self, now: float) -> None:
        scene, give_up = self.scene, time.monotonic() + 2 * POLL_SECONDS
        self.stale |= scene.collect()
        if self.helping or scene.period is None:
            self._ticked = now
        while (period := scene.period) and self._ticked + period <= now:
            self._ticked = max(self._ticked + period, now - _BEHIND_SECONDS)
            self.stale = True
            scene.tick()
            if time.monotonic() > give_up:
                break
        if now - self._refreshed >= REFRESH_SECONDS:
            self._refreshed = now
            self._refresh()

    def _refresh(self) -> None:
        """A fault that lasts is told once."""
        told, self._refresh_fault = self._refresh_fault, ""
        try:
            self.stale |= self.scene.refresh()
        except DeceiverError as error:
            self._refresh_fault = str(error)
            if self._refresh_fault != told:
                raise

    def _keys(self) -> list[Key]:
        return [
            *self.scene.keys(),
            Key("Q", "quit", "Close the window", dict.fromkeys(("q", "escape"), self._quit)),
            HELP_KEY._replace(actions=dict.fromkeys(("?", "h", "f1"), self._help)),
        ]

    def _quit(self) -> None:
        self.open = False

    def _help(self) -> None:
        self.helping = True

    def _handle(self, event: Event) -> None:
        if event.type == pygame.QUIT:
            self._quit()
        elif event.type in _REDRAWS:
            self.stale = True
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            hits = [target for target in self._targets if target.rect.collidepoint(event.pos)]
            if self._attend() and hits:
                self._dragged = hits[-1] if hits[-1].drags else None
                self._point(hits[-1], event.pos[0])
        elif event.type == pygame.MOUSEBUTTONUP:
            self._dragged = None
        elif event.type == pygame.MOUSEMOTION and self._dragged:
            self._point(self._dragged, event.pos[0])
        for press in self.inputs.presses(event):
            self._press(press)

    def _attend(self) -> bool:
        """Any input clears a notice and closes the help. False if it is spent on the help."""
        was_helping, self.helping, self.stale, self.scene.notice = self.helping, False, True, ""
        return not was_helping

    def _point(self, target: Target, x: int) -> None:
        self.stale = True
        target.press(min(max((x - target.rect.left) / target.rect.width, 0.0), 1.0))

    def _press(self, press: Press) -> None:
        bound = [
            (key, key.actions[name]) for name in press.names for key in self._keys() if name in key.actions
        ]
        if press.repeated and not (bound and bound[0][0].repeats):
            return
        if self.helping and press.names[-1].endswith("shift"):  # on its way to the question mark
            return
        if self._attend() and bound:
            bound[0][1]()


def _fitting(size: tuple[int, int]) -> tuple[int, int]:
    """As large as the desktop allows, in steps of a half, which keep pixel art even."""
    desktop = pygame.display.get_desktop_sizes()[0]
    room = 0.9 * min(desktop[0] / size[0], desktop[1] / size[1])
    scale = room if room < 1 else room // 0.5 / 2
    return round(size[0] * scale), round(size[1] * scale)
