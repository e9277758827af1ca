"""One round of Deceiver: train the generators unless that is done, and fill the synthetic buffer."""

import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from deceiver.agents.holds import Holds
from deceiver.agents.mixing import ClipBuffer
from deceiver.core.methods.clips.collection import labelled_clips
from deceiver.core.methods.clips.method import ClipMethod
from deceiver.core.methods.clips.outputs import GeneratorReport, Integers, Outputs, RealClips, Samples
from deceiver.core.methods.clips.settings import FEWEST_CLIPS, SIGNS, ClipConfig
from deceiver.core.methods.deceiver.held_out import HeldOutPlay, likeness
from deceiver.core.methods.deceiver.sampling import judge
from deceiver.core.methods.deceiver.sharing import adopt_generators, generator_key, shares_generators
from deceiver.core.methods.deceiver.synthetic import empty_buffer_error, generated_buffer
from deceiver.core.runs.files import save_tree
from deceiver.core.runs.loop import Loop, Part

if TYPE_CHECKING:
    from deceiver.core.methods.deceiver.generation import Generation

_MOSTLY = 0.9


def round_units(config: ClipConfig) -> dict[str, tuple[int, int]]:
    """For each of the generators' stages, the most that it does in a round, and in how many rounds."""
    settings, wanted, rounds = config.diffusion, config.collect.clips_per_sign, config.collect.rounds
    return {
        "predictor": (config.predictor.updates, rounds),
        "held-out play": (config.held_out_steps, rounds),
        "diffusion shared": (settings.updates_on(2 * wanted, shared=True), 1),
        **{f"diffusion {name}": (settings.updates_on(wanted), rounds) for name in SIGNS.values()},
        "generate": (config.synthetic.count, rounds),
    }


class Round:
    def __init__(self, method: ClipMethod, number: int) -> None:
        self.method, self.number, self.session, self.config = method, number, method.session, method.config
        self.outputs = Outputs(self.session.folder, number)

    def buffer(self) -> ClipBuffer | None:
        session, config, real = self.session, self.config, self._prepare()
        if not self.method.suffices(real, self.number):
            return None
        if not self.outputs.report():
            self._generate(real)
        for stage in round_units(config):
            session.checkpoint(stage, self.number).delete()
        samples = self.outputs.verified_samples()
        buffer = generated_buffer(samples, real, config, session.folder)
        self._report(samples, buffer.kept)
        return buffer

    def _report(self, samples: Samples, kept: Integers) -> None:
        session, settings = self.session, self.config.synthetic
        threshold = samples.threshold(settings.threshold, drop_damaged=settings.drop_damaged)
        dropped = samples.dropped(settings.drop_damaged)
        counts = {"generated": len(dropped), "kept": len(kept), "threshold": threshold}
        session.report(synthetic=counts | ({"dropped": int(dropped.sum())} if settings.drop_damaged else {}))
        if dropped.mean() > _MOSTLY:
            session.note(
                f"{dropped.mean():.0%} of the samples are damaged, so only {len(kept):,} are mixed in. "
                "Generators that train for longer (diffusion.shared_updates) make fewer such samples."
            )
        for sign in set(samples.signs.tolist()) - set(samples.signs[kept].tolist()):
            session.note(
                f"Every {SIGNS[sign]} sample is damaged, so none is kept."
                if dropped[samples.signs == sign].all()
                else f"The threshold {threshold:g} keeps no {SIGNS[sign]} sample."
            )

    def _drive(self, stage: str, loop: Loop, prefix: str, publish: Callable[[], None] = lambda: None) -> None:
        each, rounds = round_units(self.config)[stage]
        before = min(self.number, rounds) - 1
        self.session.drive(
            stage,
            loop,
            part=Part(self.number, each * before, each * (rounds - before - 1)),
            prefix=prefix,
            publish=publish,
            log_every=max(1, loop.total // 200),
            save_seconds=self.config.checkpoint.every_seconds,
        )

    def _generation(self) -> "Generation":
        from deceiver.core.methods.deceiver.generation import Generation  # diffusers takes seconds to import

        context = self.method.context
        return Generation(
            self.config,
            context.compute,
            self.outputs,
            context.learner.actions,
            context.play.frame_shape,
            self._drive,
        )

    @contextmanager
    def _with_fresh_holds(self) -> Iterator[None]:
        """Other play neither takes up nor changes the random actions that the learner's games are holding."""
        learner = self.method.learner
        own, learner.holds = learner.holds, Holds(learner.actions, learner.settings.longest_hold)
        try:
            yield
        finally:
            learner.holds = own

    def _key(self) -> str:
        return generator_key(self.session.folder, self.config, self.session.state.results["compute"])

    def _prepare(self) -> RealClips:
        """The stages that need the play, unless this run or another has done them. Returns the real clips."""
        session, config, outputs = self.session, self.config, self.outputs
        if (
            self.number == 1
            and shares_generators(config)
            and (other := adopt_generators(session.folder, self._key()))
        ):
            session.say(f"using the generators of {other.name}, which has the same settings for them")
            session.report(generators_from=other.name)
        if (real := outputs.real()) and (outputs.path("held-out").exists() or not real.usable(FEWEST_CLIPS)):
            return real
        real, collector, act = self.method.collect(self.number)
        if real.usable(FEWEST_CLIPS):
            generation, play = self._generation(), collector.play
            first = generation.starts_predictor
            alike, probed = likeness(config, generation.seed("likeness")) if first else (None, 0)
            draw = partial(labelled_clips, play.replay, config.collect.clip_steps)
            label = generation.train_predictor(draw, alike).probabilities
            fresh = HeldOutPlay(
                config,
                label,
                act,
                generation.seed("held-out play"),
                collector.harvests.marks_event,
                play.fit,
                self._with_fresh_holds,
            )
            self._drive("held-out play", fresh, "")
            fresh.result.played[0] += probed
            save_tree(outputs.path("held-out"), fresh.result._asdict())
        return real

    def _generate(self, real: RealClips) -> None:
        session, threshold, held_out = self.session, self.config.synthetic.threshold, self.outputs.held_out()
        # Before the costly stages, in case the filter would keep nothing that the predictor has seen.
        if held_out and threshold != "auto" and not held_out.at(threshold).kept:
            confidence = np.max(held_out.probabilities, axis=1)
            raise empty_buffer_error(session.folder, "step of held-out play", threshold, confidence)
        samples = self._generation().make_samples(real)
        stages = [stage for stage in session.state.stages if stage.name not in ("agent", "evaluate")]
        seconds, checksum = sum(stage.seconds for stage in stages), zlib.crc32(samples.clips.data)
        self.outputs.write_report(GeneratorReport(self._key(), seconds, checksum, judge(samples, real)))
