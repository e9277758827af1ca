"""The Q-network for sprites. It is so small that torch's layers would cost more than their sums."""

import math
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from deceiver.agents.replay import STACK
from deceiver.agents.sprites import features, joystick, layers
from deceiver.agents.sprites.features import Floats, features_of
from deceiver.agents.sprites.layout import COLOURS, SPRITE_SHAPE, Numbers

Part = TypeVar("Part")
_WIDTHS = 64, 64, 48, 256, 128


class Weights(NamedTuple, Generic[Part]):
    """Matrices are (input, output)."""

    sprite: Part  # the first layer of each sprite, which also gets the next two
    colour: Part
    player: Part
    pool: Part  # the second, of which each unit's greatest is taken
    pool_bias: Part
    maps: Part
    maps_bias: Part
    mix: Part  # of the pool, the player and the maps
    gains: Part
    mix_bias: Part
    deep: Part
    deep_bias: Part
    head: Part  # a value, and then advantages
    head_bias: Part


class _Pass(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, weights: Tensor, network: "SpriteQNetwork", states: Numbers) -> Tensor:
        values, ctx.back = network.values(states)
        return torch.from_numpy(values)

    @staticmethod
    def backward(ctx: Any, *slopes: Tensor) -> tuple[Tensor, None, None]:
        return torch.from_numpy(ctx.back(slopes[0].numpy())), None, None


class SpriteQNetwork(nn.Module):
    """Two layers see each sprite beside the player. The most of each unit joins the player and the maps.

    All its weights are one parameter, and it computes on the CPU. `background` is the maps' mean.
    """

    background: Tensor

    def __init__(self, actions: Sequence[str]) -> None:
        super().__init__()
        self._switches, self._duel = joystick.switches(actions), joystick.duelling(actions)
        own = features.PLAYER_FEATURES + features.LAST_ACTIONS * self._switches.shape[1]
        each, pool, maps, mix, deep = _WIDTHS
        self._shapes = Weights[tuple[int, ...]](
            *[(features.SPRITE_FEATURES, each), (COLOURS, each), (own, each), (each, pool), (pool,)],
            *[(features.MAP_FEATURES, maps), (maps,), (pool + maps + own, mix), (mix,), (mix,)],
            *[(mix, deep), (deep,), (deep, len(self._duel)), (len(self._duel),)],
        )
        self._spans = list(pairwise(accumulate(map(math.prod, self._shapes), initial=0)))
        self.weights = nn.Parameter(2 * torch.rand(self._spans[-1][1]) - 1)
        self.register_buffer("background", torch.zeros(features.MAP_FEATURES))
        first = self.parts(self.weights.detach().numpy())
        for part in first:
            part *= len(part) ** -0.5 if part.ndim == 2 else 0
        first.colour[:] *= 4
        first.pool[:] *= 2
        first.head[:] /= 10
        first.gains[:] = 1

    def centre(self, frames: Numbers) -> None:
        """Take the mean of the maps of `frames` for usual."""
        states, nothing = frames[:, None].repeat(STACK, axis=1), np.zeros(features.MAP_FEATURES, np.float32)
        self.background[:] = torch.from_numpy(features_of(states, self._switches, nothing).maps.mean(axis=0))

    def parts(self, flat: Floats) -> Weights[Floats]:
        spans = zip(self._spans, self._shapes, strict=True)
        return Weights._make([flat[start:stop].reshape(shape) for (start, stop), shape in spans])

    def forward(self, states: Tensor) -> Tensor:
        if states.dtype != torch.int16 or states.shape[1:] != (STACK, *SPRITE_SHAPE):
            raise ValueError(
                f"States of sprites must be int16 (n, 4, {SPRITE_SHAPE[0]}, {SPRITE_SHAPE[1]}), and these "
                f"are {states.dtype} {tuple(states.shape)}. For pictures, train with --set view=pixels."
            )
        if not (torch.is_grad_enabled() and self.weights.requires_grad):
            return torch.from_numpy(self.values(states.numpy())[0])
        return _Pass.apply(self.weights, self, states.numpy())  # type: ignore[no-untyped-call,no-any-return]

    def values(self, states: Numbers) -> tuple[Floats, Callable[[Floats], Floats]]:
        """And the function from their slopes to the weights' own."""
        w = self.parts(flat := self.weights.detach().numpy())
        sprites, colours, starts, player, maps = features_of(states, self._switches, self.background.numpy())
        layers.activate(hidden := sprites @ w.sprite, w.colour, player @ w.player, colours, starts)
        pooled, winners = layers.greatest(hidden @ w.pool, w.pool_bias, starts)
        mapped = layers.rectify(maps @ w.maps, w.maps_bias)
        joined = np.concatenate([pooled, mapped, player], axis=1)
        mixed, scales = layers.normalise(scores := joined @ w.mix, w.gains, w.mix_bias)
        deep = layers.rectify(mixed @ w.deep, w.deep_bias)

        def back(slopes: Floats) -> Floats:
            of, pool, both = self.parts(whole := np.zeros_like(flat)), len(w.pool_bias), -player.shape[1]
            slopes = slopes @ self._duel.T
            of.head[:], of.head_bias[:] = deep.T @ slopes, slopes.sum(axis=0)
            slopes = layers.rectify_back(slopes @ w.head.T, deep, of.deep_bias)
            np.matmul(mixed.T, slopes, out=of.deep)
            slopes = slopes @ w.deep.T
            layers.normalise_back(slopes, mixed, scores, scales, w.gains, of.gains, of.mix_bias)
            np.matmul(joined.T, slopes, out=of.mix)
            of_mapped = layers.rectify_back(slopes @ w.mix[pool:both].T, mapped, of.maps_bias)
            np.matmul(maps.T, of_mapped, out=of.maps)
            slopes = layers.rectify_back(slopes @ w.mix[:pool].T, pooled, of.pool_bias)
            slopes = layers.greatest_back(slopes, winners, len(sprites))[:-1]
            np.matmul(hidden.T, slopes, out=of.pool)
            slopes = slopes @ w.pool.T
            np.matmul(
                player.T, layers.activate_back(slopes, hidden, of.colour, colours, starts), out=of.player
            )
            np.matmul(sprites.T, slopes, out=of.sprite)
            return whole

        return (deep @ w.head + w.head_bias) @ self._duel, back
