"""Actions as the switches of a joystick, so that what is learnt of one holds for those that are like it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_SWITCHES = ("UP", "DOWN", "LEFT", "RIGHT", "FIRE")
_OWN_SHARE = 0.5  # of a way's and an action's advantage, beside a switch's


def switches(names: Sequence[str]) -> NDArray[np.float32]:
    """(action, switch). Unless the names tell every action from the others, each is a switch of its own."""
    closed = np.array([[switch in name for switch in _SWITCHES] for name in names], np.float32)
    told_apart = len(np.unique(closed, axis=0)) == len(names) > 1
    return closed[:, closed.any(axis=0)] if told_apart else np.eye(len(names), dtype=np.float32)


def duelling(names: Sequence[str]) -> NDArray[np.float32]:
    """(output, action): Q is a value, and the advantages of the switches, of the way and of the action."""
    closed = switches(names)
    if closed.shape[1] == len(names):
        parts = closed
    else:
        ways = np.unique([name.replace("FIRE", "") or "NOOP" for name in names], return_inverse=True)[1]
        parts = np.r_[closed.T, _OWN_SHARE * np.eye(ways.max() + 1)[:, ways], _OWN_SHARE * np.eye(len(names))]
    return np.vstack([np.ones(len(names)), parts - parts.mean(axis=1, keepdims=True)], dtype=np.float32)
