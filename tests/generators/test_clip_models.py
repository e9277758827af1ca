from collections import deque

import numpy as np
import pytest
import torch

from deceiver.core.compute import seeded
from deceiver.generators.diffusion import Diffusion
from deceiver.generators.diffusion_training import DiffusionTraining
from deceiver.generators.muon import orthogonalised
from deceiver.generators.predictor import PaperPredictor, Predictor, PredictorTraining
from deceiver.generators.settings import DiffusionSettings, PredictorSettings

BACKGROUND = np.full((84, 84), 80, np.uint8)


def square_clips(count):
    clips = np.tile(BACKGROUND, (count, 5, 1, 1))
    clips[:, :, 20:36, 40:56] = 220
    return clips


def diffusion(**settings):
    return seeded(0, lambda: Diffusion(DiffusionSettings(width=8, **settings), 5, BACKGROUND))


@pytest.mark.parametrize("network", ["compact", "paper"])
def test_encoding_loses_nothing(network):
    clips = np.random.default_rng(0).integers(256, size=(2, 5, 84, 84), dtype=np.uint8)
    model = diffusion(network=network)
    assert np.array_equal(model.decode(model.encode(clips)), clips)


def test_the_papers_model_sees_pixels_from_minus_one_to_one_and_halves_them_twice():
    model = diffusion(network="paper")
    x = model.encode(np.stack([np.full((5, 84, 84), value, np.uint8) for value in (0, 255)]))
    assert (x.min(), x.max()) == (-1, 1)
    shapes = []
    model.denoiser.unet.mid_block.register_forward_hook(
        lambda _, inputs, output: shapes.append(output.shape[2:])
    )
    model.denoiser(x, torch.tensor([0, 999]))
    assert shapes == [(21, 21)]


def test_a_trained_model_draws_what_it_was_shown():
    model = diffusion(batch_size=4, sampling_steps=4, learning_rate=0.02)
    training = DiffusionTraining(model, square_clips(4), 120, seed=0, bfloat16=False)
    deque(training.run())
    drawn = training.averaged.sample(2, torch.Generator().manual_seed(0))
    assert np.mean((drawn > 150) == (square_clips(2) > 150)) > 0.995  # a blank frame gets 0.964


class PerfectNoiseDenoiser(torch.nn.Module):
    """For data that is one grey, by equation 9 of the paper with β from 0.0001 to 0.02."""

    def __init__(self, grey):
        super().__init__()
        self.clean, self.levels = grey / 127.5 - 1, []
        self.signal = torch.cumprod(1 - torch.linspace(1e-4, 0.02, 1000), dim=0)

    def forward(self, noisy, levels):
        self.levels.append(int(levels[0]))
        signal = self.signal[levels][:, None, None, None]
        return (noisy - signal.sqrt() * self.clean) / (1 - signal).sqrt()


@pytest.mark.parametrize(
    ("sampler", "levels"), [("ancestral", list(range(999, -1, -1))), ("few-step", [999, 749, 499, 249])]
)
def test_with_a_perfect_denoiser_the_loss_is_nil_and_both_samplers_find_the_data(sampler, levels):
    model = diffusion(network="paper", sampler=sampler, sampling_steps=4)
    model.denoiser = PerfectNoiseDenoiser(200)
    assert (model.sample(1, torch.Generator().manual_seed(0)) == 200).all()
    assert model.denoiser.levels == levels
    assert model.loss(np.full((4, 5, 84, 84), 200, np.uint8), torch.Generator().manual_seed(0)) < 1e-6


@pytest.mark.parametrize("steps", [1, 61, 103])
def test_any_number_of_steps_visits_that_many_real_levels(steps):
    model = diffusion(network="paper", sampling_steps=steps)
    model.denoiser = PerfectNoiseDenoiser(200)
    assert (model.sample(1, torch.Generator().manual_seed(0)) == 200).all()
    assert len(set(model.denoiser.levels) & set(range(1000))) == len(model.denoiser.levels) == steps


def test_a_sample_that_is_not_a_number_is_never_taken_for_black():
    with pytest.raises(FloatingPointError):
        diffusion(network="paper").decode(torch.full((1, 5, 84, 84), torch.nan))


