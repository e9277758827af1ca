"""A run is known by the content of its inputs as well as by its settings."""

import os
import shutil
import sys

import pytest

from deceiver.core.errors import InputError
from deceiver.core.jobs import execute
from deceiver.core.mario.design.run import GanConfig, create_gan_run
from deceiver.core.mario.level_files import BUNDLED_LEVELS
from deceiver.core.methods.config import RunConfig
from deceiver.core.reports.standings import standings_of
from deceiver.core.runs.code import code_inputs
from deceiver.core.runs.comparison import grouped
from deceiver.core.runs.kinds import kind_called
from deceiver.core.runs.listing import read_entry
from deceiver.core.runs.store import delete_run
from deceiver.core.settings import resolve
from deceiver.core.sweeps.grid import load_sweep
from deceiver.core.sweeps.plan import in_charge
from deceiver.core.sweeps.study import plan_study
from deceiver.core.sweeps.worker import carry_out

GAME = """
import gymnasium
import numpy as np
from {name}_rules import REWARD

class Dots(gymnasium.Env):
    action_space = gymnasium.spaces.Discrete(2)
    observation_space = gymnasium.spaces.Box(0, 255, (8, 8), np.uint8)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.np_random.integers(255, size=(8, 8), dtype=np.uint8), {{}}

    def step(self, action):
        return self.reset()[0], REWARD, True, False, {{}}

gymnasium.register("{name}-v0", Dots)
"""


@pytest.fixture(autouse=True)
def _own_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def put(level, path):
    shutil.copy(BUNDLED_LEVELS / f"{level}.txt", path)


def made(file):
    """The sweep's one run, which is made if it is new."""
    with in_charge(sweep := load_sweep(file)):
        (member,) = sweep.members
        return (
            member.run
            if member.run.path.exists()
            else kind_called(sweep.kind).create(member.config, member.run.name)
        )


@pytest.mark.parametrize(
    "grid",
    [
        'kind = "mario-agent"\nlevels = "a.txt"',
        'kind = "mario-gan"\ncorpus = "a.txt"',
        'kind = "mario-deep"\nlevels = "a.txt"\neval.levels = "b.txt"',
        'kind = "mario-deep"\nlevels = "b.txt"\neval.levels = "a.txt"',
    ],
    ids=["agent", "corpus", "training", "test"],
)
def test_edited_levels_make_new_runs_and_undoing_the_edit_finds_the_old(sweep_file, grid):
    put("canyon", "a.txt"), put("cellar", "b.txt")
    first = made(file := sweep_file(grid))
    put("meadow", "a.txt")
    assert load_sweep(file).outdated == 1
    second = made(file)
    assert (made(file), second.name) == (second, first.name.replace("mine", "mine-v2"))
    assert [group.label for group in grouped([read_entry(first), read_entry(second)])] == [
        first.name,
        second.name,
    ]
    os.unlink("a.txt")  # noqa: PTH108
    assert made(file) == second
    put("canyon", "a.txt")
    assert made(file) == first


def test_a_gan_that_was_trained_again_under_its_name_makes_new_runs(sweep_file):
    put("cellar", "b.txt")
    file, runs = sweep_file('kind = "mario-deep"\ngan = "g"\neval.levels = "b.txt"'), []
    for seed in (0, 1):
        execute(
            gan := create_gan_run(resolve(GanConfig, {"corpus": "b.txt", "gan.steps": 1, "seed": seed}), "g")
        )
        runs += [made(file), made(file)]
        delete_run(gan)
    assert runs[0] == runs[1] != runs[2] == runs[3]


def test_a_run_that_was_trained_on_a_test_level_is_another_arm_and_the_verdict_says_so(sweep_file):
    file = sweep_file(
        'kind = "mario-deep"\nlevels = "a.txt"\nsteps = 8\nplay.games = 8\neval.levels = "b.txt"'
    )
    put("cellar", "b.txt")
    for seed, level in enumerate(("cellar", "canyon")):
        put(level, "a.txt")
        with in_charge(sweep := load_sweep(file, {"seed": seed})):
            carry_out(sweep.kind, sweep.record.config_path(sweep.members[0].run))
    standings = standings_of(sweep.record.runs())
    assert [(score.arm[:20], score.runs) for score in standings.scores] == [("real levels.version=", 1)] * 2
    assert standings.verdicts[0].endswith(f"of {standings.scores[1].arm} include 1 of the test levels.")


def test_a_test_level_that_is_put_among_the_training_levels_mid_study_is_never_trained_on(tmp_path):
    put("canyon", training := tmp_path / "training.txt")
    with in_charge(
        sweep := plan_study(training, BUNDLED_LEVELS / "meadow.txt", changes={"source": "real"}).sweep
    ):
        put("meadow", training)
        with pytest.raises(InputError, match="edited since the sweep"):
            carry_out(sweep.kind, sweep.record.config_path(sweep.members[0].run))
    assert not sweep.members[0].run.path.exists()
    with pytest.raises(InputError, match="also among the training levels"):
        load_sweep("mario-study")


def test_an_edited_game_makes_new_runs_and_its_stopped_run_is_not_resumed(sweep_file, tmp_path, monkeypatch):
    monkeypatch.setenv("DECEIVER_IMPORT", "dots")
    (tmp_path / "dots.py").write_text(GAME.format(name="dots"))
    (rules := tmp_path / "dots_rules.py").write_text("REWARD = 1\n")
    file = sweep_file('game = "dots:dots-v0"\npreset = "smoke"\nmethod = "none"\nsteps = 10')
    first = made(file)
    rules.write_text("REWARD = 2\n")
    assert made(file) != first
    with pytest.raises(InputError, match="has been edited since"):
        execute(first)
    rules.write_bytes(b"REWARD = 1\r\n")
    assert made(file) == first
    execute(first)
    assert first.state().status == "finished"

    (first.path / "inputs.json").unlink()  # as a run of format 1 is
    os.utime(rules, (0, 0))
    assert made(file) == first
    os.utime(rules, (2**32, 2**32))
    assert made(file) != first


def test_a_games_code_is_followed_through_its_package_without_being_imported(tmp_path):
    (package := tmp_path / "arcade").mkdir()
    files = {
        "__init__": 'register(entry_point="arcade.game:Game")',
        "game": "from . import rules",
        "rules": "",
    }
    for name, text in (files | {"unused": ""}).items():
        (package / f"{name}.py").write_text(text)
    digests = [code_inputs(RunConfig(game="arcade:Game-v0"))["game"]]
    for name in ("unused", "rules"):
        (package / f"{name}.py").write_text("speed = 2")
        digests.append(code_inputs(RunConfig(game="arcade:Game-v0"))["game"])
    assert digests[0] == digests[1] != digests[2]
    assert "arcade" not in sys.modules
    assert code_inputs(RunConfig(game="pong")) == code_inputs(RunConfig(game="nowhere:Game-v0")) == {}
