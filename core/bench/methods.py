"""The agent's stage with each method, beside the same with `none`.

Collection is over, and `deceiver` has the compact generator's clips under either preset.
"""

from collections.abc import Iterator
from functools import partial

from deceiver.core.api.augmenter import Augmenter
from deceiver.core.bench.own import new_training, train
from deceiver.core.bench.peer import SETTLED
from deceiver.core.bench.rows import Row, rate
from deceiver.core.methods.clips.method import ClipMethod
from deceiver.core.methods.config import run_config
from deceiver.core.methods.experience import Experience
from deceiver.core.methods.names import METHODS
from deceiver.core.methods.registry import generates
from deceiver.core.stopwatch import seconds
from deceiver.core.training.loop import Training

# Each with the steps of a turn.
_CASES = (
    ("quick", "sprites", "seaquest", 400),
    ("quick", "pixels", "pong", 800),
    ("paper", "pixels", "seaquest", 160),
)
# Generators that have trained so briefly draw noisier clips, which cost the agent more.
_BRIEF = {
    "diffusion.shared_updates": 0,
    "diffusion.updates": 300,
    "predictor.updates": 10,
    "synthetic.count": 100,
    "synthetic.drop_damaged": False,
}


def _training(preset: str, view: str, game: str, method: str) -> Training:
    changes = {"preset": preset, "view": view, "game": game, "method": method, "collect.source": "learner"}
    training = new_training(run_config(SETTLED, changes, {"agent.warmup_steps": 3000}))
    if isinstance(own := training.method, ClipMethod):
        real = own.collector.real_clips()
        clips = Experience(real.clips, real.actions, real.rewards, real.terminal)
        made = Augmenter(settings=_BRIEF).fit(clips).samples if generates(method) else None
        own.mix_in((made or clips).buffer(training.config.agent.gamma))
        own.collector.collecting = False
    return training


def measure() -> Iterator[Row]:
    for preset, view, game, steps in _CASES:
        works = {method: partial(train, _training(preset, view, game, method), steps) for method in METHODS}
        taken = dict(zip(works, seconds(*works.values(), rounds=5), strict=True))
        plain = taken.pop("none")
        for method, own in taken.items():
            yield rate(
                f"{method}, {preset} on {game} as {view}", steps / own, "steps/s", steps / plain, "none"
            )
