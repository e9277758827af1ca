import numpy as np
import pytest
import torch
from torch.nn import functional

from deceiver.agents.augmentations import AUGMENTATIONS
from deceiver.agents.holds import Holds
from deceiver.agents.replay import Batch
from deceiver.agents.sprites.augmentations import augment_sprites
from deceiver.agents.sprites.features import features_of
from deceiver.agents.sprites.joystick import duelling, switches
from deceiver.agents.sprites.layout import AGE, LEFT, RIGHT, SPRITE_SHAPE, X, Y, sprite_parts
from deceiver.agents.sprites.network import SpriteQNetwork

NAMES = ["NOOP", "FIRE", "RIGHT", "LEFT", "RIGHTFIRE", "LEFTFIRE"]


def random_states(count, seed=0):
    rng = np.random.default_rng(seed)
    states = rng.integers(0, 128, (count, 4, *SPRITE_SHAPE)).astype(np.int16)
    sprites = sprite_parts(states).sprites
    sprites[..., [X, Y]] *= 5
    sprites[:, :, 1:] *= rng.random((count, 1, 19, 1)) < np.linspace(0, 1, count)[:, None, None, None]
    return states


def in_torch(network, states):
    """The same function from torch's own layers, one state at a time."""
    spans = zip(network._spans, network._shapes, strict=True)
    w = network._shapes._make(network.weights[start:stop].view(shape) for (start, stop), shape in spans)
    seen = features_of(states, switches(NAMES), network.background.numpy())
    sprites, colours, starts, player, maps = map(torch.from_numpy, seen)
    pooled = []
    for state, own in enumerate(map(slice, starts, starts[1:])):
        hidden = (sprites[own] @ w.sprite + w.colour[colours[own]] + player[state] @ w.player).relu()
        pooled.append(functional.pad(hidden @ w.pool + w.pool_bias, (0, 0, 0, 1)).amax(dim=0))
    joined = torch.cat([torch.stack(pooled), (maps @ w.maps + w.maps_bias).relu(), player], dim=1)
    mixed = functional.layer_norm(joined @ w.mix, w.gains.shape, w.gains, w.mix_bias).relu()
    return ((mixed @ w.deep + w.deep_bias).relu() @ w.head + w.head_bias) @ torch.from_numpy(duelling(NAMES))


def test_values_and_gradients_are_those_of_torchs_layers():
    torch.manual_seed(0)
    network, states, slopes = SpriteQNetwork(NAMES), random_states(9), torch.randn(9, 6)
    network.weights.data += torch.randn_like(network.weights) / 20
    network.centre(states[:, 0])
    ours, theirs = network(torch.from_numpy(states)), in_torch(network, states)
    torch.testing.assert_close(ours, theirs, atol=1e-5, rtol=1e-4)
    gradients = [torch.autograd.grad(values, network.weights, slopes)[0] for values in (ours, theirs)]
    assert all(part.any() for part in network.parts(gradients[1].numpy()))
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3)


def test_values_owe_nothing_to_the_order_of_slots_or_to_a_slots_earlier_owner():
    network, states = SpriteQNetwork(NAMES), random_states(4)[-1:]
    states[:, 3, 5, AGE] = 1
    other = states.copy()
    other[:, :3, 5] = 77
    other[:, :, 1:20] = other[:, :, 19:0:-1]
    assert np.allclose(network.values(other)[0], network.values(states)[0], atol=1e-6)
    other[:, 3, 15, AGE] = 2
    assert not np.allclose(network.values(other)[0], network.values(states)[0], atol=1e-6)


def test_any_numbers_give_finite_values_and_pictures_are_refused_with_the_way_out():
    network = SpriteQNetwork(NAMES)
    wild = np.random.default_rng(0).integers(-(2**15), 2**15, (50, 4, *SPRITE_SHAPE), np.int16)
    assert np.isfinite(network.values(wild)[0]).all()
    with pytest.raises(ValueError, match="--set view=pixels"):
        network(torch.zeros(1, 4, 84, 84, dtype=torch.uint8))


def test_actions_share_advantages_only_where_their_names_tell_them_apart():
    assert switches(NAMES)[[0, 4]].tolist() == [[0, 0, 0], [0, 1, 1]]
    assert np.array_equal(switches(["0", "1", "LEFT"]), np.eye(3))
    for names in (NAMES, ["0", "1", "LEFT"], ["0"]):
        assert np.linalg.matrix_rank(duelling(names)) == len(names)


def augmented(name, count=300):
    """One sprite, 20 pixels right of the player and 30 above, that is in the far map too."""
    states = np.zeros((count, 4, *SPRITE_SHAPE), np.int16)
    sprites, _, near, far = sprite_parts(states)
    sprites[:, :, :2, : RIGHT + 1] = [9, 1, 320, 440, 4, 4], [9, 2, 400, 320, 4, 12]
    far[..., 0, 5, 12], near[..., 0, 2, 8] = 127, 127
    batch = Batch(states, *[np.zeros(count)] * 3, states.copy())
    augment_sprites(name, batch, np.random.default_rng(0), 210)
    assert np.array_equal(batch.states, batch.next_states) and (states == states[:, :1]).all()
    return sprite_parts(states[:, 0])


@pytest.mark.parametrize("name", sorted(AUGMENTATIONS.keys() - {"cutout"}))
def test_an_augmentation_takes_the_far_map_along_with_the_sprites(name):
    sprites, _, _, far = augmented(name)
    samples, rows, columns = far[:, 0].nonzero()
    assert (
        len(np.unique(sprites[:, 1, [X, Y]], axis=0)) > 2 and not sprites[:, 2:].any() and len(samples) > 280
    )
    assert np.abs(sprites[samples, 1, X] / 32 - columns - 0.5).max() < 1
    assert np.abs(sprites[samples, 1, Y] / 60 - rows - 0.5).max() < 1


def test_each_augmentation_does_to_sprites_what_it_does_to_pictures():
    def apart(sprites):
        return np.unique(sprites[:, 1, [X, Y]] - sprites[:, 0, [X, Y]], axis=0).tolist()

    for name, reach in (("shift", 4), ("translation", 8)):
        sprites = augmented(name).sprites
        assert apart(sprites) == [[80, -120]] and np.abs(sprites[:, 0, X] - 320).max() == round(
            reach / 84 * 636
        )
    sprites, _, near, _ = augmented("flip")
    assert apart(sprites) == [[-80, -120], [-80, 120], [80, 120]]
    mirrored = sprites[:, 1, X] < sprites[:, 0, X]
    assert np.array_equal(sprites[:, 1, LEFT] == 12, mirrored)
    assert np.array_equal(near[:, 0, :, 2].any(axis=1), mirrored)
    across, down = (np.array(apart(augmented("rotation").sprites)) / (636, 836)).T
    assert np.ptp(np.degrees(np.arctan2(down, across))) == pytest.approx(14, abs=1)
    # A hole's sides average 15 of 84 pixels, and it starts anywhere that it fits.
    assert (augmented("cutout", 2000).sprites[:, 1, AGE] == 0).mean() == pytest.approx(
        (15 / 69) ** 2, abs=0.015
    )


def test_random_actions_are_held_as_long_as_the_zeta_law_says():
    holds, rng = Holds(10**6, 40), np.random.default_rng(0)
    actions = np.array([holds.over(np.full(4, -1), 0.5, rng) for _ in range(3000)])
    lengths = np.unique(actions[actions >= 0], return_counts=True)[1]
    assert (lengths == 1).mean() == pytest.approx(6 / np.pi**2, abs=0.03) and lengths.max() == 40
