"""The inverse-dynamics model: which action led from a clip's fourth frame to its fifth?"""

import copy
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from deceiver.generators.settings import PredictorSettings
from deceiver.generators.threads import backward_in_parts

Clips = NDArray[Any]
Draw = Callable[[int, np.random.Generator], tuple[Clips, NDArray[np.int64]]]

_SEEN = slice(2, 7)  # frames of a clip
_SCROLL, _HEADS = 4, 2
_LEAST_CLIPS_IN_A_PART = 16  # batch normalisation needs some


def _separable(inputs: int, outputs: int) -> list[nn.Module]:
    return [
        nn.Conv2d(inputs, inputs, 3, padding=1, groups=inputs, bias=False),
        nn.Conv2d(inputs, outputs, 1),
        nn.BatchNorm2d(outputs),
    ]


class _ResidualBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            *_separable(inputs, outputs), nn.ReLU(), *_separable(outputs, outputs), nn.MaxPool2d(3, 2, 1)
        )
        self.shortcut = nn.Conv2d(inputs, outputs, 1, 2)

    def forward(self, x: Tensor) -> Tensor:
        return functional.relu(self.body(x) + self.shortcut(x))


class PaperPredictor(nn.Module):
    """Table A1."""

    def __init__(self, frames: int, actions: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.Conv2d(frames, 128, 3, 2, 1),
            nn.BatchNorm2d(128),
            nn.ReLU(),
            _ResidualBlock(128, 256),
            _ResidualBlock(256, 512),
            _ResidualBlock(512, 728),
            *_separable(728, 1024),
            nn.ReLU(),
        )
        self.head = nn.Sequential(nn.Dropout(0.5), nn.Linear(1024, actions))

    def forward(self, clips: Tensor) -> Tensor:
        x = (clips / 127.5 - 1).contiguous(memory_format=torch.channels_last)
        logits: Tensor = self.head(self.body(x).mean(dim=(2, 3)))
        return logits


def scrolling(clips: Tensor) -> Tensor:
    """(clip, feature): how badly each frame matches the one before it, moved by up to four pixels.

    Frames are first averaged along each axis. Where the whole picture slides, the lowest cost shows by
    how much, and the costs beside it give the fraction of a pixel.
    """
    costs = []
    for profile in (clips.mean(dim=2), clips.mean(dim=3)):
        moved = profile[:, :-1].unfold(2, profile.shape[2] - 2 * _SCROLL, 1)
        cost = ((moved - profile[:, 1:, None, _SCROLL:-_SCROLL]).abs().mean(dim=3) + 0.1).log()
        costs.append((cost - cost.mean(dim=2, keepdim=True)).flatten(1))
    return torch.cat(costs, dim=1)


class CompactPredictor(nn.Module):
    """It sees the frame that the action led to, and what changed from just before it to two frames after.

    Attention picks out the few places that the action moves, even while all the others scroll.
    """

    def __init__(self, frames: int, actions: int) -> None:
        super().__init__()
        seen = len(range(frames)[_SEEN])
        layers: list[nn.Module] = []
        for inputs, outputs, kernel, stride in ((seen, 32, 4, 4), (32, 32, 3, 2), (32, 64, 3, 1)):
            convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel % 2, bias=False)
            layers += [convolution, nn.BatchNorm2d(outputs), nn.ReLU()]
        self.body = nn.Sequential(*layers)
        self.attention = nn.Linear(64, _HEADS)
        self.places = nn.Parameter(torch.zeros(11 * 11, _HEADS))
        pooled = 64 * (_HEADS + 1) + 2 * (2 * _SCROLL + 1) * (seen - 1)
        self.head = nn.Sequential(
            nn.BatchNorm1d(pooled), nn.Linear(pooled, 128), nn.ReLU(), nn.Linear(128, actions)
        )

    def forward(self, clips: Tensor) -> Tensor:
        frames = clips[:, _SEEN].float()
        x = torch.cat([frames.diff(dim=1) / 32, frames[:, 2:3] / 64 - 1.5], dim=1)
        cells = self.body(x.contiguous(memory_format=torch.channels_last)).flatten(2)
        weights = (self.attention(cells.mT) + 10 * self.places).softmax(dim=1)
        logits: Tensor = self.head(
            torch.cat([(cells @ weights).flatten(1), cells.mean(dim=2), scrolling(frames)], 1)
        )
        return logits


