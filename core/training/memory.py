"""The memory and the disk that the loop takes, from runs on a CPU."""

import math

from deceiver.agents.sprites.layout import SPRITE_SHAPE
from deceiver.core import machine
from deceiver.core.training.settings import TrainingConfig
from deceiver.core.training.threads import while_collecting, while_evaluating
from deceiver.core.views.frames import FRAME_SHAPE

MB = 10**6

_LIBRARIES, _EMULATOR_PROCESS = 700 * MB, 50 * MB
_FIRST_SCREENS, _SPRITE_SAMPLE = 350 * MB, 100_000
_AGENT_SAMPLE = {"compact": 0.6 * MB, "paper": 1.0 * MB}


def frame_bytes(config: TrainingConfig) -> int:
    return 2 * math.prod(SPRITE_SHAPE) if config.setup.tries_sprites else math.prod(FRAME_SHAPE)


def library_bytes(config: TrainingConfig) -> int:
    threads = config.threads or machine.threads()
    return _LIBRARIES + _EMULATOR_PROCESS * (
        while_collecting(config, threads) + while_evaluating(config, threads)
    )


def replay_bytes(config: TrainingConfig) -> int:
    return config.replay_capacity * (frame_bytes(config) + 32)


def learning_bytes(config: TrainingConfig) -> int:
    if config.setup.tries_sprites:  # whose first screens are gone before the replay fills
        return max(_FIRST_SCREENS, replay_bytes(config) + config.agent.batch_size * _SPRITE_SAMPLE)
    return replay_bytes(config) + int(config.agent.batch_size * _AGENT_SAMPLE[config.agent.network])


def checkpoint_bytes(config: TrainingConfig, each: int) -> int:
    """There are two, and one's new frames are written before those that they replace are deleted."""
    return 2 * each + min(2 * config.checkpoint.every_steps, config.replay_capacity) * frame_bytes(config)
