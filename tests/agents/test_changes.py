import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn

from deceiver.agents.changes import convolve_changes, convolve_whole
from deceiver.core.compute import seeded


def plain(x, layers, relative):
    """torch's own convolutions, on 24×24 frames that no layer leaves a remainder of."""
    x = x.float() - relative * x[:1].float()
    return layers[1](layers[0](x).relu()).permute(0, 2, 3, 1)


def through(convolve, x, layers, relative):
    x = convolve(x, layers[0], layers[0].weight, relative=relative)
    return convolve(x, layers[1], layers[1].weight)


def values_and_gradients(out, layers):
    weights = torch.randn(out[1:].shape, generator=torch.Generator().manual_seed(0))
    return out, *torch.autograd.grad((out[1:] * weights).sum(), list(layers.parameters()))


@settings(max_examples=30, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 1000),
    changed=st.sampled_from([0, 0.002, 0.05, 1]),
    relative=st.booleans(),
    first=st.sampled_from([(4, 4, 0), (12, 4, 0), (12, 4, 4)]),
    second=st.sampled_from([(4, 2, 0), (4, 2, 2), (3, 1, 1)]),
    side=st.sampled_from([24, 28]),
)
def test_values_and_gradients_are_those_of_a_whole_convolution(seed, changed, relative, first, second, side):
    generator = torch.Generator().manual_seed(seed)
    background, other = torch.randint(256, (2, 5, 3, side, side), generator=generator, dtype=torch.uint8)
    x = torch.where(torch.rand(other.shape, generator=generator) < changed, other, background[:1])
    layers = seeded(seed, lambda: nn.ModuleList([nn.Conv2d(3, 5, *first), nn.Conv2d(5, 7, *second)]))
    whole = through(convolve_whole, x, layers, relative)
    if side == 24:
        assert torch.allclose(whole, plain(x, layers, relative), atol=1e-3)
    sparse = values_and_gradients(through(convolve_changes, x, layers, relative), layers)
    for ours, theirs in zip(sparse, values_and_gradients(whole, layers), strict=True):
        assert (ours - theirs).norm().item() == pytest.approx(0, abs=1e-4 * theirs.norm().item() + 1e-6)