class DensePredictor(nn.Module):
    """For vectors: the frame that the action led to, and the changes around it."""

    def __init__(self, frames: int, numbers: int, actions: int) -> None:
        super().__init__()
        inputs = len(range(frames)[_SEEN]) * numbers
        hidden = nn.Linear(inputs, 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU()
        self.layers = nn.Sequential(nn.BatchNorm1d(inputs), *hidden, nn.Linear(128, actions))

    def forward(self, clips: Tensor) -> Tensor:
        frames = clips[:, _SEEN]
        logits: Tensor = self.layers(torch.cat([frames.diff(dim=1), frames[:, 2:3]], dim=1).flatten(1))
        return logits


class Predictor(nn.Module):
    """`read` makes clips of frames of `shape` out of those that it is given."""

    alike: Tensor

    def __init__(
        self,
        settings: PredictorSettings,
        frames: int,
        actions: int,
        shape: tuple[int, ...] = (84, 84),
        read: Callable[[Clips], Clips] = np.asarray,
    ) -> None:
        super().__init__()
        self.settings, self.actions, self.read = settings, actions, read
        pictures = CompactPredictor if settings.network == "compact" else PaperPredictor
        self.network = (
            DensePredictor(frames, shape[0], actions) if len(shape) == 1 else pictures(frames, actions)
        )
        self.register_buffer("alike", torch.eye(actions))

    def pool(self, alike: NDArray[np.float32]) -> None:
        """`alike` is how often each two actions have the same effect. A little less, so that ties break."""
        self.alike.copy_(torch.from_numpy(alike * 0.999).fill_diagonal_(1))

    def forward(self, clips: Clips) -> Tensor:
        logits: Tensor = self.network(torch.tensor(self.read(clips), device=self.alike.device))
        return logits.float()

    @torch.no_grad()
    def probabilities(self, clips: Clips) -> NDArray[np.float32]:
        """(clip, action): that the action, or one with the same effect, was taken."""
        self.eval()
        parts = [self(clips[start : start + 64]).softmax(dim=1) for start in range(0, len(clips), 64)]
        return (torch.cat(parts) @ self.alike).clamp_(max=1).cpu().numpy()


class PredictorTraining:
    def __init__(
        self, predictor: Predictor, draw: Draw, *, seed: int, bfloat16: bool, threads: int = 1
    ) -> None:
        self.predictor, self.draw, self.bfloat16 = predictor, draw, bfloat16
        self.settings = predictor.settings
        self.done, self.total = 0, self.settings.updates
        self.rng = np.random.default_rng(seed)
        self.optimizer = torch.optim.Adam(predictor.parameters(), self.settings.learning_rate, foreach=True)
        # Each thread takes a part of the batch, through a twin with the same weights and its own statistics.
        parts = min(threads, self.settings.batch_size // _LEAST_CLIPS_IN_A_PART)
        others = range(parts - 1 if self.settings.network == "compact" and predictor.alike.is_cpu else 0)
        shared = {id(weights): weights for weights in predictor.parameters()}
        self._twins = [predictor, *(copy.deepcopy(predictor, dict(shared)) for _ in others)]

    def _backward(self, clips: Clips, labels: NDArray[np.int64]) -> dict[str, float]:
        device, right = self.predictor.alike.device, np.zeros(len(clips))

        def loss_of(part: tuple[Predictor, NDArray[np.int64]]) -> Tensor:
            predictor, rows = part
            with torch.autocast(device.type, torch.bfloat16, enabled=self.bfloat16):
                logits, actions = predictor(clips[rows]), torch.from_numpy(labels[rows]).to(device)
            right[rows] = (logits.argmax(dim=1) == actions).numpy(force=True)
            return functional.cross_entropy(logits, actions) * (len(rows) / len(clips))

        parts = zip(self._twins, np.array_split(np.arange(len(clips)), len(self._twins)), strict=True)
        # Dropout takes no generator of its own.
        with torch.random.fork_rng(devices=[device] if device.type == "cuda" else []):
            own = torch.cuda.manual_seed if device.type == "cuda" else torch.default_generator.manual_seed
            own(int(self.rng.integers(2**62)))
            loss = backward_in_parts(loss_of, parts, tuple(self.predictor.parameters()), len(self._twins))
        return {"loss": loss, "accuracy": float(right.mean())}

    def run(self) -> Iterator[dict[str, float]]:
        for predictor in self._twins:
            predictor.train()
        while self.done < self.total:
            metrics = self._backward(*self.draw(self.settings.batch_size, self.rng))
            if self.settings.network == "compact":
                cooling = min(1.0, 2 * (1 - self.done / self.total))
                self.optimizer.param_groups[0]["lr"] = self.settings.learning_rate * cooling
            self.optimizer.step()
            self.done += 1
            yield metrics

    def state(self) -> dict[str, Any]:
        return {
            "done": self.done,
            "predictor": self.predictor.state_dict(),
            "optimizer": self.optimizer.state_dict(),
            "rng": self.rng.bit_generator.state,
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.done, self.rng.bit_generator.state = state["done"], state["rng"]
        self.predictor.load_state_dict(state["predictor"])
        self.optimizer.load_state_dict(state["optimizer"])
