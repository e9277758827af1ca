"""Names for the columns of a frame's table of sprites."""

from enum import IntEnum

from deceiver.agents.sprites import layout


class SpriteColumn(IntEnum):
    """Indices into the last axis of `sprite_parts(frames).sprites`. Slot 0 is the player.

    Places and lengths are in quarters of a pixel, on a screen that is 160 pixels wide.
    """

    AGE = layout.AGE  # frames in this slot. With 0 the slot is empty, or the player out of sight.
    COLOUR = layout.COLOUR
    X = layout.X
    Y = layout.Y
    LEFT = layout.LEFT  # this and the next three reach from (X, Y) to its outermost pixels
    RIGHT = layout.RIGHT
    TOP = layout.TOP
    BOTTOM = layout.BOTTOM
    AREA = layout.AREA  # in pixels
    STILL = layout.STILL  # frames since it moved
