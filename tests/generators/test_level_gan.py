import numpy as np
import torch

from deceiver.generators.level_gan import GanSettings, convolve, decode, tile_logits
from deceiver.generators.level_gan_training import GanTraining


def test_convolve_is_torch_s_convolution():
    rng = np.random.default_rng(0)
    x, weight, bias = (rng.normal(size=shape) for shape in [(2, 7, 4), (3, 4, 5), 5])
    expected = torch.conv1d(torch.tensor(x).mT, torch.tensor(weight).permute(2, 1, 0), torch.tensor(bias)).mT
    np.testing.assert_allclose(convolve({"a.weight": weight, "a.bias": bias}, "a", x), expected)


def test_it_learns_both_kinds_of_level_and_numpy_decodes_what_torch_trained():
    floor, roof = (np.repeat([[top], [bottom]], 30, axis=1) for top, bottom in [(0, 5), (9, 0)])
    training = GanTraining([floor, roof], GanSettings(steps=300, batch_size=8), seed=0)
    assert set(list(training.run())[-1]) == {
        f"losses/{n}" for n in ("reconstruction", "pairs", "critic", "generator")
    }
    weights, latents = (
        training.generator(),
        np.random.default_rng(0).normal(size=(100, 32)).astype(np.float32),
    )
    windows = training.alphabet[decode(weights, latents, 2)]
    floors, roofs = ((windows == level[:, :28]).all(axis=(1, 2)).sum() for level in (floor, roof))
    assert min(floors, roofs) > 10
    assert floors + roofs > 50
    in_torch = tile_logits({name: torch.tensor(w) for name, w in weights.items()}, torch.tensor(latents), 2)
    np.testing.assert_allclose(tile_logits(weights, latents, 2), in_torch, atol=1e-4)
