"""One round of a run: collect, train the generators unless that is done, and fill the synthetic buffer."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from deceiver.agents.mixing import ClipBuffer
from deceiver.core.atari.config import SIGNS, AtariConfig
from deceiver.core.atari.held_out import Act, HeldOutPlay, likeness
from deceiver.core.atari.outputs import GeneratorReport, Outputs, RealClips
from deceiver.core.atari.play import Play
from deceiver.core.atari.reuse import adopt_generators, generator_key
from deceiver.core.atari.sampling import judge
from deceiver.core.atari.synthetic import empty_buffer_error, generated_buffer, real_buffer
from deceiver.core.atari.timing import round_units
from deceiver.core.compute import Compute
from deceiver.core.runs.files import save_tree
from deceiver.core.runs.loop import Loop, Part
from deceiver.core.runs.session import Session

if TYPE_CHECKING:
    from deceiver.core.atari.generation import Generation

Source = Callable[[], tuple[Play, Act]]  # the play to learn from, and the policy that made it


@dataclass
class Round:
    session: Session
    config: AtariConfig
    compute: Compute
    number: int
    source: Source

    @property
    def outputs(self) -> Outputs:
        return Outputs(self.session.folder, self.number)

    def buffer(self) -> ClipBuffer | None:
        """None if there are too few rewarded clips."""
        session, config = self.session, self.config
        real = self._prepare() if config.method == "deceiver" else self.outputs.real() or self._collect()[0]
        session.checkpoint("collect").delete()
        self._note_shortfalls(real)
        if not self._usable(real):
            return None
        if config.method == "oversample":
            buffer = real_buffer(real, config)
            session.report(synthetic={"generated": 0, "kept": len(buffer.kept)})
            return buffer
        if not self.outputs.report():
            self._generate(real)
        for stage in round_units(config):
            session.checkpoint(stage, self.number).delete()
        samples = self.outputs.verified_samples()
        buffer = generated_buffer(samples, real, config)
        threshold = samples.threshold(config.synthetic.threshold)
        if not len(buffer.kept):
            raise empty_buffer_error(session.folder, "synthetic sample", threshold, samples.confidence)
        session.report(
            synthetic={"generated": len(buffer.clips), "kept": len(buffer.kept), "threshold": threshold}
        )
        for sign in set(samples.signs.tolist()) - set(samples.signs[buffer.kept].tolist()):
            session.note(f"The threshold {threshold:g} keeps no {SIGNS[sign]} sample.")
        return buffer

    def _collect(self) -> tuple[RealClips, Play, Act]:
        play, act = self.source()
        real = play.real_clips()
        self.outputs.directory.mkdir(exist_ok=True)
        save_tree(self.outputs.path("real"), real._asdict())
        return real, play, act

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
        from deceiver.core.atari.generation import Generation  # diffusers takes seconds to import

        actions = len(self.session.state.results["action_names"])
        return Generation(self.config, self.compute, self.outputs, actions, self._drive)

    def _key(self) -> str:
        return generator_key(self.session.folder, self.config, str(self.compute))

    def _prepare(self) -> RealClips:
        """The stages that need the play, unless this run or another has done them. Returns the real clips."""
        session, config, outputs = self.session, self.config, self.outputs
        if (
            self.number == 1
            and config.shares_generators
            and (other := adopt_generators(session.folder, self._key()))
        ):
            session.say(f"using the generators of {other.name}, which has the same settings for them")
            session.report(generators_from=other.name)
        if (real := outputs.real()) and (outputs.path("held-out").exists() or not self._usable(real)):
            return real
        real, play, act = self._collect()
        if self._usable(real):
            generation = self._generation()
            first = generation.starts_predictor
            alike, probed = likeness(config, generation.seed("likeness")) if first else (None, 0)
            label = generation.train_predictor(play.labelled_clips, alike).probabilities
            least = {sign: harvest.sizes.least_event() for sign, harvest in play.harvests.items()}
            fresh = HeldOutPlay(config, label, act, generation.seed("held-out play"), least, play.view)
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

    def _usable(self, real: RealClips) -> bool:
        return bool(real.usable(self.config.fewest_clips))

    def _note_shortfalls(self, real: RealClips) -> None:
        """Of the last round, since those before it are expected to fall short."""
        collect, fewest = self.config.collect, self.config.fewest_clips
        for sign, name in SIGNS.items() if self.number == collect.rounds else ():
            count = len(real.training(sign))
            found = f"Distinct {name} clips to train on after {real.steps:,} steps: {count:,}"
            if count < fewest:
                self.session.note(f"No {name} samples. {found}, and it takes {fewest}.")
            elif count < collect.clips_per_sign:
                self.session.note(f"{found} of the {collect.clips_per_sign:,} wanted.")
