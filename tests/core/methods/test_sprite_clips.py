import numpy as np
import pytest

from deceiver.agents.sprites.layout import AGE, AREA, BOTTOM, SPRITE_SHAPE, STILL, TOP, X, Y, sprite_parts
from deceiver.core.methods.deceiver.sprites.codec import SpriteCodec
from deceiver.core.methods.deceiver.sprites.damage import StrangeSprites
from deceiver.core.methods.deceiver.sprites.motion import motion
from deceiver.core.methods.deceiver.sprites.roles import Roles

WALL, UP, DOWN = 40, 2, 3


def box(age, colour, left, top, width, height, still=0):
    across, down = 2 * (width - 1), 2 * (height - 1)
    return [age, colour, 4 * left + across, 4 * top + down, across, across, down, down, width * height, still]


def rally(top, push, ball, slot=1):
    """A paddle of 16 rows that can slide behind a wall, and a ball that appears in frame 1."""
    parts = sprite_parts(clip := np.zeros((6, *SPRITE_SHAPE), np.int16))
    for frame in range(6):
        now = top + push * frame
        parts.sprites[frame, 0] = box(63, 9, 140, max(now, WALL), 4, 16 - max(0, WALL - now))
        if frame:
            parts.sprites[frame, slot] = box(frame, 7, ball[0] + 4 * frame, ball[1] + 2 * frame, 2, 4)
        parts.near[frame] = now
    parts.action[:] = DOWN if push > 0 else UP
    return clip


@pytest.fixture(scope="module")
def real():
    rng = np.random.default_rng(0)
    draws = [(rng.integers(35, 70), rng.choice([-1, 1]), rng.integers(60, 90, 2)) for _ in range(400)]
    return np.array([rally(*each, slot=rng.integers(1, 20)) for each in draws])


def test_a_new_clip_comes_back_from_its_code_with_a_near_players_maps_and_actions(real):
    codec, clip = SpriteCodec(Roles(real), real), rally(55, -1, (70, 75))
    noise = np.random.default_rng(1).normal(0, 0.01, (1, codec.size)).astype(np.float32)
    found = sprite_parts(codec.decode(codec.encode(clip[None]) + noise)[0])
    assert np.array_equal(found.sprites, sprite_parts(clip).sprites)
    assert (found.action == UP).all()
    assert abs(found.near[3, 0, 0, 0] - 52) <= 2


def test_any_code_gives_real_looks_and_counts_and_a_paddle_that_is_cut_only_by_the_wall(real):
    codec = SpriteCodec(Roles(real), real)
    codes = np.random.default_rng(1).normal(size=(200, codec.size)).astype(np.float32)
    sprites = sprite_parts(codec.decode(codes)).sprites
    paddle, ball = sprites[:, :, 0], sprites[:, :, 1]
    tops, heights = (paddle[..., Y] - paddle[..., TOP]) / 4, (paddle[..., TOP] + paddle[..., BOTTOM]) / 4 + 1
    assert (heights < 16).any() and (tops[heights < 16] == WALL).all() and (tops >= WALL).all()
    assert (paddle[..., AREA] == 4 * heights).all()
    there = ball[..., AGE] > 0
    assert (ball[there][:, AREA] == 8).all() and not ball[~there].any() and not sprites[:, :, 2:].any()
    assert (ball[:, 1:, AGE] == (ball[:, :-1, AGE] + 1) * there[:, 1:]).all()
    moved, lasts = np.diff(ball[..., [X, Y]], axis=1).any(axis=2), ball[:, 1:, AGE] > 1
    assert (ball[:, 1:, STILL] == (ball[:, :-1, STILL] + 1) * ~moved)[lasts].all()


@pytest.mark.parametrize("flaw", ["jumps", "swells", "blinks", "is missing", "is doubled", "is elsewhere"])
def test_a_ball_is_damaged_if_it(flaw, real):
    sound, clip = rally(55, -1, (70, 75)), rally(55, -1, (70, 75))
    if flaw == "jumps":
        clip[3, 1, Y] += 4 * 4
    elif flaw == "swells":
        clip[3, 1] = box(3, 7, 80, 79, 6, 8)
    elif flaw == "is doubled":
        clip[:, 2] = rally(55, -1, (65, 85))[:, 1]
    elif flaw == "is elsewhere":
        clip[1:, 1, X] -= 4 * 50
    else:
        clip[3 if flaw == "blinks" else slice(None), 1] = 0
    assert StrangeSprites(real)(np.array([sound, clip])).tolist() == [False, True]


def test_the_predictor_reads_the_states_actions_and_neither_the_label_nor_what_follows(real):
    later, earlier = real[:4].copy(), real[:4].copy()
    sprite_parts(later).action[:, 4:] = sprite_parts(earlier).action[:, 3] = 5
    assert np.array_equal(motion(later, 6), motion(real[:4], 6))
    assert not np.array_equal(motion(earlier, 6), motion(real[:4], 6))
