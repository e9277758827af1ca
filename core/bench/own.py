"""Our agent's stage, a stretch at a time."""

from deceiver.core.bench.apart import Work
from deceiver.core.compute import flushing_denormals, set_up_compute
from deceiver.core.methods.config import RunConfig
from deceiver.core.methods.registry import method_of
from deceiver.core.training.loop import Training
from deceiver.core.views.fitting import fit_view


def new_training(config: RunConfig) -> Training:
    """Past its warm-up."""
    compute = set_up_compute(config.device, config.precision, config.threads)
    fit, played, _ = fit_view(config.setup, config.seed, config.steps)
    training = Training(config, compute, method_of(config), fit, played)
    train(training, config.agent.warmup_steps - training.done)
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
