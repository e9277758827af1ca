"""The default generators of pixels, a clip at a time, beside the paper's networks in plain float32."""

from collections.abc import Iterator

from deceiver.core.bench.rows import Row, rate
from deceiver.core.compute import set_up_compute
from deceiver.core.methods.config import run_config
from deceiver.core.methods.registry import method_of
from deceiver.core.settings import Layer
from deceiver.core.training.timing import timed_stages

PLAIN = {"preset": "paper", "precision": "float32"}


def clip_seconds(*layers: Layer) -> dict[str, float]:
    """For each of the generators' stages, from the trial behind a dry run."""
    config = run_config({"game": "seaquest"}, *layers)
    compute = set_up_compute(config.device, config.precision)
    unit = {
        stage.name: stage.unit_seconds
        for stage in timed_stages(config, method_of(config), compute, trial_seconds=2)
    }
    return {
        "train the predictor": unit["predictor"] / config.predictor.batch_size,
        "train a diffusion model": unit["diffusion positive"] / config.diffusion.batch_size,
        "draw and label samples": unit["generate"],
    }


def measure() -> Iterator[Row]:
    for steps in (1, 8):
        ours, plain = (
            clip_seconds(layer, {"collect.clip_steps": steps}) for layer in ({"view": "pixels"}, PLAIN)
        )
        for name, taken in ours.items():
            label = f"{name}, {4 + steps} frames" + ", from 2 steps" * name.startswith("draw")
            yield rate(label, 1 / taken, "clips/s", 1 / plain[name], "the paper's networks")
