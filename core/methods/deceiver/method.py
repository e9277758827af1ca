"""Deceiver as a method: what it needs before it runs, and its samples for each round."""

from deceiver.agents.mixing import ClipBuffer
from deceiver.core.methods.clips.method import ClipMethod
from deceiver.core.methods.clips.settings import FEWEST_CLIPS, ClipConfig
from deceiver.core.methods.deceiver.sharing import generator_settings, shares_generators
from deceiver.core.runs.kinds import Needs
from deceiver.core.runs.state import Stage
from deceiver.core.training.memory import MB, frame_bytes, learning_bytes
from deceiver.core.training.method import Trial
from deceiver.generators.settings import CLIPS_IN_A_PART

# Peak memory of each network for each sample in its batch, from runs on a CPU.
_PREDICTOR_SAMPLE = {"compact": 0.6 * MB, "paper": 35 * MB}
_DIFFUSION_SAMPLE_PER_CHANNEL = {"compact": 0.15 * MB, "paper": 4 * MB}
_SPRITE_MODELS = 60 * MB


class Deceiver(ClipMethod):
    settings = ("collect.", "predictor.", "diffusion.", "synthetic.")
    fewest_clips = FEWEST_CLIPS

    def __init__(self, config: ClipConfig) -> None:
        super().__init__(config)
        self.has_large_networks = "paper" in (config.predictor.network, config.diffusion.network)

    def needs(self) -> Needs:
        config, plain, (real, collected) = self.config, super().needs(), self.sizes()
        predictor, diffusion = config.predictor, config.diffusion
        samples, paper = (
            config.synthetic.count * config.clip_frames * frame_bytes(config),
            diffusion.network == "paper",
        )
        clips = min(diffusion.batch_size, CLIPS_IN_A_PART) if paper else diffusion.batch_size
        denoiser = (
            clips
            * config.clip_frames
            / 5
            * diffusion.width
            * _DIFFUSION_SAMPLE_PER_CHANNEL[diffusion.network]
        )
        if config.setup.tries_sprites:
            denoiser = _SPRITE_MODELS
        # Each stage's own, beside the real clips. A learner's replay stays while the generators train.
        peak = max(
            collected + predictor.batch_size * _PREDICTOR_SAMPLE[predictor.network],
            (0 if config.collect.source == "random" else collected) + denoiser,
            learning_bytes(config) + samples,
        )
        disk = plain.disk_bytes + (samples + 400 * MB * paper) * config.collect.rounds
        return Needs(max(plain.memory_bytes, int(2 * real + peak)), disk)

    def round_stages(self, trial: Trial) -> list[Stage]:
        from deceiver.core.methods.deceiver.timing import generator_stages  # which imports torch

        return generator_stages(self.config, trial)

    def shared_work(self) -> str:
        return repr(generator_settings(self.config)) if shares_generators(self.config) else ""

    def buffer(self, number: int) -> ClipBuffer | None:
        from deceiver.core.methods.deceiver.rounds import Round

        return Round(self, number).buffer()
