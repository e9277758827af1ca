import numpy as np
import pytest
import torch

from deceiver.core.compute import flushing_denormals
from deceiver.generators.damage import OutOfRange, StrangeShapes
from deceiver.generators.diffusion import Diffusion
from deceiver.generators.lanes import find_lanes, snap
from deceiver.generators.settings import DiffusionSettings

FIELD = np.full((84, 84), 90, np.uint8)


def court(count, seed):
    """Clips of a paddle of 8 × 2 in columns 70 and 71, and a dark box of 10 × 10 anywhere to its left."""
    rng, clips = np.random.default_rng(seed), np.tile(FIELD, (count, 2, 1, 1))
    for frame in clips.reshape(-1, 84, 84):
        top, y, x = rng.integers((10, 5, 5), (60, 70, 50))
        frame[top : top + 8, 70:72], frame[y : y + 10, x : x + 10] = 150, 10
    return clips


REAL = court(200, 0)


@pytest.fixture(scope="module")
def is_damaged():
    with flushing_denormals():  # as in a run
        return StrangeShapes(REAL, FIELD)


def test_unseen_clips_pass_even_with_faint_noise(is_damaged):
    clips = court(100, 1)
    noisy = clips + np.random.default_rng(0).integers(-6, 7, clips.shape)
    assert is_damaged(clips).mean() <= 0.03
    assert is_damaged(noisy.astype(np.uint8)).mean() <= 0.05


@pytest.mark.parametrize(
    ("area", "grey"),
    [
        pytest.param(np.s_[30:38, 70:72], 90, id="no paddle"),
        pytest.param(np.s_[33:38, 70:72], 90, id="short paddle"),
        pytest.param(np.s_[33:35, 70:72], 90, id="split paddle"),
        pytest.param(np.s_[30:38, 70:72], 115, id="faint paddle"),
        pytest.param(np.s_[50:58, 70:72], 150, id="two paddles"),
        pytest.param(np.s_[20:30, 20:30], 90, id="no box"),
        pytest.param(np.s_[24:30, 20:30], 90, id="part of a box"),
        pytest.param(np.s_[60:63, 40:43], 10, id="stray piece"),
    ],
)
def test_a_flaw_in_one_frame_damages_its_clip_alone(is_damaged, area, grey):
    clips = np.tile(FIELD, (70, 2, 1, 1))
    clips[..., 30:38, 70:72], clips[..., 20:30, 20:30] = 150, 10
    clips[66, 1][area] = grey
    assert np.flatnonzero(is_damaged(clips)).tolist() == [66]


def test_a_game_that_shows_nothing_can_be_judged():
    clips = np.tile(FIELD, (8, 2, 1, 1))
    assert StrangeShapes(clips, FIELD)(np.stack([clips[0], REAL[0]])).tolist() == [False, True]


def test_a_vector_is_damaged_far_outside_the_real_range():
    real, mean_and_spread = np.float32([[[0, 5], [2, 5]]]), np.float32([[1, 5], [1, 0.2]])
    samples = np.float32([[[2.9, 5.1]], [[3.1, 5]], [[-1.1, 5]], [[1, 7]]])
    assert OutOfRange(real, mean_and_spread)(samples).tolist() == [False, True, True, True]


def test_snapping_makes_a_faint_paddle_whole_where_it_is():
    clips = REAL.copy()
    clips[0, 0, :, 70:72], clips[0, 0, 0, 70:72] = 90, 150  # all but off the screen
    lanes = find_lanes(clips, FIELD)
    assert [(lane.axis, lane.place) for lane in lanes] == [(1, 70), (1, 71)]
    frames, whole = torch.zeros(2, 1, 84, 84)
    frames[0, 30:38, 70:72], frames[0, 60, 70], whole[0, 30:38, 70:72] = 12, 5, 60
    frames[0, 5, 5] = whole[0, 5, 5] = 33
    snap(frames, lanes)
    assert torch.equal(frames, whole)


def test_lines_that_never_repeat_are_no_lanes():
    assert (
        find_lanes(np.random.default_rng(0).integers(256, size=(20, 2, 84, 84), dtype=np.uint8), FIELD) == []
    )


@pytest.mark.parametrize(("sampler", "whole"), [("guided", True), ("few-step", False)])
def test_the_guided_sampler_gives_even_an_untrained_model_one_whole_paddle(sampler, whole):
    model = Diffusion(DiffusionSettings(width=8, sampler=sampler, sampling_steps=3), 2, FIELD)
    clips = model.sample(2, torch.Generator().manual_seed(0), find_lanes(REAL, FIELD))
    assert (np.sort(clips[..., 70]) == [90] * 76 + [150] * 8).all() == whole
