from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode, SyncVectorEnv

from deceiver.core.errors import InputError
from deceiver.core.mario.engine import centred
from deceiver.core.mario.engine.observe import FEATURES, Seen
from deceiver.core.mario.env import ENV_IDS, MarioEnv, MarioVectorEnv
from deceiver.core.mario.solver import solve
from deceiver.core.mario.state import Status
from deceiver.core.runs.files import load_tree, save_tree

BACK, FORWARD, SPRINT, JUMP = 0, 4, 6, 8


def started(level, **settings):
    env = MarioEnv(level, **settings)
    env.reset(seed=0)
    return env


def run_out(env, action):
    while not any((step := env.step(action))[2:4]):
        pass
    return step


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("env_id", ENV_IDS)
def test_gymnasium_s_checker_passes(env_id, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    check_env(gymnasium.make(env_id, render_mode="rgb_array").unwrapped)


def test_human_rendering_shows_the_frame_in_a_window(sketch, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    import pygame

    with gymnasium.make("DeceiverMario-v0", levels=sketch("X" * 30), render_mode="human") as env:
        env.reset(seed=0)
        env.step(FORWARD)
        shown = pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)
        assert (shown == env.unwrapped.render()).all()


def test_the_paper_s_observation(sketch):
    grid = started(sketch("--Q-o", "", "M------g--<>", "XXXXX--XXXXXXXXXXXXX")).step(JUMP)[0]
    assert not grid[:9].any()
    assert ["".join(map(str, row)) for row in grid[9:]] == [
        "0000010100000000",
        "0003000000000000",
        "0000000000200110",
        "0001111100111111",
    ]


def test_the_rich_observation_tells_things_apart_and_gives_speed_and_place(sketch):
    env = started(sketch("--Q%o1", "", "M------g--y", "X" * 20), observation="rich")
    observation = env.step(SPRINT)[0]
    assert observation["tiles"][9, 5:9].tolist() == [Seen.PRIZE_BLOCK, Seen.PLATFORM, Seen.COIN, Seen.EMPTY]
    assert observation["tiles"][11, [3, 10, 13]].tolist() == [Seen.MARIO, Seen.ENEMY, Seen.SPIKY_ENEMY]
    features = dict(zip(FEATURES, observation["features"], strict=True))
    assert features["vx"] == pytest.approx(1.2 * 0.89 / 10)
    assert features["x in tile"] == pytest.approx(9.2 / 16)
    assert features["enemy 0 dx"] == pytest.approx((120 - 1.75 - 9.2) / 192)
    assert [features[f"enemy {n} stompable"] for n in (0, 1)] == [1, 0]
    assert [features[f"enemy {n} present"] for n in (0, 1, 2)] == [1, 1, 0]


def test_a_plant_is_seen_only_when_it_is_out(sketch):
    env = started(sketch("-----TT", "M----TT", "X" * 20))
    seen = [(env.step(JUMP)[0] == Seen.ENEMY).any() for _ in range(60)]
    assert seen == [False] * 15 + [True] * 39 + [False] * 6


def test_the_reward_is_distance_less_one_without_progress(sketch):
    level = sketch("--M", "X" * 20)
    assert [started(level).step(action)[1] for action in (FORWARD, JUMP, BACK)] == pytest.approx(
        [0.6, -1, -1.6]
    )
    assert started(level, hold_ticks=2).step(FORWARD)[1] == pytest.approx(0.6 + 0.6 * 1.89)


def test_score_and_death_are_rewarded(sketch):
    assert started(sketch("o", "M", "X" * 20)).step(JUMP)[1] == pytest.approx(-1 + 0.05 * 200)
    _, reward, terminated, truncated, info = run_out(started(sketch("M--y", "X" * 20)), JUMP)
    assert (reward, terminated, truncated) == (-101, True, False)
    assert (info["status"], info["finished"]) == (Status.KILLED, False)


def test_the_widest_gap_pays_once(sketch):
    level = sketch("XXXXXXXX--XXXXXXXX-----" + "X" * 20)
    env = started(level)
    paid = [(env.step(action)[1], env.game.state.x) for action in solve(level).actions]
    (x,) = [x for reward, x in paid if reward > 400]
    assert 23 * 16 - 4 < x < 34 * 16


def test_running_out_of_time_truncates(sketch):
    assert run_out(started(sketch("X" * 20), hold_ticks=100), JUMP)[2:4] == (False, True)


@pytest.mark.parametrize(("checkpoints", "column"), [(False, 0), (True, 15)])
def test_later_episodes_start_at_the_checkpoint_until_a_new_seed(sketch, checkpoints, column):
    env = started(sketch("X" * 20 + "------XXXX"), checkpoints=checkpoints)
    run_out(env, FORWARD)
    env.reset()
    assert env.game.state.x // 16 == column
    env.reset(seed=0)
    assert env.game.state.x // 16 == 0


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_the_vector_form_matches_gymnasium_s_over_single_games(sketch, mode):
    settings = {"levels": sketch("--o-Q", "", "M-------g", "XXXXXXXXXXX--XXXXXXX"), "observation": "rich"}
    ours = gymnasium.make_vec("DeceiverMario-v0", 4, autoreset_mode=mode, **settings)
    theirs = SyncVectorEnv([lambda: MarioEnv(**settings)] * 4, autoreset_mode=mode)
    assert isinstance(ours, MarioVectorEnv)
    np.testing.assert_equal(ours.reset(seed=0), theirs.reset(seed=0))
    ended = 0
    for actions in np.random.default_rng(0).integers(3, 9, (300, 4)):
        step = ours.step(actions)
        assert data_equivalence(step, theirs.step(actions), exact=True)
        assert step[0] in ours.observation_space
        ended += step[2].sum()
    assert ended > 8


def test_without_autoreset_a_mask_says_which_games_begin_again(sketch):
    envs = MarioVectorEnv(2, sketch("X" * 10), hold_ticks=100, autoreset_mode=AutoresetMode.DISABLED)
    envs.reset(seed=0)
    assert envs.step([SPRINT, SPRINT])[2].all()
    envs.reset(options={"reset_mask": np.array([False, True])})
    assert envs.step([JUMP, JUMP])[2].tolist() == [True, False]


def test_levels_of_any_size_can_be_swapped_in(sketch):
    envs = MarioVectorEnv(2, sketch("X" * 10), hold_ticks=100, autoreset_mode="SameStep")
    envs.reset(seed=0)
    for width in (40, 8):
        envs.episodes.levels = [sketch("X" * width)]
        grids = envs.step([SPRINT, SPRINT])[0]
        assert grids[:, -1].sum(axis=1).tolist() == [min(width, 13)] * 2
    assert envs.step([SPRINT, SPRINT])[4]["final_info"]["finished"].all()


def test_mistakes_are_named(sketch):
    level = sketch("X" * 10)
    for action in (-1, 9):
        with pytest.raises(InputError, match="from 0 to 8"):
            started(level).step(action)
    with pytest.raises(gymnasium.error.ResetNeeded):
        MarioEnv(level).step(0)
    with pytest.raises(InputError, match="do not fit 2 games"):
        MarioVectorEnv(2, level).step([0])
    with pytest.raises(InputError, match="paper, rich, centred, pixels"):
        MarioEnv(level, observation="ram")


def test_the_centred_observation_holds_the_share_of_each_cell_that_is_covered(sketch):
    view = MarioEnv(sketch("---X", "M----g-y", "XXXXXXXX--XXXXXXXXXX"), observation="centred").reset()[0]
    terrain = view[: centred.TERRAIN_SIZE].reshape(centred.COLUMNS, -1).T
    # He stands in the middle of column 0, so each cell is half of one column and half of the next.
    assert terrain[centred.ABOVE - 2].tolist() == [127, 127, 64, 0, 0, 64, 64, *[0] * 9]
    for row in terrain[centred.ABOVE :]:
        assert row.tolist() == [*[127] * 10, 64, 0, 64, 127, 127, 127]
    enemies = view[centred.TERRAIN_SIZE : centred.FIRST_FEATURE].reshape(2, centred.ENEMY_COLUMNS, -1)
    assert not enemies.any()
    env = started(sketch("M----g-y", "X" * 20), observation="centred")
    enemies = env.step(JUMP)[0][centred.TERRAIN_SIZE : centred.FIRST_FEATURE].reshape(enemies.shape)
    # In a tick, each walks 1.75 of a tile's 16 pixels towards him.
    for plane, tiles_ahead in zip(enemies.sum(axis=2), (5, 7), strict=True):
        place = np.average(np.arange(len(plane)), weights=plane) - centred.ENEMY_BEHIND
        assert place == pytest.approx(tiles_ahead - 1.75 / 16, abs=0.02)


@pytest.mark.parametrize("count", [None, 3])
def test_a_saved_state_carries_on_alike_in_another_environment(sketch, tmp_path, count):
    levels = [sketch("M---g", "X" * 9 + "--" + "X" * 5), sketch("X" * 12)]
    make = partial(MarioVectorEnv, count) if count else MarioEnv
    first, second = (make(own, hold_ticks=4, checkpoints=True) for own in (levels, sketch("X" * 40)))

    def play(env):
        steps = []
        for action in [SPRINT, SPRINT, 7, 7, FORWARD] * 9:
            steps.append(env.step(np.full(count, action) if count else action))
            if not count and steps[-1][2]:
                steps.append(env.reset())
        return steps

    first.reset(seed=0)
    play(first)
    save_tree(tmp_path / "state", first.state())
    second.restore(load_tree(tmp_path / "state"))
    assert data_equivalence(play(first), play(second), exact=True)
