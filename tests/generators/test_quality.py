import cv2
import numpy as np
import pytest

from deceiver.generators.quality import Reference, features, nearest

BACKGROUND = np.full((84, 84), 80, np.uint8)


def sprites(count, seed):
    """A ring that drifts across the frame."""
    rng, clips = np.random.default_rng(seed), np.tile(BACKGROUND, (count, 5, 1, 1))
    for clip in clips:
        place, speed, radius = rng.integers(15, 70, 2), rng.integers(-2, 3, 2), int(rng.integers(5, 8))
        for index, frame in enumerate(clip):
            cv2.circle(frame, tuple((place + index * speed).tolist()), radius, 230, 2)
    return clips


@pytest.fixture(scope="module")
def judge():
    reference = Reference(features(sprites(300, 0), BACKGROUND))
    return lambda clips: reference.quality(features(clips, BACKGROUND), group=100)


def test_fresh_real_clips_score_what_theory_expects(judge):
    """Density 1, and coverage 1 − (300 / 400)⁵ = 0.76 (Naeem et al. 2020)."""
    quality = judge(sprites(300, 1))
    assert quality.density == pytest.approx(1, abs=0.15)
    assert quality.coverage == pytest.approx(0.76, abs=0.08)
    assert quality.memorised < 0.03


def test_blur_has_little_coverage(judge):
    blurred = np.array([[cv2.GaussianBlur(frame, (0, 0), 1.5) for frame in clip] for clip in sprites(100, 1)])
    assert judge(blurred).coverage < 0.2


def test_copies_count_as_memorised_even_with_a_little_noise(judge):
    copies = sprites(300, 0)[:100]
    copies[:, :, ::9, ::9] += 1
    assert judge(copies).memorised > 0.95


def test_one_clip_repeated_covers_next_to_nothing(judge):
    assert judge(np.repeat(sprites(1, 1), 100, axis=0)).coverage < 0.06


def test_the_nearest_real_clip_of_a_copy_is_its_original():
    real = features(sprites(20, 0), BACKGROUND)
    assert nearest(real[[7, 3]], real).tolist() == [7, 3]
