"""Sweeps outlast releases.

`sweeps.tar.xz` was made by the first release, with its files. `first_try.toml` has a finished, a stopped and
a waiting run of Pong, whose weights started at zero so that they compress. `опыт.toml` has finished.
"""

import tarfile
from pathlib import Path

import pytest

from deceiver.core.reports.standings import standings_of
from deceiver.core.runs.kinds import kind_called
from deceiver.core.settings import resolve
from deceiver.core.sweeps.grid import load_sweep
from deceiver.core.sweeps.plan import in_charge, unfinished
from deceiver.core.sweeps.record import find_sweep, status_of
from deceiver.core.sweeps.worker import carry_out


@pytest.fixture(autouse=True)
def _stored(tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).parents[2] / "data" / "format-1" / "sweeps.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)


def statuses(sweep):
    return [status_of(member.run) for member in sweep.members]


@pytest.mark.parametrize("source", ["first-try", "first_try.toml"])
def test_a_stored_sweep_finds_its_runs_and_keeps_its_sticky_actions(source):
    for _ in range(2):
        with in_charge(sweep := load_sweep(source)):
            assert statuses(sweep) == ["finished", "stopped", "waiting"]
            assert {member.config.emulator.sticky_actions for member in sweep.members} == {0}
    sticky = load_sweep(source, {"emulator.sticky_actions": "0.25"})
    assert statuses(sticky) == ["waiting"] * 3


def test_a_stored_sweep_resumes_and_is_one_arm():
    with in_charge(sweep := load_sweep("first_try.toml")):
        for member in unfinished(sweep):
            carry_out(sweep.kind, sweep.record.config_path(member.run))
    assert "agent: at 40 of 400" in sweep.members[1].run.log_path.read_text()
    (score,) = standings_of(sweep.record.runs()).scores
    assert (score.task, score.arm, score.runs) == ("pong (sticky actions 0)", "none", 3)


def test_a_stored_sweep_whose_list_of_runs_is_lost_finds_them():
    find_sweep("first-try").contents_path.unlink()
    assert statuses(load_sweep("first_try.toml")) == ["finished", "stopped", "waiting"]


def test_a_stored_sweep_that_lost_its_name_is_found_by_its_own_file_alone():
    Path("проба.toml").write_text('kind = "mario-agent"\nseed = [0, 1]')
    assert load_sweep("проба.toml").name == "проба"
    for _ in range(2):
        with in_charge(sweep := load_sweep("опыт.toml")):
            assert (sweep.name, statuses(sweep)) == ("sweep", ["finished"] * 2)
    Path("flat.txt").write_text(("-" * 40 + "\n") * 13 + "X" * 40 + "\n")
    assert statuses(load_sweep("опыт.toml")) == ["waiting"] * 2


@pytest.mark.parametrize("source", ["опыт.toml", "new.toml"])
def test_a_later_release_may_change_a_default_and_add_a_setting(source, monkeypatch):
    kind = kind_called("mario-agent")
    if source == "new.toml":
        Path(source).write_text('kind = "mario-agent"\nseed = [0, 1]')
        with in_charge(sweep := load_sweep(source)):
            for member in sweep.members:
                kind.create(member.config, member.run.name)
    before = [member.run for member in load_sweep(source).members]

    class Later(kind.schema, frozen=True):
        novelty: int = 0

    def configure(layer):
        return resolve(Later, {"checkpoints": False, "novelty": 1}, layer)

    monkeypatch.setattr("deceiver.core.mario.kinds.AGENT", kind._replace(schema=Later, configure=configure))
    sweep = load_sweep(source, {"seed": "0,1,2"})
    assert [member.run for member in sweep.members[:2]] == before
    assert sweep.kept == {"checkpoints": True, "novelty": 0}
    assert sweep.members[2].config.checkpoints
