"""Q-networks over stacks of 84×84 frames."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from deceiver.agents.replay import STACK
from deceiver.agents.settings import AgentSettings

PATCH = 4


def patches(frames: Tensor) -> Tensor:
    """uint8 (n, c, h, w) as (n, c × 16, h / 4, w / 4) in channels-last order, like `pixel_unshuffle`.

    The four pixels of a patch's row move as one int32, which is several times faster than
    permuting bytes.
    """
    count, channels, height, width = frames.shape
    rows = frames.view(torch.int32).view(count, channels, height // PATCH, PATCH, width // PATCH)
    packed = rows.permute(0, 2, 4, 1, 3).contiguous().view(torch.uint8)
    return packed.flatten(3).permute(0, 3, 1, 2)


class QNetwork(nn.Module):
    """uint8 stacks in, one value per action out."""

    background: Tensor

    def __init__(self, settings: AgentSettings, actions: int) -> None:
        super().__init__()
        self.duelling = settings.duelling
        self.subtracts_background = settings.network == "compact"
        self.register_buffer("background", torch.zeros(84, 84, dtype=torch.uint8))
        if settings.network == "paper":
            self.scale, width = 1 / 255, 512
            self.first = nn.Conv2d(STACK, 32, 8, PATCH)
            convolutions = nn.Conv2d(32, 64, 4, 2), nn.Conv2d(64, 64, 3)
            dense: list[nn.Module] = [nn.Linear(7 * 7 * 64, width)]
        else:
            # With the background gone and a large scale, a ball of two pixels stands out.
            self.scale, width = 1 / 32, 256
            self.first = nn.Conv2d(STACK, 16, PATCH, PATCH)
            convolutions = nn.Conv2d(16, 32, 3, 2, 1), nn.Conv2d(32, 32, 3, 2, 1)
            dense = [nn.Linear(6 * 6 * 32, width), nn.LayerNorm(width)]
        self.convolutions = nn.ModuleList(convolutions)
        for convolution in convolutions:
            convolution.weight.data = convolution.weight.data.contiguous(memory_format=torch.channels_last)
        self.head = nn.Sequential(*dense, nn.ReLU(), nn.Linear(width, actions + self.duelling))

    def forward(self, states: Tensor) -> Tensor:
        x = patches(states).float()
        if self.subtracts_background:
            x -= patches(self.background.expand(1, STACK, -1, -1).contiguous()).float()
        # A convolution of stride 4 over pixels is one of stride 1 over patches.
        weight = functional.pixel_unshuffle(self.first.weight * self.scale, PATCH)
        x = functional.conv2d(x, weight, self.first.bias).relu_()
        for convolution in self.convolutions:
            x = convolution(x).relu_()
        values: Tensor = self.head(x.permute(0, 2, 3, 1).flatten(1)).float()
        if self.duelling:
            advantages = values[:, 1:]
            return values[:, :1] + advantages - advantages.mean(dim=1, keepdim=True)
        return values
