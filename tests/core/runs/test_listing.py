import shutil
import subprocess
import sys
import time

import pytest

from deceiver.core.mario.deep.run import DeepConfig
from deceiver.core.mario.learners.run import AgentConfig
from deceiver.core.methods.config import run_config
from deceiver.core.runs import histories
from deceiver.core.runs.comparison import differing_settings, grouped
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.histories import Histories, log_tail
from deceiver.core.runs.listing import Listing, read_entry
from deceiver.core.runs.state import Process, RunState, Stage
from deceiver.core.runs.store import create_run


def make(name, settings=None, status="finished", process=None, **state):
    run = create_run("atari", run_config(settings or {}), seed=0, stem="run", name=name)
    run.write_json("state.json", RunState(process or Process.current(), time.time(), status, **state))
    return run


def lines(steps):
    return "".join(f'{{"step":{step},"seconds":0,"a":1}}\n' for step in steps)


def test_only_runs_that_changed_are_read_again():
    make("still")
    changing, listing = make("changing"), Listing()
    before = listing.refresh()
    changing.write_json("state.json", RunState(Process.current(), 0, "failed"))
    after = listing.refresh()
    assert after["still"] is before["still"]
    assert after["changing"].crashed
    assert after["changing"].settings is before["changing"].settings


def test_a_mario_runs_method_is_its_learner_or_what_the_deep_agent_trains_on(deceiver):
    create_run("mario-agent", AgentConfig(agent="exact-q"), seed=0, stem="a")
    create_run("mario-deep", DeepConfig(source="real+gan"), seed=0, stem="b")
    assert [entry.method for entry in Listing().refresh().values()] == ["exact-q", "real+gan"]
    assert [line[:39] for line in deceiver("runs").stdout.splitlines()] == [
        "name  status   game         method    d",
        "a-1   running  mario-agent  exact-q    ",
        "b-1   running  mario-deep   real+gan   ",
    ]


def test_a_killed_run_turns_interrupted_though_no_file_changes():
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as process:
        make("run", status="running", process=Process.of(process.pid))
        listing = Listing()
        assert listing.refresh()["run"].status == "running"
        process.kill()
    assert listing.refresh()["run"].status == "interrupted"


def test_a_run_is_stopping_only_if_its_own_process_was_asked():
    run = make("run", status="running")
    run.stop_path.write_text("0")
    assert not read_entry(run).stopping
    run.request_stop()
    assert read_entry(run).stopping


def test_a_vanished_run_stays_until_it_returns_or_is_forgotten(tmp_path):
    run, listing = make("run"), Listing()
    listing.refresh()
    run.path.rename(tmp_path / "away")
    assert listing.refresh()["run"].status == "vanished"
    (tmp_path / "away").rename(run.path)
    assert listing.refresh()["run"].status == "finished"
    shutil.rmtree(run.path)
    listing.forget("run")
    assert listing.refresh() == {}


@pytest.mark.parametrize("file", ["state.json", "manifest.json", "config.toml"])
@pytest.mark.parametrize("content", [b"[1", b"\xff\xfe", b'{"x":' + b"[" * 100_000, None])
def test_a_damaged_file_makes_a_damaged_entry(file, content):
    path = make("run").path / file
    path.unlink()
    if content:
        path.write_bytes(content)
    entry = read_entry(RunFolder(path.parent))
    assert (entry.status, entry.state) == ("damaged", None)
    assert str(path.parent) in entry.problem


def test_impossible_figures_do_not_reach_the_screen():
    assert (
        read_entry(make("a", status="stopped", stages=[Stage("s", 10**9, "steps", 1e308)])).status
        == "damaged"
    )
    assert read_entry(make("b", results={"score": "high"})).score is None


@pytest.mark.parametrize(
    ("query", "matches"),
    [
        ("PONG seed=1", True),
        ("seed=10", False),
        ("crashed", True),
        ("-failed", False),
        ("ron -", False),
        ("", True),
    ],
)
def test_the_filter(query, matches):
    assert read_entry(make("run", {"seed": 1}, "failed")).matches(query) is matches


def test_runs_that_differ_only_incidentally_are_seeds_of_one_group():
    changes = {"a": {"seed": 1}, "b": {"seed": 2, "threads": 3}, "c": {"seed": 1, "method": "none"}}
    entries = [read_entry(make(name, settings)) for name, settings in changes.items()]
    pair, single = grouped(entries)
    assert (pair.label, pair.setting("seed"), single.label) == ("a (×2)", "1, 2", "c")
    assert differing_settings(entries) == ["method", "seed", "threads"]
    repeated = read_entry(make("d", {"seed": 1, "threads": 2}))
    assert [group.label for group in grouped([*entries, repeated])] == ["a (×2)", "c", "d"]


def test_a_history_is_read_in_slices_and_then_only_where_it_is_new(monkeypatch):
    monkeypatch.setattr(histories, "SLICE_BYTES", 1000)
    entry, other, read = read_entry(make("run")), read_entry(make("other")), Histories()
    entry.run.metrics_path.write_text(lines(range(1000)))
    read.follow([entry])
    assert read.read_on()
    assert len(read.of(entry).series["a"].steps) < 100
    while read.read_on():
        pass
    read.follow([other])
    # Were the old lines read again, their values would now be 2.
    entry.run.metrics_path.write_text(lines(range(1001)).replace('"a":1', '"a":2'))
    read.follow([entry])
    assert not read.read_on()
    assert list(read.of(entry).series["a"].values) == [1] * 1000 + [2]


def test_a_history_that_shrinks_is_read_afresh():
    entry, read = read_entry(make("run")), Histories()
    for steps in (range(50), [70]):
        entry.run.metrics_path.write_text(lines(steps))
        read.follow([entry])
        read.read_on()
    assert list(read.of(entry).series["a"].steps) == [70]


def test_the_log_tail_is_short_and_starts_at_a_whole_line():
    run = make("run")
    run.log_path.write_text("".join(f"line {number}\n" for number in range(100_000)))
    tail = log_tail(run)
    assert tail == [f"line {number}" for number in range(100_000 - len(tail), 100_000)]
    assert 1000 < len(tail) < 5000
