"""The level GAN's generator: a latent vector becomes a window of tiles.

It convolves along the columns, with a whole column as its channels, since height matters in a level and
position does not. It uses only operators that numpy and torch share, so the code that is trained in torch
also generates levels without importing it.
"""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

LATENT_SIZE = 32
WINDOW_COLUMNS = 28
CHANNELS = 96

Array = Any
"""A numpy array or a torch tensor."""


class GanSettings(Struct, frozen=True, forbid_unknown_fields=True):
    steps: Annotated[int, Meta(ge=1, le=10_000_000, description="Updates of the generator.")] = 6000
    batch_size: Annotated[int, Meta(ge=1, le=4096, description="Windows in an update.")] = 32
    learning_rate: Annotated[
        float, Meta(gt=0, le=1, description="The generator's; the critic's is half.")
    ] = 2e-3
    warmup_share: Annotated[float, Meta(ge=0, le=1, description="Of the steps, reconstruction alone.")] = 0.35
    adversarial_weight: Annotated[float, Meta(ge=0, le=1000, description="Of the critic's verdict.")] = 1.0
    reconstruction_weight: Annotated[float, Meta(ge=0, le=1000, description="Of the VAE loss.")] = 0.015
    pair_weight: Annotated[float, Meta(ge=0, le=1000, description="Of the match in pairs of tiles.")] = 0.08


def generator_shapes(rows: int, symbols: int) -> dict[str, tuple[int, int, int]]:
    """Each layer's weight, as (kernel, inputs, outputs). Its bias has one item for each output."""
    return {
        "seed": (1, LATENT_SIZE, 10 * CHANNELS),
        "coarse": (3, CHANNELS, 2 * CHANNELS),
        "middle": (2, CHANNELS, 2 * CHANNELS),
        "fine": (3, CHANNELS, CHANNELS),
        "tiles": (1, CHANNELS, rows * symbols),
    }


def convolve(weights: Mapping[str, Array], layer: str, x: Array) -> Array:
    """`x` is (batch, column, channel). There is no padding, so a kernel of k takes k - 1 columns off."""
    kernel, y = weights[f"{layer}.weight"], weights[f"{layer}.bias"]
    columns = x.shape[1] - len(kernel) + 1
    for offset, tap in enumerate(kernel):
        y = y + x[:, offset : offset + columns].reshape(-1, x.shape[2]) @ tap
    return y.reshape(len(x), columns, -1)


def tile_logits(weights: Mapping[str, Array], latents: Array, rows: int) -> Array:
    """(batch, latent) to (batch, column, row, symbol). The columns go 10, 16, 30, 28."""
    x = latents[:, None]
    for layer in ("seed", "coarse", "middle", "fine"):
        x = convolve(weights, layer, x).reshape(len(latents), -1, CHANNELS).clip(min=0)
        x = x * ((x * x).mean(-1)[..., None] + 1e-6) ** -0.5
    return convolve(weights, "tiles", x).reshape(len(latents), WINDOW_COLUMNS, rows, -1)


def decode(weights: Mapping[str, NDArray[np.float32]], latents: NDArray[Any], rows: int) -> NDArray[np.intp]:
    """The likeliest symbol of each cell, as (batch, row, column)."""
    symbols: NDArray[np.intp] = tile_logits(weights, latents.astype(np.float32), rows).argmax(-1)
    return symbols.transpose(0, 2, 1)
