"""The networks inside the diffusion models: `(noisy clips, noise levels) -> prediction`."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from deceiver.generators.settings import NOISE_LEVELS

PATCH = 4
_EMBEDDING = 64
_DETAILED_PATCHES = 48  # of the 441 in a frame


class PaperDenoiser(nn.Module):
    """Ho et al.'s U-Net, halved twice to 21×21 with attention in the middle. It predicts the noise."""

    def __init__(self, frames: int, width: int) -> None:
        from diffusers import UNet2DModel

        super().__init__()
        self.unet = UNet2DModel(
            in_channels=frames,
            out_channels=frames,
            block_out_channels=(width, 2 * width, 2 * width),
            down_block_types=("DownBlock2D",) * 3,
            up_block_types=("UpBlock2D",) * 3,
            norm_num_groups=math.gcd(32, width),
            attention_head_dim=2 * width,
        )

    def forward(self, noisy: Tensor, levels: Tensor) -> Tensor:
        noise: Tensor = self.unet(noisy, levels).sample
        return noise


def _channel_norm(x: Tensor) -> Tensor:
    return functional.layer_norm(x.permute(0, 2, 3, 1), x.shape[1:2]).permute(0, 3, 1, 2)


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(width, width, 3, padding=1)
        self.condition = nn.Linear(_EMBEDDING, width)
        self.second = nn.Conv2d(width, width, 1)
        nn.init.zeros_(self.second.weight)

    def forward(self, x: Tensor, embedding: Tensor) -> Tensor:
        hidden = self.first(_channel_norm(x)) + self.condition(embedding)[:, :, None, None]
        change: Tensor = self.second(hidden.relu_())
        return x + change


