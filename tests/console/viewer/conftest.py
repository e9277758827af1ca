import pygame
import pytest

from deceiver.console.viewer.canvas import Canvas
from deceiver.console.viewer.window import Window


class User:
    """Works a real window through SDL's event queue, on a clock of its own, and reads what is written."""

    def __init__(self, scene, written):
        self.scene, self.window, self._written = scene, Window(scene, scene.size), written
        self.now = self.window._ticked
        self.turn()

    def turn(self, seconds=0.0):
        self.now += seconds
        self.window.turn(self.now)

    def wait(self, seconds):
        for _ in range(round(seconds * 60)):
            self.turn(1 / 60)

    def settle(self):
        """Until the work on another thread has been handed over."""
        while self.scene.busy:
            pygame.time.wait(10)
            self.turn()

    def post(self, kind, **fields):
        pygame.event.post(pygame.event.Event(kind, **fields))
        self.turn()

    def hold(self, name, typed=None):
        self.post(pygame.KEYDOWN, key=pygame.key.key_code(name), unicode=typed or name * (len(name) == 1))

    def lift(self, name):
        self.post(pygame.KEYUP, key=pygame.key.key_code(name))

    def press(self, *names):
        for name in names:
            self.hold(name)
            self.lift(name)

    def click(self, place):
        """On a place in pixels, or on the first text that reads so."""
        position = self.texts[place] if isinstance(place, str) else place
        self.post(pygame.MOUSEBUTTONDOWN, button=pygame.BUTTON_LEFT, pos=position)
        self.post(pygame.MOUSEBUTTONUP, button=pygame.BUTTON_LEFT, pos=position)

    @property
    def texts(self):
        self._written.clear()
        self.post(pygame.WINDOWEXPOSED)
        return dict(self._written)

    def reads(self, words):
        return any(words in text for text in self.texts)


@pytest.fixture
def use(monkeypatch):
    """Opens a scene in a window of SDL's that needs no display."""
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("SDL_JOYSTICK_ALLOW_BACKGROUND_EVENTS", "1")
    written, users, text = {}, [], Canvas.text

    def noting(canvas, words, at, *arguments, **options):
        written.setdefault(words, (round(at[0] * canvas.scale), round(at[1] * canvas.scale)))
        return text(canvas, words, at, *arguments, **options)

    def open_window(scene):
        users.append(User(scene, written))
        return users[-1]

    monkeypatch.setattr(Canvas, "text", noting)
    yield open_window
    for user in users:
        user.window.close()


@pytest.fixture
def level_file(tmp_path):
    def write(name, *rows):
        width = max(map(len, rows))
        path = tmp_path / "levels" / f"{name}.txt"
        path.parent.mkdir(exist_ok=True)
        path.write_text("\n".join(row.ljust(width, "-") for row in [""] * (14 - len(rows)) + list(rows)))
        return path

    return write
