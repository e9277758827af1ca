import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn

from deceiver.agents.convolutions import Convolution, Convolutions
from deceiver.agents.distinct import distinct_blocks, distinct_windows
from deceiver.core.compute import seeded


def close(ours, theirs, share=1e-4):
    return (ours - theirs).norm().item() == pytest.approx(0, abs=share * theirs.norm().item() + 1e-6)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 1000),
    samples=st.sampled_from([1, 5]),
    changed=st.sampled_from([0, 0.002, 0.05, 1]),
    scenery=st.sampled_from([1, 256]),
    subtracted=st.booleans(),
    first=st.sampled_from([4, 8, 12]),
    later=st.lists(
        st.sampled_from([(4, 2, 0), (4, 2, 2), (2, 2, 0), (3, 1, 0), (3, 1, 1)]), min_size=2, max_size=2
    ),
)
def test_values_and_gradients_are_torch_s(seed, samples, changed, scenery, subtracted, first, later):
    generator = torch.Generator().manual_seed(seed)
    behind = torch.randint(scenery, (52, 52), generator=generator, dtype=torch.uint8)
    other = torch.randint(256, (samples, 4, 52, 52), generator=generator, dtype=torch.uint8)
    frames = torch.where(torch.rand(other.shape, generator=generator) < changed, other, behind)
    background, mixture = behind * subtracted, torch.randn(4, 4, generator=generator) / 100
    plain = seeded(
        seed, lambda: [nn.Conv2d(4, 5, first, 4), nn.Conv2d(5, 7, *later[0]), nn.Conv2d(7, 3, *later[1])]
    )
    x, layers = torch.einsum("cf,nfyx->ncyx", mixture, frames.float() - background), []
    for layer in plain:
        x = layer(x).relu()
        layers.append(Convolution(layer, x.shape[3]))
    expected = x.permute(0, 2, 3, 1).flatten(1)
    pull = torch.randn(expected.shape, generator=generator)
    wanted = torch.autograd.grad(expected, [w for layer in plain for w in layer.parameters()], pull)

    network = Convolutions(mixture, layers)
    for features in (network(frames, background), network.whole(frames, background)):
        found = list(torch.autograd.grad(features, list(network.parameters()), pull))
        found[::2] = [layer.kernel(matrix) for layer, matrix in zip(layers, found[::2], strict=True)]
        assert close(features, expected) and all(map(close, found, wanted))


@pytest.mark.parametrize("samples", [1, 7])
def test_in_bfloat16_they_are_float32_s_within_its_rounding(samples):
    generator = torch.Generator().manual_seed(0)
    frames = torch.randint(256, (samples, 4, 52, 52), generator=generator, dtype=torch.uint8)
    frames[:, :, 20:] = 30
    plain = seeded(0, lambda: [nn.Conv2d(4, 6, 8, 4), nn.Conv2d(6, 7, 4, 2, 2), nn.Conv2d(7, 3, 3)])
    for layer in plain:
        layer.bias.data += 3  # rounding then switches no ReLU, which would change a gradient by much more
    network = Convolutions(torch.eye(4) / 255, map(Convolution, plain, (12, 7, 5)))
    with torch.autocast("cpu", torch.bfloat16):
        features = network(frames, frames[0, 0] * 0)
    expected = network.whole(frames, frames[0, 0] * 0)
    pull = torch.rand(expected.shape, generator=generator)
    found, wanted = (torch.autograd.grad(x, list(network.parameters()), pull) for x in (features, expected))
    assert features.dtype == torch.bfloat16 and close(features, expected, 0.01)
    assert all(close(ours, theirs, 0.02) for ours, theirs in zip(found, wanted, strict=True))


def test_a_sprite_is_computed_once_wherever_it_stands():
    frames = np.full((3, 4, 84, 84), 9, np.uint8)
    for sample, place in enumerate((8, 20, 40)):
        frames[sample, :, place : place + 4, place : place + 4] = 200
    ids, rows = distinct_blocks(frames.view(np.int32), np.zeros((84, 21), np.int32), np.eye(4, dtype="f"))
    assert rows.tolist() == [[9] * 64, [200] * 64]
    assert np.argwhere(ids).tolist() == [[0, 2, 2], [1, 5, 5], [2, 10, 10]]
    _, members = distinct_windows(ids, 2, 1, 0, 20)
    assert sorted(members.tolist()) == sorted([[0] * 4, *np.eye(4).tolist()])
