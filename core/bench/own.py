"""Our agent's stage, a stretch at a time."""

from deceiver.core.atari.config import AtariConfig
from deceiver.core.atari.training import AgentTraining
from deceiver.core.bench.apart import Work
from deceiver.core.compute import flushing_denormals, set_up_compute


def new_training(config: AtariConfig) -> AgentTraining:
    """Past its warm-up."""
    training = AgentTraining(config, set_up_compute(config.device, config.precision, config.threads))
    train(training, config.agent.warmup_steps)
    return training


def train(training: AgentTraining, steps: int) -> None:
    end = training.done + steps
    with flushing_denormals():
        for _ in training.run():
            if training.done >= end:
                return


def own_training(config: AtariConfig, steps: int) -> Work:
    training = new_training(config)
    return lambda: train(training, steps)
