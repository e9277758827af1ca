"""Samples that another generator made, as a method. They are mixed in from the start."""

import zlib
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from deceiver.agents.mixing import ClipBuffer
from deceiver.core.errors import InputError
from deceiver.core.methods.clips.method import ClipMethod
from deceiver.core.methods.clips.outputs import GeneratorReport, Outputs, RealClips, Samples
from deceiver.core.methods.clips.settings import FEWEST_CLIPS, SIGNS
from deceiver.core.methods.experience import Experience
from deceiver.core.runs.files import save_tree, write_whole

_COPY = "samples.npz"


class FileSamples(ClipMethod):
    """Rewarded clips are collected only to measure the samples against."""

    def _load(self, path: Path, frame_shape: tuple[int, ...], actions: int) -> Experience:
        given, name, game = Experience.load(path), self.config.method, self.config.game
        if not len(given):
            raise InputError(f"{name} holds no samples.")
        if given.clips.shape[2:] != frame_shape:
            raise InputError(
                f"{name} has frames of shape {given.clips.shape[2:]}, and {game} has {frame_shape}.",
                "Give the run the view that they are of: --set view=pixels for pictures, or view=sprites.",
            )
        if given.actions.max() >= actions:
            raise InputError(
                f"{name} has the action {given.actions.max()}, and those of {game} are 0 to {actions - 1}."
            )
        return given

    def check(self, frame_shape: tuple[int, ...], actions: int) -> None:
        self._load(Path(self.config.method), frame_shape, actions)

    def start(self) -> None:
        play, copy = self.context.play, self.session.folder.path / _COPY
        if not copy.exists():
            write_whole(copy, Path(self.config.method).read_bytes())
        self._given = given = self._load(copy, play.frame_shape, self.learner.actions)
        given.rewards = np.sign(given.rewards) if play.clips_rewards else given.rewards
        collect = replace(self.config.collect, clip_steps=given.rewards.shape[1], rounds=1)
        self.config = replace(self.config, collect=collect)
        super().start()
        self._buffer = given.buffer(self.config.agent.gamma)
        self.mix_in(self._buffer)
        play.largest_reward = float(np.abs(given.rewards).max())
        self.session.report(synthetic={"generated": 0, "kept": len(given), "file": self.config.method})

    def buffer(self, number: int) -> ClipBuffer:
        outputs = Outputs(self.session.folder, number)
        if not outputs.report():
            self._measure(outputs, outputs.real() or self.collect(number)[0])
        self.session.checkpoint("collect").delete()
        return self._buffer

    def _measure(self, outputs: Outputs, real: RealClips) -> None:
        """Leave the samples and their figures where a generator's would be."""
        from deceiver.core.methods.deceiver.measures import damage_check, feature_maker  # which import torch
        from deceiver.core.methods.deceiver.sampling import judge
        from deceiver.generators import quality

        given, training = self._given, np.flatnonzero(~real.held_out)
        nearest = np.full(len(given), -1)
        if len(training):
            features_of = feature_maker(real)
            known = features_of(real.clips[training])
            for start in range(0, len(given), 1024):
                rows = slice(start, start + 1024)
                nearest[rows] = training[quality.nearest(features_of(given.clips[rows]), known)]
        signs = np.sign(given.rewards[:, -1]).astype(np.int64)
        for sign in SIGNS:  # an end that stops a wage is an event of the other sign
            alike = (real.signs == sign) & (sign * real.rewards[:, -1] <= 0)
            signs[given.terminal & alike.any()] = sign
        certain = np.eye(self.learner.actions, dtype=np.float32)[given.actions]
        clips = np.ascontiguousarray(given.clips)
        damaged = damage_check(real)(clips) if real.usable(FEWEST_CLIPS) else None
        samples = Samples(clips, signs, certain, nearest, given.rewards, given.terminal, damaged)
        np.save(outputs.clips_path, samples.clips)
        save_tree(
            outputs.path("labels"),
            {name: part for name, part in samples._asdict().items() if name != "clips" and part is not None},
        )
        outputs.write_report(
            GeneratorReport("", 0.0, zlib.crc32(samples.clips.data), figures := judge(samples, real))
        )
        if not figures:
            self.session.note(
                "Too few real clips ended as the file's do, so the samples have no quality figures."
            )
