"""Train reinforcement-learning agents on generated experience.

Each name is imported on first use, so that `import deceiver` loads no torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from deceiver.agents.dqn import DQN
    from deceiver.agents.learner import Learner, Policy, Task
    from deceiver.core.training.method import Method
    from deceiver.core.views.view import View
    from deceiver.agents.replay import Batch
    from deceiver.agents.sprites.layout import sprite_parts
    from deceiver.core.api.augmenter import Augmenter
    from deceiver.core.api.columns import SpriteColumn
    from deceiver.core.methods.experience import Experience
    from deceiver.core.api.runs import Metric, Run, open_run, run
    from deceiver.core.api.sb3 import SyntheticReplayBuffer as SyntheticReplayBuffer
    from deceiver.core.errors import DeceiverError, InputError, JobError

# `SyntheticReplayBuffer` is left out, so that `import *` works without Stable-Baselines3.
__all__ = [
    "DQN",
    "Augmenter",
    "Batch",
    "DeceiverError",
    "Experience",
    "InputError",
    "JobError",
    "Learner",
    "Method",
    "Metric",
    "Policy",
    "Run",
    "SpriteColumn",
    "Task",
    "View",
    "open_run",
    "run",
    "sprite_parts",
]

_HOMES = {
    "agents.dqn": ("DQN",),
    "agents.learner": ("Learner", "Policy", "Task"),
    "agents.replay": ("Batch",),
    "agents.sprites.layout": ("sprite_parts",),
    "core.api.augmenter": ("Augmenter",),
    "core.api.columns": ("SpriteColumn",),
    "core.methods.experience": ("Experience",),
    "core.api.runs": ("Metric", "Run", "open_run", "run"),
    "core.api.sb3": ("SyntheticReplayBuffer",),
    "core.errors": ("DeceiverError", "InputError", "JobError"),
    "core.training.method": ("Method",),
    "core.views.view": ("View",),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"deceiver.{module}"), name)
        raise AttributeError(f"module 'deceiver' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
