"""The default run in each view, with its time to a filled synthetic buffer beside the paper's U-Net's."""

import tempfile
from collections.abc import Iterator

from deceiver.core.bench.generators import PLAIN, clip_seconds
from deceiver.core.bench.rows import Row, cost, rate
from deceiver.core.bench.whole_run import run_until
from deceiver.core.methods.clips.outputs import Outputs
from deceiver.core.methods.config import run_config


def _rows(game: str, view: str) -> Iterator[Row]:
    config, paper = run_config({"game": game, "view": view}), run_config(PLAIN).diffusion
    with tempfile.TemporaryDirectory() as folder:
        run = run_until(config, lambda state: False, folder)
        state, report = run.state(), Outputs(run).report()
    assert report
    yield cost(f"deceiver run {game} on {view}, scoring {state.results['score']:+.1f}", state.seconds, "s")
    for stage in state.stages:
        yield cost(f"its stage {stage.name}", stage.seconds, "s")
    plain = clip_seconds(PLAIN)
    clips = sum(paper.updates_on(sign.training_clips) * paper.batch_size for sign in report.quality.values())
    total = (
        clips * plain["train a diffusion model"] + config.synthetic.count * plain["draw and label samples"]
    )
    name = f"train, and draw {config.synthetic.count:,} samples"
    yield cost(name, report.seconds, "s", total, "the paper's U-Net, extrapolated")
    # That U-Net takes too long to be judged, so the samples stand beside the best that it could reach.
    for sign, quality in report.quality.items():
        for figure in ("density", "coverage"):
            ours, real = (getattr(figures, figure) for figures in (quality.generated, quality.held_out))
            yield rate(f"{figure} of {sign} samples", ours, "", real, "held-out real clips")


def measure() -> Iterator[Row]:
    yield from _rows("boxing", "sprites")
    yield from _rows("pong", "pixels")
