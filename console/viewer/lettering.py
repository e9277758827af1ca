"""Lines of text, in the two fonts that come with Pillow and pygame, so that no system font is needed."""

import io
import math
from functools import lru_cache

import pygame
from PIL import ImageFont
from pygame import Surface
from pygame.font import Font

# Small letters snap to whole pixels and space unevenly, so they are drawn larger and then shrunk.
_OVERSAMPLE = 3
_BASELINE = 1.36  # in ems from the top of a line two ems high, which centres its capitals


@lru_cache(maxsize=1024)
def line(text: str, size: int, bold: bool, colour: tuple[int, ...], room: int) -> Surface:
    """Cut short with an ellipsis where it would be wider than `room`. Lengths are pixels."""
    text = "".join(character if character.isprintable() else "?" for character in text)
    # Pillow's font is the lighter one, but has little beyond ASCII.
    font = _font(size * _OVERSAMPLE, bold or not text.replace("·", "").replace("…", "").isascii())
    kept, shown = len(text), text
    while kept and (width := font.size(shown)[0] // _OVERSAMPLE) > room:
        kept = max(min(kept - 1, kept * room // max(width, 1)), 0)
        shown = f"{text[:kept]}…"
    if not (width := math.ceil(font.size(shown)[0] / _OVERSAMPLE)):
        return Surface((0, 0))
    large = Surface((width * _OVERSAMPLE, 2 * size * _OVERSAMPLE), pygame.SRCALPHA)
    large.fill((*colour, 0))
    ascent = max(font.get_ascent(), *(glyph[3] for glyph in font.metrics(shown) if glyph), 0)
    large.blit(font.render(shown, True, colour), (0, round(_BASELINE * size) * _OVERSAMPLE - ascent))
    return pygame.transform.smoothscale(large, (width, 2 * size))


@lru_cache(maxsize=64)
def _font(size: int, bold: bool) -> Font:
    pygame.font.init()
    pygame.register_quit(_font.cache_clear)  # no font outlives pygame.quit()
    if bold:
        return Font(pygame.font.get_default_font(), size)
    light = ImageFont.load_default(size)
    assert isinstance(light, ImageFont.FreeTypeFont)
    return Font(io.BytesIO(light.font_bytes), size)
