"""The sprites view on real games: Atari's, checked against their memory, and a user's own."""

import gymnasium
import numpy as np
import pytest
from msgspec.structs import replace

import deceiver
from deceiver.agents.sprites.layout import AGE, FINE, X, Y
from deceiver.core.games.settings import Setup
from deceiver.core.methods.config import run_config
from deceiver.core.runs.files import load_tree, save_tree
from deceiver.core.training.play import Play
from deceiver.core.views.fitting import fit_view
from deceiver.core.views.opening import open_viewed
from deceiver.core.views.sprites.drawing import Painter


def fitted(game, steps=600):
    return fit_view(Setup(game, view="auto"), 0, 5 * steps)


@pytest.fixture(scope="module")
def boxing():
    return fitted("boxing")


@pytest.fixture(scope="module")
def breakout():
    return fitted("breakout")


def played(game, fit, steps):
    viewed, rng = open_viewed(Setup(game, view="auto"), fit), np.random.default_rng(1)
    viewed.reset(1)
    for action in rng.integers(len(viewed.game.action_names), size=steps // 5).repeat(5):
        yield viewed, viewed.step(action).frame


def test_the_boxers_are_where_the_games_memory_has_them(boxing):
    frames, memory = map(
        np.array, zip(*((f, v.game._ale.getRAM()) for v, f in played("boxing", boxing.fit, 200)), strict=True)
    )
    assert (frames[:, 0, AGE] > 0).all()
    others = frames[np.arange(200), 1 + frames[:, 1:20, 8].argmax(axis=1)]
    for sprites, (across, down) in ((frames[:, 0], (32, 34)), (others, (33, 35))):
        # A punch moves the mean of a boxer's pixels a little.
        assert np.ptp(memory[:, across]) > 15 and np.std(sprites[:, X] / FINE - memory[:, across]) < 3
        assert np.ptp(memory[:, down]) > 15 and np.std(sprites[:, Y] / FINE - memory[:, down]) < 2


def test_a_frame_is_drawn_nearly_as_the_game_was(boxing):
    painter, ring = Painter(boxing.fit.scene), np.s_[30:185]
    wrong = [
        (painter.pictures(frame)[ring] != viewed.picture()[ring]).any(axis=2).sum()
        for viewed, frame in played("boxing", boxing.fit, 100)
    ]
    assert np.median(wrong) == 0 and np.mean(wrong) < 60  # of the 780 pixels that the boxers have


def test_a_restored_game_is_seen_as_the_unbroken_one(breakout, tmp_path):
    *_, (viewed, _) = played("breakout", breakout.fit, 40)
    save_tree(tmp_path / "state", viewed.state())
    other = open_viewed(Setup("breakout", view="auto"), breakout.fit)
    assert other.restore(load_tree(tmp_path / "state"))
    for action in [1, 2, 2, 3, 0] * 4:
        assert np.array_equal(other.step(action).frame, viewed.step(action).frame)


@pytest.mark.parametrize(("episodic_life", "ends_a_game"), [(True, 5), (False, 1)])
def test_the_first_steps_reach_the_replay_and_a_lost_life_may_end_a_return(
    breakout, episodic_life, ends_a_game
):
    config = run_config({"game": "breakout", "view": "auto", "agent.episodic_life": episodic_life})
    replay = Play(config, 1000, "training", fit=breakout.fit, played=breakout.played).replay
    ids = np.arange(replay.written)
    assert (replay.before[ids] != ids).sum() == breakout.fit.steps == 600
    first_end = next(n for n, each in enumerate(breakout.played) if each.step.terminated)
    steps = ids[replay.before[ids] != ids][:first_end]
    assert replay.terminal[steps].sum() == ends_a_game  # Breakout has five lives
    assert (replay.after[ids][replay.terminal[ids]] == ids[replay.terminal[ids]]).all()


def test_a_game_that_sprites_do_not_describe_is_seen_as_pixels_and_its_first_steps_count():
    settings = {"emulator.max_episode_steps": 50, "threads": 1, "emulator.games": 1}
    run = deceiver.run("tic_tac_toe_3d", preset="smoke", method="none", steps=550, settings=settings)
    summary = run.summary()
    assert (summary["view"], summary["env_steps"], summary["score_normalised"]) == ("pixels", 550, None)
    assert "seen as pixels, with their settings: 110 random steps showed no player" in summary["notes"][0]
    pixels = run_config({"game": "tic_tac_toe_3d", "preset": "smoke", "view": "pixels"}, settings)
    assert run.folder.config(type(pixels)) == replace(pixels, method="none", steps=550)
    assert run.agent().values(np.zeros((1, 4, 84, 84), np.uint8)).shape == (1, 10)


class Rain(gymnasium.Env):
    """A drop falls towards a cup, which the actions move right, not at all or left."""

    action_space = gymnasium.spaces.Discrete(3)
    observation_space = gymnasium.spaces.Box(0, 255, (20, 24, 3), np.uint8)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.row, (self.drop, self.cup) = 9, self.np_random.integers(6, 18, size=2)
        return self.picture(), {}

    def step(self, action):
        self.row, self.cup = self.row + 1, np.clip(self.cup + 1 - action, 6, 17)
        landed = self.row == 18
        return self.picture(), landed * (1 if abs(self.drop - self.cup) <= 1 else -1), landed, False, {}

    def picture(self):
        picture = np.full((20, 24, 3), (10, 30, 60), np.uint8)
        picture[self.row, self.drop], picture[19, self.cup - 1 : self.cup + 2] = (11, 30, 60), (200, 90, 0)
        return picture


gymnasium.register("Test/Rain-v0", Rain)


def test_a_users_game_in_flat_colours_is_learnt_as_sprites():
    settings = {"view": "sprites", "threads": 1, "agent.update_every_steps": 2, "eval.episodes": 30}
    settings |= {"agent.target_every_steps": 8, "agent.epsilon_steps": 800}
    summary = deceiver.run("Test/Rain-v0", preset="smoke", method="none", settings=settings).summary()
    assert summary["view"] == "sprites" and summary["score_random"] < 0 and summary["score"] > 0.6


def test_a_users_game_is_drawn_at_its_own_size_and_in_its_own_colours():
    fit = fit_view(setup := Setup("Test/Rain-v0", view="sprites"), 0, 2000).fit
    (viewed := open_viewed(setup, fit)).reset(3)
    assert np.array_equal(Painter(fit.scene).pictures(viewed.step(1).frame), viewed.picture())


def test_sprites_are_refused_for_vectors_and_for_the_papers_networks():
    with pytest.raises(deceiver.InputError, match="needs pictures, and CartPole-v1 gives vectors"):
        deceiver.run("CartPole-v1", settings={"view": "sprites"})
    with pytest.raises(deceiver.InputError, match="The paper's networks see pixels"):
        run_config({"preset": "paper", "view": "sprites"})
