"""The examples of docs/extending.md, as they stand there, and what goes wrong in one's own."""

import re
import sys
from pathlib import Path

import numpy as np
import pytest

import deceiver
from deceiver.core.imports import IMPORTS
from deceiver.core.runs.redraft import clone_of
from deceiver.core.training.showing import Showing

PAGE = (Path(__file__).parents[3] / "docs" / "extending.md").read_text("utf-8")
EXAMPLES = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
BRIEF = {"agent.warmup_steps": 400, "agent.update_every_steps": 40, "eval.every_steps": 0, "threads": 1}


@pytest.fixture
def mine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(IMPORTS, "")
    (tmp_path / "mine.py").write_text("\n".join(EXAMPLES))
    yield tmp_path / "mine.py"
    sys.modules.pop("mine", None)


def pong(method="none", steps=1200, **settings):
    return deceiver.run("pong", preset="smoke", method=method, steps=steps, settings=BRIEF | settings)


def sha(run):
    return run.summary()["weights_sha256"]


def test_each_example_is_short():
    assert [example.count("\n") < 40 for example in EXAMPLES] == [True] * 4


@pytest.mark.parametrize(
    ("own", "stops"),
    [
        ({"method": "mine:dimmed", "view": "pixels"}, {"agent": 700}),
        ({"method": "mine:Turns"}, {"search": 5, "agent": 700}),
        ({"learner": "mine:Direct"}, {"agent": 700}),
        ({"view": "mine:Court"}, {"agent": 700}),
    ],
)
def test_each_example_changes_what_is_learnt_and_resumes_exactly(own, stops, mine, stopping_at):
    plain, unbroken = pong(view="pixels" if "view" in own else "auto"), pong(**own)
    for stage, units in stops.items():
        stopping_at(stage, units)
    run = pong(**own)
    for _ in stops:
        assert run.status == "stopped"
        run.resume()
    assert (run.status, run.summary()["updates"]) == ("finished", 20)
    assert sha(run) == sha(unbroken) != sha(plain)
    assert Showing(run.folder).values.shape == (6,)


def test_a_function_that_changes_nothing_ends_with_the_weights_of_none(as_module):
    def idle(batch, rng):
        rng.random(5)
        return batch._replace(returns=batch.returns.astype(float))

    assert sha(pong(as_module(idle), 600)) == sha(pong("none", 600))


def test_a_learner_may_update_several_times_a_step():
    assert pong(steps=410, **{"agent.update_every_steps": 0.25}).summary()["updates"] == 40
    assert pong(steps=403, **{"agent.update_every_steps": 0.1}).summary()["updates"] == 30


def test_an_own_method_is_an_arm_of_a_sweep_and_of_its_report(mine, deceiver, monkeypatch):
    grid = 'preset = "smoke"\nmethod = ["none", "mine:dimmed"]\nsteps = 520\nemulator.max_episode_steps = 9'
    Path("ours.toml").write_text(f'view = "pixels"\n{grid}')
    monkeypatch.setenv(IMPORTS, "mine")
    deceiver("sweep", "ours.toml")
    monkeypatch.setenv(IMPORTS, "")
    mine.write_text("open('imported', 'w')")
    deceiver("report", "ours", "--out", "report")
    summary = Path("report/summary.csv").read_text()
    assert ",mine:dimmed," in summary and ",none," in summary
    assert not Path("imported").exists()


@pytest.mark.parametrize("key", ["method", "learner", "view"])
def test_code_that_only_a_file_names_is_not_run_even_if_its_module_is_loaded(key, mine):
    for name in ("mine:dimmed", "os:system"):
        Path("theirs.toml").write_text(f'{key} = "{name}"')
        with pytest.raises(deceiver.InputError, match=f"export {IMPORTS}={name.partition(':')[0]}"):
            deceiver.run("pong", preset="smoke", config="theirs.toml")
    assert "mine" not in sys.modules


def test_an_edited_method_is_not_resumed_and_a_clone_keeps_it_without_running_it(mine, stopping_at):
    stopping_at("agent", 100)
    run = pong("mine:dimmed", view="pixels")
    draft = clone_of(run.folder)
    assert "mine:dimmed" in draft.arguments() and "mine:dimmed" in draft.choices("method")
    assert draft.timing_arguments() == []
    mine.write_text(mine.read_text().replace("0.8", "0.5"))
    with pytest.raises(deceiver.InputError, match="mine:dimmed has been edited"):
        run.resume()


@pytest.mark.parametrize(
    ("own", "cause"),
    [
        ({"method": "mine:missing"}, "nothing called 'missing'"),
        ({"method": "mine:Direct"}, "not a method"),
        ({"method": "mine:np"}, "not a method"),
        ({"method": "nowhere:dimmed"}, "nowhere cannot be imported"),
        ({"learner": "mine:dimmed"}, "not a learner"),
        ({"learner": "deceiver:Learner"}, "no method called update"),
        ({"view": "mine:dimmed"}, "not a view"),
        ({"method": "flip", "view": "mine:Court"}, "flip needs pictures"),
        ({"learner": "ppo"}, "one of dqn, or your own as module:name"),
    ],
)
def test_a_wrong_name_is_refused_before_there_is_a_run(own, cause, mine, runs_folder):
    with pytest.raises(deceiver.InputError, match=cause):
        pong(**own)
    assert not runs_folder.exists()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda batch: None, "gave a NoneType"),
        (lambda batch: batch._make(column[:3] for column in batch), r"must be int16 of shape \(16, 4"),
        (lambda batch: batch._replace(returns=batch.returns * np.nan), "returns that are not finite"),
        (lambda batch: batch._replace(states=batch.states / 255), "states as float64"),
        (
            lambda batch: batch._replace(returns=batch.returns[:, None]),
            r"returns as float32 of shape \(16, 1\)",
        ),
        (lambda batch: batch._replace(actions=batch.actions + 6), "an action outside 0 to 5"),
    ],
)
def test_a_wrong_batch_is_named(change, cause, as_module):
    def broken(batch, rng):
        return change(batch)

    with pytest.raises(deceiver.JobError, match=cause):
        pong(as_module(broken), 450)


def test_a_view_of_pong_finds_the_paddles_and_a_wrong_frame_is_named(mine, as_module):
    showing = Showing(pong(steps=1, view="mine:Court").folder)
    for _ in range(40):
        showing.step()
    assert showing.episode.stack[-1, [1, 5]].tolist() == [17.5, 1.5]  # each paddle's columns

    class Whole(deceiver.View):
        def frame(self, screen):
            return screen

    with pytest.raises(deceiver.InputError, match=r"uint8 of shape \(210, 160\)"):
        pong(view=as_module(Whole))


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"share": 10}, "a share of 10"),
        ({"share": 0.5}, "no draw"),
        ({"share": 0.5, "draw": lambda self, count: self.real(32)}, r"must be int16 of shape \(8, 4"),
        ({"state": lambda self: {"seen": {1, 2}}}, r"method\.seen is a set, which cannot be saved"),
    ],
)
def test_a_wrong_class_is_named(members, cause, as_module):
    with pytest.raises(deceiver.JobError, match=cause):
        pong(as_module(type("Wrong", (deceiver.Method,), members)), 450)