@pytest.mark.parametrize(
    ("network", "threads", "parts"), [("paper", 1, 3), ("compact", 1, 1), ("compact", 2, 2)]
)
def test_a_batch_summed_in_parts_has_the_gradient_of_its_mean_loss(network, threads, parts):
    model, clips, seen = diffusion(network=network), np.arange(11.0), []

    def loss(part, generator):
        seen.append(torch.get_num_threads())
        return sum(weights.sum() - weights.detach().sum() + 1 for weights in model.parameters()) * part.mean()

    model.loss = loss
    total = DiffusionTraining(model, clips, 1, seed=0, bfloat16=False, threads=threads)._backward(clips)
    assert seen == [1] * parts and total == pytest.approx(5 * len(list(model.parameters())))
    assert all(torch.allclose(weights.grad, torch.tensor(5.0)) for weights in model.parameters())


def test_training_on_two_threads_repeats_itself():
    def trained():
        training = DiffusionTraining(
            diffusion(batch_size=8, sampling_steps=1), square_clips(8), 4, seed=0, bfloat16=False, threads=2
        )
        deque(training.run())
        return training.averaged.parameters()

    assert all(map(torch.equal, trained(), trained()))


def test_a_predictor_on_two_threads_learns_and_resumes_exactly():
    clips = square_clips(32)
    labels = np.repeat([0, 1], 16)
    clips[16:, 4] = 255 - clips[16:, 4]

    def training():
        predictor = seeded(0, lambda: Predictor(PredictorSettings(updates=12, batch_size=32), 5, 2))

        def draw(count, rng):
            return clips[order := rng.permutation(count)], labels[order]

        return PredictorTraining(predictor, draw, seed=0, bfloat16=False, threads=2)

    unbroken, stopped, resumed = training(), training(), training()
    assert list(unbroken.run())[-1]["accuracy"] == 1
    next(stopped.run())
    resumed.restore(stopped.state())
    deque(resumed.run())
    assert all(map(torch.equal, *(each.predictor.state_dict().values() for each in (unbroken, resumed))))


def test_averaged_weights_trail_the_trained_ones():
    model = diffusion(batch_size=2, ema_decay=0.05)
    before = model.denoiser.detail_in.weight.detach().clone()
    training = DiffusionTraining(model, square_clips(2), 5, seed=0, bfloat16=False)
    next(training.run())
    after = model.denoiser.detail_in.weight
    assert not torch.equal(before, after)
    assert torch.allclose(
        training.averaged.denoiser.detail_in.weight, 0.05 * before + 0.95 * after, atol=1e-7
    )


def test_epochs_and_updates_both_limit_training():
    settings = DiffusionSettings(epochs=140, batch_size=16, updates=17_500)
    assert [settings.updates_on(clips) for clips in (85, 2000, 5000)] == [744, 17_500, 17_500]


@pytest.mark.parametrize("shape", [(8, 30), (30, 8)])
def test_orthogonalising_brings_singular_values_near_one(shape):
    values = torch.linalg.svdvals(
        orthogonalised(100 * torch.randn(shape, generator=torch.Generator().manual_seed(0)))
    )
    assert 0.6 < values.min() <= values.max() < 1.25


def test_the_papers_predictor_has_the_sizes_of_table_a1():
    network, x, sizes = PaperPredictor(5, 18), torch.zeros(2, 5, 84, 84), []
    for layer in network.body:
        x = layer(x)
        sizes.append(tuple(x.shape[1:3]))
    assert list(dict.fromkeys(sizes)) == [(128, 42), (256, 21), (512, 11), (728, 6), (1024, 6)]
    assert network(torch.zeros(2, 5, 84, 84, dtype=torch.uint8)).shape == (2, 18)


def moving_squares(count, rng):
    clips, actions = np.tile(BACKGROUND, (count, 5, 1, 1)), rng.integers(3, size=count)
    for clip, action, (row, column) in zip(clips, actions, rng.integers(10, 60, (count, 2)), strict=True):
        clip[:4, row : row + 8, column : column + 8] = 220
        clip[4, row + 3 * (action - 1) :][:8, column : column + 8] = 220
    return clips, actions


def test_the_predictor_learns_which_way_a_square_moved():
    predictor = seeded(0, lambda: Predictor(PredictorSettings(updates=100, batch_size=16), 5, 3))
    deque(PredictorTraining(predictor, moving_squares, seed=0, bfloat16=False).run())
    clips, actions = moving_squares(100, np.random.default_rng(1))
    assert np.mean(predictor.probabilities(clips).argmax(axis=1) == actions) > 0.9
