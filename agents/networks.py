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
    mixture: Tensor

    def __init__(self, settings: AgentSettings, actions: int) -> None:
        super().__init__()
        self.duelling = settings.duelling
        self.subtracts_background = settings.network == "compact"
        self.register_buffer("background", torch.zeros(84, 84, dtype=torch.uint8))
        if settings.network == "paper":
            mixture, width = torch.eye(STACK) / 255, 512
            self.first = nn.Conv2d(STACK, 32, 8, PATCH)
            convolutions = nn.Conv2d(32, 64, 4, 2), nn.Conv2d(64, 64, 3)
            dense: list[nn.Module] = [nn.Linear(7 * 7 * 64, width)]
        else:
            # The three changes between frames and, more faintly, the last frame. With the background
            # gone, a moving ball of two pixels then stands out from the score's large digits.
            mixture = torch.tensor([[0, 0, 0, 0.25], [0, 0, -1, 1], [0, -1, 1, 0], [-1, 1, 0, 0]]) / 32
            width = 256
            self.first = nn.Conv2d(STACK, 16, PATCH, PATCH)
            convolutions = nn.Conv2d(16, 32, 3, 2, 1), nn.Conv2d(32, 32, 3, 2, 1)
            dense = [nn.Linear(6 * 6 * 32, width), nn.LayerNorm(width)]
        self.register_buffer("mixture", mixture, persistent=False)
        self.convolutions = nn.ModuleList(convolutions)
        for convolution in convolutions:
            convolution.weight.data = convolution.weight.data.contiguous(memory_format=torch.channels_last)
        last = nn.Linear(width, actions + self.duelling)
        self.head = nn.Sequential(*dense, nn.ReLU(), last)
        if settings.network == "compact":
            # Without biases at first, empty places give no response.
            for layer in (self.first, *convolutions, last):
                nn.init.zeros_(layer.get_parameter("bias"))
            for layer in (self.first, *convolutions):
                nn.init.kaiming_normal_(layer.weight)
            last.weight.data /= 10

    def forward(self, states: Tensor) -> Tensor:
        x = patches(states).float()
        if self.subtracts_background:
            x -= patches(self.background.expand(1, STACK, -1, -1).contiguous()).float()
        # Mixing and scaling the filters costs less than doing so to the frames, and a convolution of
        # stride 4 over pixels is one of stride 1 over patches.
        weight = (self.mixture.T @ self.first.weight.flatten(2)).view_as(self.first.weight)
        weight = functional.pixel_unshuffle(weight, PATCH)
        x = functional.conv2d(x, weight, self.first.bias).relu_()
        for convolution in self.convolutions:
            x = convolution(x).relu_()
        values: Tensor = self.head(x.permute(0, 2, 3, 1).flatten(1)).float()
        if self.duelling:
            advantages = values[:, 1:]
            return values[:, :1] + advantages - advantages.mean(dim=1, keepdim=True)
        return values
