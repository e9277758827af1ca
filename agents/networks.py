"""Q-networks over stacks of 84×84 frames."""

import torch
from torch import Tensor, nn

from deceiver.agents.changes import convolve_changes
from deceiver.agents.replay import STACK
from deceiver.agents.settings import AgentSettings


class QNetwork(nn.Module):
    """uint8 stacks in, one value per action out.

    The strided convolutions work only where a state differs from `background`. The paper's network
    gives the same values with any background, and the compact one sees states with it taken away.
    """

    background: Tensor
    mixture: Tensor

    def __init__(self, settings: AgentSettings, actions: int) -> None:
        super().__init__()
        self.duelling, self.compact = settings.duelling, settings.network == "compact"
        self.register_buffer("background", torch.zeros(84, 84, dtype=torch.uint8))
        if self.compact:
            # The three changes between frames and, more faintly, the last frame. With the background
            # gone, a moving ball of two pixels then stands out from the score's large digits.
            mixture = torch.tensor([[0, 0, 0, 0.25], [0, 0, -1, 1], [0, -1, 1, 0], [-1, 1, 0, 0]]) / 32
            width = 256
            convolutions = nn.Conv2d(STACK, 16, 4, 4), nn.Conv2d(16, 32, 4, 2, 2), nn.Conv2d(32, 32, 4, 2, 2)
            dense: list[nn.Module] = [nn.Linear(6 * 6 * 32, width), nn.LayerNorm(width)]
        else:
            mixture, width = torch.eye(STACK) / 255, 512
            convolutions = nn.Conv2d(STACK, 32, 8, 4), nn.Conv2d(32, 64, 4, 2), nn.Conv2d(64, 64, 3)
            convolutions[2].to(memory_format=torch.channels_last)  # type: ignore[call-overload]
            dense = [nn.Linear(7 * 7 * 64, width)]
        self.register_buffer("mixture", mixture, persistent=False)
        self.first, self.second, self.third = convolutions
        last = nn.Linear(width, actions + self.duelling)
        self.head = nn.Sequential(*dense, nn.ReLU(), last)
        if self.compact:
            # Without biases at first, empty places give no response.
            for layer in (*convolutions, last):
                nn.init.zeros_(layer.get_parameter("bias"))
            for layer in convolutions:
                nn.init.kaiming_normal_(layer.weight)
            last.weight.data /= 10

    def forward(self, states: Tensor) -> Tensor:
        if states.dtype != torch.uint8 or states.shape[1:] != (STACK, 84, 84):
            raise ValueError(
                f"States must be uint8 (n, 4, 84, 84), and these are {states.dtype} {tuple(states.shape)}."
            )
        x = torch.cat([self.background.repeat(1, STACK, 1, 1), states.contiguous()])
        # Mixing and scaling the filters costs less than doing so to the frames.
        weight = (self.mixture.T @ self.first.weight.flatten(2)).view_as(self.first.weight)
        x = convolve_changes(x, self.first, weight, relative=self.compact)
        x = convolve_changes(x, self.second, self.second.weight)
        if self.compact:
            x = convolve_changes(x, self.third, self.third.weight)[1:, :6, :6].relu()
        else:
            x = self.third(x[1:].relu().permute(0, 3, 1, 2)).relu_().permute(0, 2, 3, 1)
        values: Tensor = self.head(x.flatten(1)).float()
        if self.duelling:
            advantages = values[:, 1:]
            return values[:, :1] + advantages - advantages.mean(dim=1, keepdim=True)
        return values