class _Attention(nn.Module):
    """Lets distant cells agree, so that a clip gets one ball and not two."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.queries_keys_values = nn.Linear(width, 3 * width)
        self.out = nn.Linear(width, width)
        nn.init.zeros_(self.out.weight)

    def forward(self, x: Tensor) -> Tensor:
        cells = _channel_norm(x).permute(0, 2, 3, 1)
        heads = self.queries_keys_values(cells.flatten(1, 2)).unflatten(2, (3, 2, -1)).permute(2, 0, 3, 1, 4)
        mixed = functional.scaled_dot_product_attention(*heads).transpose(1, 2).reshape(cells.shape)
        change: Tensor = self.out(mixed).permute(0, 3, 1, 2)
        return x + change


def _doubled(x: Tensor, like: Tensor) -> Tensor:
    return functional.pixel_shuffle(x, 2)[:, :, : like.shape[2], : like.shape[3]]


class _Sketch(nn.Module):
    """A U-Net at 21×21, 11×11 and 6×6 over 4×4 patches. It places things, and draws them blurred."""

    def __init__(self, pixels: int, width: int) -> None:
        super().__init__()
        middle, coarse = 2 * width, 3 * width
        self.gains = nn.Linear(_EMBEDDING, width)
        self.enter = nn.Conv2d(pixels, width, 1)
        self.fine_places = nn.Parameter(torch.zeros(1, width, 21, 21))
        self.coarse_places = nn.Parameter(torch.zeros(1, coarse, 6, 6))
        self.to_middle = nn.Conv2d(width, middle, 3, 2, 1)
        self.to_coarse = nn.Conv2d(middle, coarse, 3, 2, 1)
        self.attention = _Attention(coarse)
        self.coarse = _Block(coarse)
        self.from_coarse = nn.Conv2d(coarse, 4 * middle, 1)
        self.middle = _Block(middle)
        self.from_middle = nn.Conv2d(middle, 4 * width, 1)
        self.leave = nn.Conv2d(width, pixels, 1)

    def forward(self, noisy: Tensor, embedding: Tensor) -> tuple[Tensor, Tensor]:
        fine = torch.addcmul(
            self.fine_places, self.enter(noisy), self.gains(embedding).exp()[:, :, None, None]
        )
        middle = self.to_middle(fine)
        coarse = self.coarse(self.attention(self.to_coarse(middle.relu()) + self.coarse_places), embedding)
        middle = self.middle(middle + _doubled(self.from_coarse(coarse), middle), embedding)
        features = (fine + _doubled(self.from_middle(middle), fine)).relu_()
        return self.leave(features) / 4, features


class CompactDenoiser(nn.Module):
    """Predicts the clean clip: a cheap sketch of all of it, then detail where the sketch shows something.

    Nearly all of an Atari frame is background. So the detail network, which is wide and shared by
    all frames, redraws only each frame's busiest patches, from the 12×12 pixels around them.
    Clips go in and come out as patches, (clip, frame × 16, 21, 21).
    """

    neighbours: Tensor

    def __init__(self, frames: int, width: int) -> None:
        super().__init__()
        self.frames, hidden = frames, 5 * width
        self.level_embedding = nn.Sequential(nn.Linear(16, _EMBEDDING), nn.SiLU())
        self.sketch = _Sketch(frames * PATCH**2, width)
        self.detail_in = nn.Linear(2 * 9 * PATCH**2 + width, hidden)
        self.detail_condition = nn.Linear(_EMBEDDING, frames * hidden)
        self.detail = nn.Sequential(
            nn.ReLU(), nn.Linear(hidden, hidden), nn.ReLU(), nn.Linear(hidden, PATCH**2)
        )
        # For each patch, the nine around it. The edge repeats.
        cells = functional.pad(torch.arange(21.0 * 21).view(1, 1, 21, 21), (1, 1, 1, 1), mode="replicate")
        self.register_buffer("neighbours", functional.unfold(cells, 3)[0].T.long(), persistent=False)

    def forward(self, noisy: Tensor, levels: Tensor) -> Tensor:
        count, frames = len(noisy), self.frames
        angles = (levels / NOISE_LEVELS).sqrt()[:, None] * torch.arange(1, 9, device=levels.device) * 2
        embedding = self.level_embedding(torch.cat([angles.sin(), angles.cos()], dim=1))
        sketch, features = self.sketch(noisy, embedding)

        # One row for each (clip, cell, frame).
        noisy_rows, rows = (x.permute(0, 2, 3, 1).reshape(-1, PATCH**2).float() for x in (noisy, sketch))
        energy = rows.detach().norm(dim=1).view(count, -1, frames).transpose(1, 2)
        cells = energy.topk(_DETAILED_PATCHES, sorted=False).indices  # (clip, frame, patch)
        first_cell = torch.arange(count, device=cells.device)[:, None, None] * len(self.neighbours)
        frame = torch.arange(frames, device=cells.device)[:, None, None]
        around = ((self.neighbours[cells] + first_cell[..., None]) * frames + frame).flatten()
        seen = [source.index_select(0, around) for source in (noisy_rows, rows.detach())]
        seen.append(
            features.permute(0, 2, 3, 1).flatten(0, 2).index_select(0, (cells + first_cell).flatten())
        )

        hidden = self.detail_in(torch.cat([part.view(*cells.shape, -1) for part in seen], dim=3))
        detail = self.detail(hidden + self.detail_condition(embedding).view(count, frames, 1, -1))
        rows = rows.index_add(0, around[4::9], detail.flatten(0, 2).float())
        return rows.view(count, 21, 21, -1).permute(0, 3, 1, 2)


class DenseDenoiser(nn.Module):
    """For clips of vectors, as (clip, frame, 1, number). It predicts the clean clip."""

    def __init__(self, size: int, width: int) -> None:
        super().__init__()
        hidden = 8 * width
        self.enter, self.leave = nn.Linear(size + 16, hidden), nn.Linear(hidden, size)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(hidden), nn.Linear(hidden, hidden), nn.SiLU()) for _ in range(3)
        )

    def forward(self, noisy: Tensor, levels: Tensor) -> Tensor:
        angles = levels[:, None] / NOISE_LEVELS * 2.0 ** torch.arange(8, device=levels.device)
        x = self.enter(torch.cat([noisy.flatten(1), angles.sin(), angles.cos()], dim=1))
        for block in self.blocks:
            x = x + block(x)
        return self._clean(x, noisy.flatten(1)).view(noisy.shape)

    def _clean(self, x: Tensor, noisy: Tensor) -> Tensor:
        clean: Tensor = self.leave(x)
        return clean


class GatedDenoiser(DenseDenoiser):
    """Each clean number is a guess, plus a share of the noisy one that the network also chooses.

    So exact places pass through it, even where there are more numbers than it has units.
    """

    def __init__(self, size: int, width: int) -> None:
        super().__init__(size, width)
        self.gate = nn.Linear(self.leave.in_features, size)

    def _clean(self, x: Tensor, noisy: Tensor) -> Tensor:
        return torch.addcmul(self.leave(x).float(), self.gate(x).float().sigmoid(), noisy)
