"""Games that observe vectors, and options for gymnasium.make."""

import numpy as np
import pytest

import deceiver
from deceiver.core.methods.config import run_config
from deceiver.core.methods.deceiver.denoising import fresh_samples
from deceiver.core.methods.gallery import RunGalleries
from deceiver.core.reports.findings import findings_of
from deceiver.core.runs.redraft import clone_of
from deceiver.core.settings import parse_assignments
from deceiver.core.training.showing import Showing
from deceiver.core.views.frames import pictured


def test_cartpoles_samples_are_falls_that_obey_its_physics_and_can_be_shown(stopping_at, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    settings = {
        "diffusion.shared_updates": 0,
        "diffusion.updates": 300,
        "diffusion.batch_size": 16,
        "threads": 1,
    }
    settings |= {"diffusion.epochs": 1000, "predictor.updates": 150}
    stopping_at("diffusion negative", 100)
    run = deceiver.run("CartPole-v1", preset="smoke", settings=settings).resume()
    samples = run.samples()
    assert (samples.clips.dtype, samples.clips.shape[1:], samples.terminal.all()) == (
        np.float32,
        (5, 4),
        True,
    )
    pushed = samples.clips[:, 4, 1] - samples.clips[:, 3, 1]  # a push changes the cart's speed by about 0.195
    assert np.mean((pushed > 0) == samples.actions) > 0.9
    assert np.median(np.abs(samples.clips[:, 4, 2])) == pytest.approx(0.22, abs=0.04)  # it ends past 12°
    galleries = RunGalleries(run.folder).galleries.values()
    assert {run.pictures(gallery.clips[:2]).shape for gallery in galleries} == {(2, 5, 42, 42, 3)}
    assert list(fresh_samples(run.folder, count=2, seed=0))[-1].gallery.clips.shape == (2, 5, 4)
    showing = Showing(run.folder)
    assert (showing.viewed.picture().shape, showing.frames().shape) == ((400, 600, 3), (4, 42, 42))


def test_the_agent_learns_a_game_of_one_discrete_number_made_with_options():
    settings = {
        "game_options.is_slippery": "false",
        "agent.update_every_steps": 2,
        "agent.n_step": 1,
        "threads": 1,
    }
    settings |= {"agent.target_every_steps": 100, "agent.gamma": 0.9, "agent.epsilon_steps": 3000}
    run = deceiver.run("FrozenLake-v1", preset="smoke", method="none", steps=4000, settings=settings)
    assert (run.score, run.summary()["config"]["game_options"]) == (1, {"is_slippery": False})
    assert "game_options.is_slippery=false" in clone_of(run.folder).arguments()


def test_other_options_make_another_task():
    def brief(limit):
        settings = {"game_options": {"max_episode_steps": limit}}
        return deceiver.run("CartPole-v1", preset="smoke", method="none", steps=9, settings=settings)

    runs = [brief(3), brief(5)]
    assert [run.score for run in runs] == [3, 5]
    tasks = findings_of([run.folder for run in runs]).atari.tasks
    assert [task.game for task in tasks] == [f"CartPole-v1 max_episode_steps={limit}" for limit in (3, 5)]


def test_options_keep_their_letter_case_and_their_type():
    typed = parse_assignments(["Game_Options.G=10.0", "game_options.map_name=4X4", "game_options.n=3"])
    options = run_config({"game": "CartPole-v1"}, typed).game_options
    assert [(key, repr(value)) for key, value in options.items()] == [
        ("G", "10.0"),
        ("map_name", "'4X4'"),
        ("n", "3"),
    ]


@pytest.mark.parametrize(
    ("game", "option", "cause"),
    [
        ("CartPole-v1", {"colour": "red"}, "unexpected keyword argument 'colour'"),
        ("CartPole-v1", {"sizes": [1, 2]}, "game_options.sizes cannot be"),
        ("pong", {"mode": 1}, "pong takes no game_options"),
    ],
)
def test_a_wrong_option_is_named(game, option, cause):
    with pytest.raises(deceiver.InputError, match=cause):
        deceiver.run(game, preset="smoke", settings={"game_options": option})


def test_a_bar_goes_up_or_down_from_the_mean():
    up, level, down = pictured(np.float32([9, 5, 1]), np.float32([[5, 5, 5], [1, 1, 1]]))[:, 7::14].T > 128
    assert (up[10], up[31], down[10], down[31], level.sum()) == (True, False, False, True, 2)
