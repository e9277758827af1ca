"""Our agent's stage, a stretch at a time."""

from deceiver.core.bench.apart import Work
from deceiver.core.compute import flushing_denormals, set_up_compute
from deceiver.core.methods.config import RunConfig
from deceiver.core.methods.registry import method_of
from deceiver.core.training.loop import Training


def new_training(config: RunConfig) -> Training:
    """Past its warm-up."""
    training = Training(
        config, set_up_compute(config.device, config.precision, config.threads), method_of(config)
    )
    train(training, config.agent.warmup_steps)
    return training


def train(training: Training, steps: int) -> None:
    end = training.done + steps
    with flushing_denormals():
        for _ in training.run():
            if training.done >= end:
                return


def own_training(config: RunConfig, steps: int) -> Work:
    training = new_training(config)
    return lambda: train(training, steps)
