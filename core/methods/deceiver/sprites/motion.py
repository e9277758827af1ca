"""What the predictor reads of a clip of sprites, and where its label goes."""

import numpy as np

from deceiver.agents.replay import STACK
from deceiver.agents.sprites.layout import AGE, Numbers, sprite_parts
from deceiver.core.methods.deceiver.sprites.tracks import Floats, Indices, edges, outlines, places


def motion(clips: Numbers, actions: int) -> Floats:
    """(clip, frame, number): what the player does, the sprite nearest to it, what is new, and what scrolls.

    A frame has the action that led to the one before it. From the label on, none is read.
    """
    rows, taken, _, _ = sprite_parts(np.asarray(clips))
    ages, place = rows[..., AGE], places(rows)
    moves = np.diff(place, axis=1, prepend=place[:, :1]) * (ages > 1)[..., None]
    sides = edges(rows[:, :, 0]).reshape(*taken.shape, 4)
    apart, others = place - place[:, :, :1], ages > 0
    others[:, :, 0] = False
    distances = np.where(others, np.abs(apart).sum(axis=3), np.inf)
    closest = (*np.indices(taken.shape), distances.argmin(axis=2))
    earlier = np.zeros((*taken.shape, actions), np.float32)
    earlier[:, 1 : STACK + 1] = taken[:, :STACK, None] == np.arange(actions)
    parts = (
        ages[:, :, :1] > 0,
        np.tanh(moves[:, :, 0] / 6),
        np.tanh(np.diff(sides, axis=1, prepend=sides[:, :1]) / 2),
        np.arcsinh(outlines(rows[:, :, 0])),
        place[:, :, 0] / 64,
        np.tanh(apart[closest] / 24),
        np.tanh(moves[closest] / 6),
        np.arcsinh(outlines(rows[closest])),
        ((ages == 1) / (1 + distances / 16)).max(axis=2, keepdims=True),
        np.tanh(moves[:, :, 1:] / 6).sum(axis=2) / others.sum(axis=2, keepdims=True).clip(1),
        earlier,
    )
    return np.concatenate(parts, axis=2, dtype=np.float32)


def write_labels(clips: Numbers, actions: Indices) -> None:
    """The next state shows the action that led to it."""
    sprite_parts(clips).action[:, STACK] = actions
