"""The examples of docs/api.md, as they are written."""

import re
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest

from deceiver import Augmenter, Experience
from deceiver.core.imports import IMPORTS

PAGE = (Path(__file__).parents[3] / "docs" / "api.md").read_text("utf-8")
CATCH, RUNS, SB3, LOOP = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


@pytest.fixture
def example(tmp_path, monkeypatch):
    (tmp_path / "catch.py").write_text(CATCH)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv(IMPORTS, "")

    def run(code):
        exec(code, names := {})
        return names

    yield run
    del sys.modules["catch"], gymnasium.registry["Catch-v0"]


def test_a_run_on_your_own_game(example, deceiver, monkeypatch):
    names = example(RUNS)
    run, samples = names["run"], names["samples"]
    assert (run.status, names["scores"].values.tolist()) == ("finished", [run.score])
    assert names["values"].shape == (run.summary()["synthetic"]["kept"], 3)
    assert np.mean(run.evaluate()) == run.score
    assert set(samples.rewards.ravel()) == {-10, 10}
    assert samples.terminal.all()

    deceiver("export", "--out", "made.npz")
    assert np.array_equal(Experience.load("made.npz").clips, samples.clips)
    brief = {"predictor.updates": 1, "diffusion": {"shared_updates": 0, "updates": 1}, "synthetic.count": 4}
    assert Augmenter(preset="smoke", settings=brief).fit("real.npz").draw(3).states.shape == (3, 4, 84, 84)
    monkeypatch.delenv(IMPORTS)
    assert f"export {IMPORTS}=catch" in deceiver("eval", "mine", status=2).stderr


def test_stable_baselines3_gets_its_share_of_synthetic_samples(example):
    model = example(SB3)["model"]
    buffer = model.replay_buffer
    batch, made = buffer.sample(32), buffer.augmenter.samples
    labels = {
        clip[:4].tobytes(): (clip[1:].tobytes(), action, reward[0], 1)
        for clip, action, reward in zip(made.clips, made.actions, made.rewards, strict=True)
    }
    found = [labels.get(state.numpy().tobytes()) for state in batch.observations]
    assert found[:24] == [None] * 24
    columns = (
        column[24:].numpy() for column in (batch.next_observations, batch.actions, batch.rewards, batch.dones)
    )
    assert found[24:] == [(after.tobytes(), *np.ravel(rest)) for after, *rest in zip(*columns, strict=True)]
    model.save("model")
    assert len(type(model).load("model").replay_buffer.augmenter.samples) == len(made)


def test_a_plain_loop_learns_from_samples_of_its_own_size(example):
    names = example(LOOP)
    batch = names["augmenter"].draw(50)
    assert batch.states.shape == batch.next_states.shape == (50, 4, 48, 48)
    assert (set(batch.returns), set(batch.discounts)) == ({-10, 10}, {0})
    assert names["loss"].isfinite()
