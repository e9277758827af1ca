"""Q-networks over stacks of 84×84 frames."""

import torch
from torch import Tensor, nn

from deceiver.agents.convolutions import Convolution, Convolutions
from deceiver.agents.replay import STACK
from deceiver.agents.rounded import RoundedLinear
from deceiver.agents.settings import AgentSettings


class QNetwork(nn.Module):
    """uint8 stacks in, one value per action out.

    The compact network sees states less `background`. The paper's leaves that at zero.
    """

    background: Tensor

    def __init__(self, settings: AgentSettings, actions: int) -> None:
        super().__init__()
        self.duelling, self.compact = settings.duelling, settings.network == "compact"
        self.register_buffer("background", torch.zeros(84, 84, dtype=torch.uint8))
        if self.compact:
            # The three changes between frames and, more faintly, the last frame. With the background
            # gone, a moving ball of two pixels then stands out from the score's large digits.
            mixture = torch.tensor([[0, 0, 0, 0.25], [0, 0, -1, 1], [0, -1, 1, 0], [-1, 1, 0, 0]]) / 32
            sides, width = (21, 12, 6), 256
            convolutions = nn.Conv2d(STACK, 16, 4, 4), nn.Conv2d(16, 32, 4, 2, 2), nn.Conv2d(32, 32, 4, 2, 2)
            dense: list[nn.Module] = [nn.Linear(6 * 6 * 32, width), nn.LayerNorm(width)]
        else:
            mixture, sides, width = torch.eye(STACK) / 255, (20, 9, 7), 512
            convolutions = nn.Conv2d(STACK, 32, 8, 4), nn.Conv2d(32, 64, 4, 2), nn.Conv2d(64, 64, 3)
            dense = [RoundedLinear(7 * 7 * 64, width)]
        last = nn.Linear(width, actions + self.duelling)
        # From torch's own, smaller first weights, every unit of the paper's last convolution can die on Pong.
        for convolution in convolutions:
            nn.init.kaiming_normal_(convolution.weight)
        for layer in (*convolutions, last):
            nn.init.zeros_(layer.get_parameter("bias"))
        last.weight.data /= 10
        self.convolutions = Convolutions(mixture, map(Convolution, convolutions, sides))
        self.head = nn.Sequential(*dense, nn.ReLU(), last)

    def forward(self, states: Tensor) -> Tensor:
        if states.dtype != torch.uint8 or states.shape[1:] != (STACK, 84, 84):
            raise ValueError(
                f"States must be uint8 (n, 4, 84, 84), and these are {states.dtype} {tuple(states.shape)}."
            )
        values: Tensor = self.head(self.convolutions(states, self.background)).float()
        if self.duelling:
            advantages = values[:, 1:]
            return values[:, :1] + advantages - advantages.mean(dim=1, keepdim=True)
        return values
