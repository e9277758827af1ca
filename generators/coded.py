"""A DDPM over clips that a codec turns into lists of numbers."""

from typing import Protocol

import numpy as np
from diffusers import DDPMScheduler
from numpy.typing import NDArray
from torch import Tensor

from deceiver.generators.denoisers import GatedDenoiser
from deceiver.generators.diffusion import Clips, Diffusion
from deceiver.generators.settings import NOISE_LEVELS, DiffusionSettings


class Codec(Protocol):
    """Codes are (clip, `size`), with a spread of about 1."""

    size: int

    def encode(self, clips: Clips) -> NDArray[np.float32]: ...

    def decode(self, codes: NDArray[np.float32]) -> Clips: ...


class CodedDiffusion(Diffusion):
    """To the model a code is a clip of one vector."""

    def __init__(self, settings: DiffusionSettings, codec: Codec) -> None:
        standard = np.array([[0], [1]], np.float32).repeat(codec.size, axis=1)
        super().__init__(settings, 1, standard, GatedDenoiser(codec.size, settings.width))
        self.codec = codec

    def usable_threads(self, threads: int) -> int:
        """Its operations are so short that threads would mostly wait for the interpreter."""
        return 1

    def prepared(self, clips: Clips) -> Clips:
        return self.codec.encode(clips)[:, None]

    def _noise_schedule(self) -> DDPMScheduler:
        """A cosine, bent to spend more of its levels on low noise, where single pixels are decided."""
        signal = np.cos(0.995 * np.pi / 2 * np.linspace(0, 1, NOISE_LEVELS + 1) ** 1.3) ** 2
        return DDPMScheduler(
            NOISE_LEVELS,
            trained_betas=1 - signal[1:] / signal[:-1],
            prediction_type="sample",
            clip_sample=False,
            variance_type="fixed_large",
        )

    def decode(self, x: Tensor) -> Clips:
        return self.codec.decode(super().decode(x)[:, 0])
