import subprocess
import sys

import pytest
from msgspec.structs import replace

from deceiver.core.errors import InputError
from deceiver.core.runs.detached import command_line
from deceiver.core.runs.listing import Listing
from deceiver.core.runs.state import Process, Stage
from deceiver.core.runs.store import create_run
from deceiver.core.sweeps.commands import SweepDraft, report_arguments
from deceiver.core.sweeps.grid import load_sweep
from deceiver.core.sweeps.plan import in_charge
from deceiver.core.sweeps.survey import Survey
from deceiver.core.sweeps.worker import carry_out

GRID = 'kind = "mario-agent"\nagent = ["approx-q", "exact-q"]\nseed = [0, 1, 2]\n'


@pytest.fixture
def sweep(sweep_file):
    with in_charge(recorded := load_sweep(sweep_file(GRID))):
        return recorded


def surveyed(survey=None):
    return (survey or Survey()).refresh(Listing().refresh())


def make(member, status, spent=0, left=0):
    """A run that this process holds, with one stage of a second a step."""
    run = create_run("mario-agent", member.config, seed=0, stem="", name=member.run.name)
    stages = [Stage("train", spent + left, "steps", 1.0, spent, spent)]
    run.write_json("state.json", replace(run.state(), status=status, seconds=spent, stages=stages))


def test_the_bundled_sweeps_are_listed_with_their_axes_before_any_has_run():
    entry = surveyed()["table1"]
    assert (entry.status, entry.members) == ("new", [])
    assert entry.grid.axes["game"] == ["boxing", "pong", "riverraid"]
    assert entry.purpose.startswith("Table 1 of Papagiannis")


def test_waiting_runs_are_timed_by_their_other_seeds(sweep):
    make(sweep.members[0], "finished", spent=100)
    make(sweep.members[1], "running", spent=10, left=30)
    make(sweep.members[2], "running", spent=20, left=60)
    make(sweep.members[3], "failed", spent=1, left=999)
    entry = surveyed()["mine"]
    assert entry.counts == {"finished": 1, "running": 2, "crashed": 1, "waiting": 2}
    assert [entry.label(member) for member in entry.members[4:]] == ["approx-q-s2", "exact-q-s2"]
    assert (entry.status, entry.seconds_left) == ("running", (30 + 60 + (100 + 80) / 2 + 40) / 2)


def test_a_sweep_runs_while_its_process_lives(sweep):
    with in_charge(sweep):
        assert surveyed()["mine"].status == "running"
        with pytest.raises(InputError, match="already running"):
            sweep.record.forget()
        sweep.record.stop()
        assert surveyed()["mine"].status == "stopping"
    assert surveyed()["mine"].status == "stopped"
    with subprocess.Popen([sys.executable, "-Sc", "input()"], stdin=subprocess.PIPE) as driver:
        sweep.record.folder.write_json("driver.json", Process.of(driver.pid))
        assert surveyed()["mine"].driven
        driver.kill()
    assert not surveyed()["mine"].driven


def test_runs_that_the_grid_has_lost_do_not_keep_it_from_finishing(sweep):
    make(sweep.members[0], "finished")
    make(sweep.members[1], "stopped")
    with in_charge(load_sweep("mine", {"agent": "approx-q", "seed": "0"})):
        pass
    entry = surveyed()["mine"]
    assert (entry.status, len(entry.members), entry.dropped) == ("finished", 1, 1)


def test_a_run_that_was_refused_a_folder_has_failed_until_it_is_tried_again(sweep_file):
    sweep = load_sweep(sweep_file('kind = "mario-agent"\nlevels = "nowhere"'))
    with in_charge(sweep), pytest.raises(InputError):
        carry_out(sweep.kind, sweep.record.config_path(sweep.members[0].run))
    (member,) = surveyed()["mine"].members
    assert member.status == "failed"
    assert "nowhere" in member.problem
    with in_charge(sweep):
        assert surveyed()["mine"].counts == {"waiting": 1}


@pytest.mark.parametrize(
    ("file", "content", "words", "has_grid", "members"),
    [
        ("sweep.json", '{"runs": [', "sweep.json is damaged", True, 0),
        ("sweep.json", None, "half written", True, 0),
        ("mine.toml", "seed = [0,", "not valid TOML", False, 6),
        ("mine.toml", None, "cannot be read", False, 6),
    ],
)
def test_a_damaged_record_shows_what_it_still_holds(sweep, file, content, words, has_grid, members):
    survey, path = Survey(), sweep.record.folder.path / file
    assert surveyed(survey)["mine"].status == "stopped"
    path.unlink() if content is None else path.write_text(content)
    entries = surveyed(survey)
    entry = entries["mine"]
    assert (entry.status, entry.grid is not None, len(entry.members)) == ("damaged", has_grid, members)
    assert words in entry.problem
    assert entries["table1"].status == "new"


def test_a_sweep_with_a_damaged_grid_can_be_stopped(sweep, deceiver):
    sweep.record.grid_path.write_text("[")
    assert deceiver("sweep", "mine", "--stop", "--json").json()["counts"] == {"waiting": 6}
    assert sweep.record.folder.stop_path.exists()


def test_jobs_are_queued_until_slurm_says_otherwise(sweep, tmp_path, monkeypatch):
    first, second = (member.run.name for member in sweep.members[:2])
    sweep.record.write(sweep.grid, replace(sweep.record.contents(), slurm_jobs={first: "7", second: "8"}))
    monkeypatch.setenv("PATH", str(tmp_path))
    survey = Survey()
    assert surveyed(survey)["mine"].counts == {"queued": 2, "waiting": 4}
    survey.ask_slurm()
    entry = surveyed(survey)["mine"]
    assert (entry.queue_problem, entry.jobs) == ("There is no squeue here.", {})
    (tmp_path / "squeue").write_text(f"#!/bin/sh\necho 8 {second}; echo 7 another\n")
    (tmp_path / "squeue").chmod(0o755)
    survey.ask_slurm()
    entry = surveyed(survey)["mine"]
    assert (entry.status, entry.jobs, entry.queue_problem) == ("queued", {second: "8"}, "")


def test_a_draft_is_the_command_that_a_user_would_type(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "-a b.toml").write_text(GRID)
    draft = SweepDraft(
        "-a b.toml", "seed=4,5 'levels=my levels'", jobs="3", minutes="9", sbatch="partition=gpu"
    )
    start = "deceiver sweep './-a b.toml' --set seed=4,5 --set 'levels=my levels'"
    assert command_line(draft.arguments()) == f"{start} --jobs 3"
    assert draft.grid().axes["seed"] == ["4", "5"]
    draft.executor = "slurm"
    assert command_line(draft.arguments()) == f"{start} --executor slurm --minutes 9 --sbatch partition=gpu"
    monkeypatch.setenv("HOME", "/home/me")
    assert report_arguments("mine", "~/out") == ["report", "mine", "--out", "/home/me/out"]


@pytest.mark.parametrize(
    ("draft", "words"),
    [
        (SweepDraft(), "Which sweep"),
        (SweepDraft("tabel1"), "one of: .*table1"),
        (SweepDraft("./"), "no file"),
        (SweepDraft("table1", "seed"), "KEY=VALUE"),
        (SweepDraft("table1", "seed='1"), "no closing quotation"),
        (SweepDraft("table1", jobs="0"), "at least 1"),
    ],
)
def test_a_wrong_draft_is_refused(draft, words):
    with pytest.raises(InputError, match=words):
        draft.arguments()
