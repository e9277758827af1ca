"""Write what a window would show to a PNG or a GIF, with no display."""

import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pygame
from numpy.typing import NDArray
from PIL import GifImagePlugin, Image

from deceiver.console.viewer.chrome import HELP_KEY, paint
from deceiver.console.viewer.scene import Scene
from deceiver.core.errors import InputError
from deceiver.core.runs.files import check_replacing, write_whole

Frame = NDArray[np.uint8]  # (y, x, RGBX)

_SHORTEST_SECONDS = 0.06  # of a GIF's frame
_UNCHANGED = 255  # the transparent index
_RGB_BITS = np.array([255, 255, 255, 0], np.uint8).view(np.uint32)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.", "Choose another place.") from None


def check_destination(path: Path, *, force: bool) -> None:
    """Refuse now what would otherwise fail after all the drawing."""
    if path.suffix.lower() not in (".png", ".gif"):
        raise InputError(f"Cannot tell what to write to {path}.", "End the name with .png or .gif.")
    with _writing(path):
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a file.", "Choose another name.")
        folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"Cannot write {path}: {folder} is not a writable folder.", "Choose another place.")
    check_replacing(path, force=force)


def export(
    scene: Scene, path: Path, *, seconds: float, size: tuple[int, int] | None = None, force: bool = False
) -> None:
    """Play until the scene ends or `seconds` have passed. A GIF holds all of it and a PNG the last of it."""
    check_destination(path, force=force)
    surface = pygame.Surface(size or scene.size, depth=32)

    def picture() -> Frame:
        paint(surface, scene, [*scene.keys(), HELP_KEY])
        pixels = np.frombuffer(pygame.image.tobytes(surface, "RGBX"), np.uint8)
        return pixels.reshape(surface.get_height(), surface.get_width(), 4)

    file = io.BytesIO()
    if path.suffix.lower() == ".gif":
        write_gif(file, ((time, picture()) for time in _moments(scene, seconds)), scene.last_frame_seconds)
    else:
        for _ in _moments(scene, seconds):
            pass
        Image.fromarray(picture()[..., :3]).save(file, "PNG")
    check_replacing(path, force=force)  # one may have appeared during the drawing
    with _writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, file.getvalue())


def _moments(scene: Scene, seconds: float) -> Iterator[float]:
    """Play the scene, and stop at each time that is worth a frame."""
    now, shown = 0.0, -_SHORTEST_SECONDS
    while True:
        scene.collect(wait=True)
        period = scene.period
        if period is None or scene.ended or now + period / 2 > seconds:
            yield now
            return
        if now - shown >= _SHORTEST_SECONDS:
            yield (shown := now)
        scene.tick()
        now += period


def write_gif(file: io.BytesIO, frames: Iterable[tuple[float, Frame]], last_seconds: float) -> None:
    """`frames` come with their times. Pillow's `save_all` would hold them all; this holds two."""
    shown: Frame | None = None
    waiting: Frame | None = None
    since = 0  # in hundredths of a second, which are a GIF's unit
    for time, frame in frames:
        if waiting is None:
            blank = Image.new("P", (frame.shape[1], len(frame)))
            file.writelines(GifImagePlugin.getheader(blank, info={"loop": 0})[0])
        else:
            # Players stretch a frame of less than two hundredths to a tenth.
            until = max(round(time * 100), since + 2)
            _write_change(file, shown, waiting, until - since)
            shown, since = waiting, until
        waiting = frame
    assert waiting is not None
    _write_change(file, shown, waiting, round(100 * last_seconds))
    file.write(b";")


def _write_change(file: io.BytesIO, before: Frame | None, frame: Frame, hundredths: int) -> None:
    """Only the pixels that have changed, which get all 255 colours to themselves."""
    words = frame.view(np.uint32)[..., 0]
    changed = np.ones(words.shape, np.bool_) if before is None else words != before.view(np.uint32)[..., 0]
    if not changed.any():
        changed[0, 0] = True
    rows, columns = np.flatnonzero(changed.any(axis=1)), np.flatnonzero(changed.any(axis=0))
    box = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    indices = np.full(changed[box].shape, _UNCHANGED, np.uint8)
    indices[changed[box]], palette = _indexed(words[box][changed[box]])
    image = Image.fromarray(indices)
    image.putpalette(palette.ljust(768, b"\0"))
    options = {"duration": 10 * hundredths, "transparency": _UNCHANGED, "disposal": 1}
    file.writelines(
        GifImagePlugin.getdata(image, (int(columns[0]), int(rows[0])), include_color_table=True, **options)
    )


def _indexed(pixels: NDArray[np.uint32]) -> tuple[NDArray[np.integer], bytes]:
    """Each RGBX pixel's index, and the RGB palette. Colours that all fit in a palette are kept exactly."""
    strip = Image.frombytes("RGB", (len(pixels), 1), pixels.tobytes(), "raw", "RGBX")
    if strip.getcolors(_UNCHANGED) is None:
        strip = strip.quantize(_UNCHANGED)
        return np.asarray(strip)[0], bytes(strip.getpalette() or [])
    # `quantize` may shift colours even when it has room for all of them.
    colours, indices = np.unique(pixels & _RGB_BITS, return_inverse=True)
    return indices, colours.view(np.uint8).reshape(-1, 4)[:, :3].tobytes()
