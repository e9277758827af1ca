"""A DDPM over clips: its loss and its samplers."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from diffusers import DDPMScheduler
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from deceiver.generators.denoisers import PATCH, CompactDenoiser, DenseDenoiser, PaperDenoiser
from deceiver.generators.lanes import Lane, snap
from deceiver.generators.settings import NOISE_LEVELS, DiffusionSettings

Clips = NDArray[Any]  # (clip, frame, height, width)

_FULL_BOOST_LEVEL, _GUIDED_BOOST_LEVEL = 600, 400
_SNAPPING_LEVEL = 600  # above it nothing has a place yet
_CHANGE_GAIN = 3  # a vector changes in a step by much less than its spread


class Diffusion(nn.Module):
    """The paper's model sees pixels in [−1, 1]. The compact one sees how far they are from `background`.

    Of vectors, `background` is the mean and spread, and the model sees the first frame and the changes.
    """

    background: Tensor
    boost: Tensor

    def __init__(
        self,
        settings: DiffusionSettings,
        frames: int,
        background: NDArray[Any],
        denoiser: nn.Module | None = None,
    ) -> None:
        super().__init__()
        self.settings, self.vectors = settings, background.dtype == np.float32
        self.compact = self.vectors or settings.network == "compact"
        self.guided = settings.sampler == "guided" and self.compact and not self.vectors
        self.shape = (frames, *background.shape[self.vectors :])
        self.denoiser: nn.Module = denoiser or (
            DenseDenoiser(math.prod(self.shape), settings.width)
            if self.vectors
            else (CompactDenoiser if self.compact else PaperDenoiser)(frames, settings.width)
        )
        centre = torch.tensor(background).float() if self.compact else torch.full(background.shape, 127.5)
        self.register_buffer("background", centre)
        self.register_buffer("boost", torch.zeros(()))
        self.scale = 64.0 if self.compact else 127.5
        self.noise_schedule = self._noise_schedule()
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def usable_threads(self, threads: int) -> int:
        """For `side_by_side`. The paper's network has large operations, and no memory to spare."""
        return threads if self.compact and self.background.is_cpu else 1

    def _noise_schedule(self) -> DDPMScheduler:
        return DDPMScheduler(
            NOISE_LEVELS,
            beta_schedule="linear",
            prediction_type="sample" if self.compact else "epsilon",
            clip_sample=not self.compact,
        )

    def prepared(self, clips: Clips) -> Clips:
        """As `encode` and `loss` take them. This is for work that is worth doing only once."""
        return clips

    def encode(self, clips: Clips) -> Tensor:
        if self.vectors:
            scores = (
                torch.from_numpy(clips).to(self.background.device) - self.background[0]
            ) / self.background[1]
            return torch.cat([scores[:, :1], scores.diff(dim=1) * _CHANGE_GAIN], dim=1)[:, :, None]
        x = (torch.from_numpy(clips).to(self.background.device) - self.background) / self.scale
        x = functional.pixel_unshuffle(x, PATCH) if self.compact else x
        return x.contiguous(memory_format=torch.channels_last)

    def decode(self, x: Tensor) -> Clips:
        if not x.isfinite().all():
            raise FloatingPointError("a diffusion model drew values that are not numbers")
        if self.vectors:
            scores = torch.cat([x[:, :1, 0], x[:, 1:, 0] / _CHANGE_GAIN], dim=1).cumsum(dim=1)
            return (scores * self.background[1] + self.background[0]).contiguous().cpu().numpy()
        x = functional.pixel_shuffle(x.contiguous(), PATCH) if self.compact else x.contiguous()
        return (x * self.scale + self.background).round_().clamp_(0, 255).byte().cpu().numpy()

    def loss(self, clips: Clips, generator: torch.Generator) -> Tensor:
        clean = self.encode(clips)
        noise = _noise_like(clean, generator)
        # One level from each of len(clips) equal bands: as uniform as independent draws, with less variance.
        bands = torch.arange(len(clips)) + torch.rand(len(clips), generator=generator)
        levels = (bands * (NOISE_LEVELS / len(clips))).long().clamp_(max=NOISE_LEVELS - 1).to(clean.device)
        predicted = self.denoiser(self.noise_schedule.add_noise(clean, noise, levels), levels).float()
        if not self.compact:
            return functional.mse_loss(predicted, noise)
        # Errors at low noise are small but decide sharpness. The root of each clip's error evens them out.
        errors = functional.mse_loss(predicted, clean, reduction="none").mean(dim=(1, 2, 3))
        return (errors + 1e-8).sqrt().mean()

    @torch.no_grad()
    def denoise(
        self, count: int, steps: int, generator: torch.Generator, lanes: Sequence[Lane] = ()
    ) -> Iterator[Tensor]:
        """The clips after each of `steps` steps from pure noise. With 1,000 this is ancestral sampling."""
        x = _noise_like(self.encode(np.zeros((count, *self.shape), np.uint8)), generator)
        if self.guided:
            yield from self._denoise_guided(x, steps, generator, lanes)
            return
        schedule = self._noise_schedule()
        # diffusers spaces levels in floats, which gives an extra, negative one for some numbers of steps.
        schedule.set_timesteps(
            timesteps=[round(NOISE_LEVELS * left / steps) - 1 for left in range(steps, 0, -1)]
        )
        for level in schedule.timesteps:
            predicted = self._predict(x, int(level))
            if steps < NOISE_LEVELS:
                predicted *= 1 + self.boost * min(1.0, int(level) / _FULL_BOOST_LEVEL) ** 2
            x = schedule.step(predicted, level, x, generator=generator).prev_sample
            yield x

    def _predict(self, x: Tensor, level: int) -> Tensor:
        levels = torch.full((len(x),), level, device=x.device)
        predicted: Tensor = self.denoiser(x.contiguous(memory_format=torch.channels_last), levels)
        return predicted.float()

    def _denoise_guided(
        self, x: Tensor, steps: int, generator: torch.Generator, lanes: Sequence[Lane]
    ) -> Iterator[Tensor]:
        """Each prediction gets real contents in its lanes, and then wholly new noise, which hides its flaws.

        The levels lie closer together where the noise is low, since that is where small sprites form.
        """
        levels = [round((NOISE_LEVELS - 1) * (left / steps) ** 1.5) for left in range(steps, 0, -1)]
        for step, level in enumerate(levels, 1):
            x = self._predict(x, level) * (1 + self.boost * min(1.0, level / _GUIDED_BOOST_LEVEL) ** 2)
            if lanes and level < _SNAPPING_LEVEL:
                with torch.autocast(x.device.type, enabled=False):
                    marks = functional.pixel_shuffle(x.contiguous(), PATCH) * self.scale
                    snap(marks.flatten(0, 1), lanes)
                x = functional.pixel_unshuffle(marks / self.scale, PATCH)
            if step < steps:
                x = self.noise_schedule.add_noise(x, _noise_like(x, generator), torch.tensor([levels[step]]))
            yield x

    def sample(
        self, count: int, generator: torch.Generator, lanes: Sequence[Lane] = (), *, preview: bool = False
    ) -> Clips:
        few = preview or self.settings.sampler != "ancestral"
        steps = self.settings.sampling_steps if few else NOISE_LEVELS
        return self.decode(deque(self.denoise(count, steps, generator, lanes), maxlen=1)[0])

    def calibrate(self, clips: Clips) -> None:
        """Find the `boost` at which samples differ from the background by as much as `clips` do.

        While the noise is high, a prediction is a faint average of many clips. A few long steps
        leave it no time to gather strength, and sprites come out in part or not at all. The boost
        amplifies those predictions.
        """
        if self.vectors or not self.compact:
            return
        wanted = self.encode(clips[:: max(1, len(clips) // 128)]).square().mean()
        low, high = 0.0, 0.8
        for _ in range(3):
            self.boost.fill_(middle := (low + high) / 2)
            drawn = self.sample(self.settings.batch_size, torch.Generator().manual_seed(0), preview=True)
            low, high = (middle, high) if self.encode(drawn).square().mean() < wanted else (low, middle)
        self.boost.fill_((low + high) / 2)


def _noise_like(x: Tensor, generator: torch.Generator) -> Tensor:
    """Drawn on the CPU, so that one generator serves every device, and directly in channels-last order."""
    count, channels, height, width = x.shape
    return torch.randn(count, height, width, channels, generator=generator).to(x.device).permute(0, 3, 1, 2)
