"""`make soak-games`: every Atari game briefly, and the whole `smoke` pipeline on a dozen unlike ones."""

import numpy as np
import pytest

import deceiver
from deceiver.core.compute import set_up_compute
from deceiver.core.games.names import game_names
from deceiver.core.methods.config import run_config
from deceiver.core.methods.oversample import Oversample, real_buffer
from deceiver.core.training.loop import Training
from deceiver.core.training.play import Play
from deceiver.core.views.fitting import fit_view

pytestmark = pytest.mark.soak

BOTH, POSITIVE, NEGATIVE, NEITHER = {1, -1}, {1}, {-1}, set()
UNLIKE = {  # the signs that get a generator
    "montezuma_revenge": NEITHER,  # no rewards at all
    "skiing": NEITHER,  # a negative reward at every step, which is a wage
    "pong": NEGATIVE,  # positive ones too rare
    "breakout": POSITIVE,  # waits for FIRE, with five lives
    "demon_attack": POSITIVE,  # many lives
    "freeway": NEITHER,  # three actions, and rewards that need a plan
    "tennis": NEGATIVE,  # an episode lasts for ever if the agent never serves
    "enduro": NEITHER,  # very long episodes
    "riverraid": POSITIVE,  # scrolls
    "ms_pacman": POSITIVE,  # a taller screen in its first frames, and dense rewards
    "boxing": BOTH,
    "video_pinball": POSITIVE,  # huge rewards
}


@pytest.mark.parametrize("game", game_names())
def test_every_game_gets_through_collection_and_updates(game):
    brief = {"steps": 200, "agent.warmup_steps": 120, "emulator.games": 1, "collect.clip_steps": 2}
    config = run_config({"game": game, "preset": "smoke", "view": "pixels", "method": "oversample"}, brief)
    training = Training(config, set_up_compute("cpu", threads=1), method := Oversample(config))
    losses = []
    for metrics in training.run():
        losses += [metrics["losses/td"]] if "losses/td" in metrics else []
        if training.done == config.collect_budget:
            buffer = real_buffer(method.collector.real_clips(), config)
            method.mix_in(buffer if len(buffer.kept) else None)
    assert len(losses) == 5
    assert np.isfinite(losses).all()
    assert method.collector.enough


@pytest.mark.parametrize("game", game_names())
def test_every_game_is_restored_exactly_for_the_check_of_labels(game, check_restoring):
    check_restoring(game, steps=300)


@pytest.mark.parametrize("view", ["pixels", "sprites"])
@pytest.mark.parametrize("game", game_names())
def test_every_game_resumes_in_new_emulators_as_if_unbroken(game, view):
    config = run_config({"game": game, "view": view, "emulator.games": 1, "emulator.max_episode_steps": 250})
    fit = fit_view(config.setup, 0, 2000).fit
    unbroken, resumed = (Play(config, 999, "training", fit=fit) for _ in range(2))
    actions = np.random.default_rng(0).integers(len(unbroken.action_names), size=(300, 1))
    for step, action in enumerate(actions):
        if step in (0, 100, 250):
            stopped, resumed = resumed, Play(config, 999, "other", fit=fit)
            resumed.replay.frames[:] = stopped.replay.frames
            resumed.restore(stopped.state())
            assert not resumed.restarted
        unbroken.step(action), resumed.step(action)
    assert np.array_equal(unbroken.replay.frames, resumed.replay.frames)
    assert np.array_equal(unbroken.replay.rewards, resumed.replay.rewards)


@pytest.mark.parametrize("game", UNLIKE)
def test_the_smoke_pipeline(game):
    # In the preset's own 1,500 steps, Breakout gives about as many clips as a generator needs.
    longer = {"steps": 6000, "collect.budget_steps": 3000} if game == "breakout" else {}
    run = deceiver.run(game, preset="smoke", settings={"threads": 1, "device": "cpu"} | longer)
    summary = run.summary()
    assert (run.status, np.isfinite(run.score)) == ("finished", True)
    signs = set(np.sign(run.samples().rewards[:, -1])) if summary["synthetic"]["generated"] else NEITHER
    assert signs == UNLIKE[game]
    assert sum(note.startswith("No ") for note in summary["notes"]) == 2 - len(signs)
