import cv2
import numpy as np
import pytest

from deceiver.agents.augmentations import AUGMENTATIONS, augment
from deceiver.agents.mixing import ClipBuffer, synthetic_count
from deceiver.agents.replay import Batch


def augmented(name, clips):
    zeros = np.zeros(len(clips))
    batch = Batch(clips[:, :4].copy(), zeros, zeros, zeros, clips[:, 1:].copy())
    augment(name, batch, np.random.default_rng(0))
    return batch


def dot_positions(name, row, column):
    clips = np.zeros((300, 5, 84, 84), np.uint8)
    clips[:, :, row, column] = 255
    flat = augmented(name, clips).states[:, 0].reshape(300, -1).argmax(axis=1)
    return np.divmod(flat, 84)


@pytest.mark.parametrize("name", AUGMENTATIONS)
def test_a_state_and_its_next_state_get_one_transform(name):
    clips = np.random.default_rng(0).integers(1, 256, (8, 5, 84, 84), dtype=np.uint8)
    batch = augmented(name, clips)
    assert np.array_equal(batch.states[:, 1:], batch.next_states[:, :3])
    assert not np.array_equal(batch.states, clips[:, :4])


@pytest.mark.parametrize(("name", "reach"), [("shift", 4), ("translation", 8)])
def test_moves_cover_their_range(name, reach):
    rows, columns = dot_positions(name, 40, 40)
    assert set(rows - 40) == set(columns - 40) == set(range(-reach, reach + 1))


def test_rotation_turns_up_to_seven_degrees_either_way():
    rows, _ = dot_positions("rotation", 42, 75)  # 33.5 px from the centre, and 33.5 × sin 7° is 4.1
    assert (rows.min(), rows.max()) == (38, 46)


@pytest.mark.parametrize(("name", "reach", "border"), [("shift", 4, "edge"), ("translation", 8, "symmetric")])
def test_a_move_is_a_part_of_the_picture_with_its_border(name, reach, border):
    clips = np.random.default_rng(1).integers(256, size=(40, 5, 84, 84), dtype=np.uint8)
    padded = np.pad(clips[:, :4], [(0, 0), (0, 0), (reach, reach), (reach, reach)], border)
    for ours, whole in zip(augmented(name, clips).states, padded, strict=True):
        parts = np.lib.stride_tricks.sliding_window_view(whole, ours.shape)[0]
        assert any(np.array_equal(ours, part) for part in parts[parts[..., 0, 40, 40] == ours[0, 40, 40]])


@pytest.mark.parametrize(("height", "width"), [(84, 84), (20, 64)])
def test_rotation_is_opencv_s_within_two_grey_levels(height, width):
    clips = np.random.default_rng(1).integers(256, size=(20, 5, height, width), dtype=np.uint8)
    clips[:, :, 5:15, 10:40] = 90
    batch, angles = augmented("rotation", clips), np.random.default_rng(0).uniform(-7, 7, len(clips))
    for clip, state, next_state, angle in zip(clips, batch.states, batch.next_states, angles, strict=True):
        matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), angle, 1.0)
        turned = [
            cv2.warpAffine(frame, matrix, (width, height), borderMode=cv2.BORDER_REFLECT) for frame in clip
        ]
        assert np.abs(np.array([*state, next_state[3]], int) - turned).max() <= 2


def test_a_flip_is_vertical_horizontal_or_both():
    assert set(zip(*dot_positions("flip", 3, 5), strict=True)) == {(80, 5), (3, 78), (80, 78)}


def test_a_cutout_is_ten_to_twenty_pixels_a_side():
    holes = augmented("cutout", np.ones((300, 5, 84, 84), np.uint8)).states[:, 0] == 0
    assert set(holes.any(axis=1).sum(axis=1)) == set(holes.any(axis=2).sum(axis=1)) == set(range(10, 21))


@pytest.mark.parametrize(("weight", "total", "counts"), [(0.1, 3200, {3, 4}), (0, 0, {0}), (1, 32000, {32})])
def test_the_synthetic_share_is_right_on_average(weight, total, counts):
    drawn = [synthetic_count(update, 32, weight) for update in range(1000)]
    assert (sum(drawn), set(drawn)) == (total, counts)


def test_only_kept_clips_are_drawn_and_they_split_into_overlapping_states():
    clips = np.arange(15, dtype=np.uint8).reshape(3, 5, 1, 1)
    buffer = ClipBuffer(
        clips, np.array([7, 8, 9]), np.float32([1, -1, 1]), np.float32([1, 0, 1]), np.array([1])
    )
    batch = buffer.draw(20, np.random.default_rng(0))
    assert {tuple(state.ravel()) for state in batch.states} == {(5, 6, 7, 8)}
    assert {tuple(state.ravel()) for state in batch.next_states} == {(6, 7, 8, 9)}
    assert set(zip(batch.actions, batch.returns, batch.discounts, strict=True)) == {(8, -1, 0)}
