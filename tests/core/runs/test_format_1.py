"""What the first release stored: a stopped and a finished run of each kind, made by commit 9acb46f.

The archive is never made again. The expected values are what that release reported.
"""

import shutil
from pathlib import Path

import numpy as np
import pytest

import deceiver
from deceiver.core.mario.design.gan import load_gan
from deceiver.core.mario.evaluation import evaluate
from deceiver.core.mario.level_files import BUNDLED_LEVELS, read_level
from deceiver.core.mario.players import find_player
from deceiver.core.methods.config import RunConfig
from deceiver.core.training.showing import Showing

STORED = Path(__file__).parents[2] / "data" / "format-1"


@pytest.fixture
def stored(unpacked, runs_folder):
    return lambda name: deceiver.open_run(shutil.copytree(unpacked / name, runs_folder / name))


def test_every_run_is_listed_and_shown(deceiver, unpacked, monkeypatch):
    monkeypatch.setenv("DECEIVER_RUNS", str(unpacked))
    listed = deceiver("runs", "--json").json()
    assert [run["name"].split("-")[1] for run in listed] == [run["status"] for run in listed]
    assert len(listed) == 9
    assert "-12.00 (-7.00 clipped) without sticky actions" in deceiver("show", "atari-finished").stdout
    context = {
        run["name"]: [run.get(key, "absent") for key in ("view", "score_random", "score_normalised")]
        for run in listed
    }
    assert context["atari-finished"] == ["pixels", None, pytest.approx((-12 - 0.1) / (12.1 - 0.1))]
    assert (context["own-stopped"], context["gan-finished"]) == (["pixels", None, None], ["absent"] * 3)


def test_a_finished_atari_run_keeps_its_samples_and_its_score(stored):
    run = stored("atari-finished")
    assert (run.summary()["sticky_actions"], run.summary()["env_steps"]) == (0, 1684)
    assert (len(run.samples()), run.metrics()["eval/score"].steps.tolist()) == (7, [1000, 1600])
    assert run.evaluate() == [-12]


def test_a_stopped_atari_run_resumes_from_where_it_was(stored):
    run = stored("atari-stopped")
    assert len(run.evaluate()) == 1
    summary = run.resume().summary()
    assert (summary["status"], summary["env_steps"], summary["updates"]) == ("finished", 1600, 8)
    assert (summary["sticky_actions"], summary["synthetic"]["kept"]) == (0, 7)
    config = run.folder.config(RunConfig)
    assert (config.synthetic.drop_damaged, config.diffusion.sampler) == (False, "few-step")
    assert "agent: at 1,044 of" in run.folder.log_path.read_text()
    assert not any("new episodes" in note for note in summary["notes"])


def test_a_run_of_ones_own_game_keeps_its_grey_frames(stored, monkeypatch):
    monkeypatch.syspath_prepend(STORED)
    monkeypatch.setenv("DECEIVER_IMPORT", "lamps")
    summary = (run := stored("own-stopped")).resume().summary()
    assert (summary["status"], summary["env_steps"], summary["updates"]) == ("finished", 300, 6)
    assert not any("new episodes" in note for note in summary["notes"])
    assert np.unique(Showing(run.folder).episode.stack).tolist() == [0, 76]


def test_a_count_beyond_todays_limit_still_opens(stored):
    path = (run := stored("atari-finished")).folder.config_path
    path.write_text(path.read_text().replace("patience_steps = 100000", f"patience_steps = {10**30}"))
    assert str(10**30) in path.read_text()
    assert len(run.samples()) == 7


@pytest.mark.parametrize(("kind", "updates"), [("gan", 4), ("agent", 808), ("deep", 160)])
def test_mario_runs_resume_and_are_used(stored, kind, updates):
    stopped, finished = stored(f"{kind}-stopped"), stored(f"{kind}-finished")
    assert stopped.summary()["updates"] < updates
    assert stopped.resume().summary()["updates"] == finished.summary()["updates"] == updates
    assert stopped.status == "finished"
    for run in (stopped, finished):
        if kind == "gan":
            assert load_gan(run.name).rows == 14
        else:
            assert (
                evaluate(find_player(run.name), read_level(BUNDLED_LEVELS / "meadow.txt")).ends[0].ticks > 0
            )
