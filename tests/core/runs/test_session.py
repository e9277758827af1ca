import errno
import json
import shutil
import time

import pytest
import torch
from msgspec import Struct

from deceiver.core.errors import InputError, JobError
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.metrics import read_metrics
from deceiver.core.runs.session import Session
from deceiver.core.runs.state import Process, RunState, Stage
from deceiver.core.runs.store import create_run, delete_run, find_run, list_runs


class Nothing(Struct):
    seed: int = 0


def new_run(name=None):
    return create_run("test", Nothing(), seed=0, stem="pong", name=name)


class Counting:
    total = 10

    def __init__(self, loss=float):
        self.done, self.loss, self.first = 0, loss, None

    def run(self):
        self.first = self.done
        while self.done < self.total:
            self.done += 1
            yield {"loss": self.loss(self.done)}

    def state(self):
        return {"done": self.done}

    def restore(self, state):
        self.done = state["done"]


def count(run, loop, watch=None):
    def job(session):
        session.plan([Stage("count", 10, "steps")])
        session.drive("count", loop, log_every=2, save_every=3)

    Session(run, watch).execute(job)


def test_a_finished_run_has_averaged_metrics_and_no_checkpoints():
    count(run := new_run(), Counting())
    assert run.state().status == "finished"
    assert list(read_metrics(run.metrics_path)["loss"].values) == [1.5, 3.5, 5.5, 7.5, 9.5]
    assert not run.checkpoints.exists()


def full_disk(step):
    if step == 8:
        raise OSError(errno.ENOSPC, "No space left on device")
    return 0.0


@pytest.mark.parametrize(
    ("loss", "message"),
    [(lambda step: float("nan") if step == 8 else 0, "loss became nan"), (full_disk, "No space")],
)
def test_a_failure_is_recorded_and_the_last_good_checkpoint_survives(loss, message):
    run = new_run()
    with pytest.raises(JobError, match=message):
        count(run, Counting(loss))
    assert run.state().status == "failed"
    assert message in run.state().error
    count(run, loop := Counting())
    assert (loop.first, run.state().status, run.state().error) == (6, "finished", "")


def test_weights_that_diverge_behind_a_finite_loss_replace_no_checkpoint():
    class Diverging(Counting):
        def state(self):
            return super().state() | {"weights": torch.tensor([1.0, 1.0 if self.done < 9 else torch.inf])}

    with pytest.raises(JobError, match=r"diverged: state\.weights is no longer finite"):
        count(run := new_run(), Diverging())
    assert run.state().status == "failed"
    count(run, loop := Counting())
    assert loop.first == 6


@pytest.mark.parametrize("damage", [lambda whole: whole[:-9], lambda whole: whole.replace(b", 6]", b", 7]")])
def test_a_damaged_checkpoint_gives_way_to_the_one_before_and_two_are_left_for_a_copy_to_replace(damage):
    with pytest.raises(JobError):
        count(run := new_run(), Counting(full_disk))
    older, newest = (run.checkpoints / f"{name}.safetensors" for name in ("count", "count-b"))
    whole = older.read_bytes()
    older.write_bytes(b"")
    newest.write_bytes(damaged := damage(newest.read_bytes()))
    with pytest.raises(JobError, match=r"count\.safetensors is damaged.*\n.*count-b\.safetensors is damaged"):
        count(run, Counting())
    assert (run.state().status, newest.read_bytes()) == ("failed", damaged)
    older.write_bytes(whole)
    count(run, loop := Counting())
    assert loop.first == 3
    assert "count-b.safetensors is damaged" in run.state().notes[0]


def test_an_end_that_cannot_be_recorded_is_a_failure_and_keeps_the_checkpoint():
    def block(step):
        if step == 10:
            (run.path / ".state.json.partial").mkdir()
        return 0.0

    with pytest.raises(JobError, match="end is not recorded"):
        count(run := new_run(), Counting(block))
    assert (run.checkpoints / "count.safetensors").exists()


@pytest.mark.parametrize("name", ["log.txt", "metrics.jsonl", "lock", "checkpoints"])
def test_a_strangers_link_leads_no_write_out_of_the_run(name, tmp_path):
    run, outside = new_run(), tmp_path / "outside"
    (run.path / name).symlink_to(outside)
    with pytest.raises(InputError, match=f"{name} links to a place outside"), run.locked():
        count(run, Counting())
    assert not outside.exists()


def test_a_run_whose_checkpoint_is_gone_is_not_started_over():
    run = new_run()
    with pytest.raises(JobError):
        count(run, Counting(full_disk))
    shutil.rmtree(run.checkpoints)
    with pytest.raises(JobError, match="is missing, and starting over"):
        count(run, loop := Counting())
    assert loop.first is None


def test_a_run_that_is_moved_stops_and_resumes_from_its_new_place(tmp_path):
    run = new_run()

    def move(step):
        if step == 5:
            run.path.rename(tmp_path / "moved")
        return 0.0

    with pytest.raises(JobError, match="was moved"):
        count(run, Counting(move))
    assert not run.path.exists()
    count(RunFolder(tmp_path / "moved"), loop := Counting())
    assert loop.first == 3


def test_a_copy_of_a_running_run_is_not_running(tmp_path):
    run, seen = new_run(), []

    def copy(session):
        copied = shutil.copytree(run.path, tmp_path / "copy", ignore=shutil.ignore_patterns(".*"))
        seen.extend([run.state().status, RunFolder(copied).state().status])

    Session(run).execute(copy)
    assert seen == ["running", "interrupted"]


def test_a_config_that_has_lost_settings_is_damaged():
    run = new_run()
    run.config_path.write_text("")
    with pytest.raises(InputError, match="settings are missing"):
        run.config(Nothing)


def test_a_watcher_that_dies_does_not_take_the_run_with_it():
    def closed_pipe(state):
        raise SystemExit(1)

    count(run := new_run(), Counting(), closed_pipe)
    assert run.state().status == "finished"


def test_the_time_left_covers_every_stage():
    stages = [Stage("a", 100, "steps", 0.5, done=60, seconds=30), Stage("b", 10, "updates", 7.0)]
    state = RunState(Process.current(), 0, stage="a", stages=stages)
    assert (state.seconds_left, state.speed, state.progress) == (90, 2, 0.25)


def test_a_run_on_another_host_is_judged_by_its_heartbeat():
    run = new_run()
    for age, status in ((5, "running"), (500, "interrupted")):
        run.write_json("state.json", RunState(Process("elsewhere", 1, 0), time.time() - age))
        assert run.state().status == status


def test_a_reused_process_id_does_not_keep_a_run_alive():
    run, me = new_run(), Process.current()
    run.write_json("state.json", RunState(Process(me.host, me.pid, me.started - 100), time.time()))
    assert run.state().status == "interrupted"


def test_names_count_up_and_are_never_reused_while_they_exist():
    assert [new_run().name, new_run("pong-7").name, new_run().name] == ["pong-1", "pong-7", "pong-8"]
    with pytest.raises(InputError, match="exists already"):
        new_run("pong-7")
    assert (find_run(None).name, len(list_runs())) == ("pong-8", 3)


@pytest.mark.parametrize(
    "name", ["../out", "a/b", "/tmp/a", "..", ".hidden", "", "-x", "a b", "a\n", "é" * 101]
)
def test_a_name_cannot_leave_the_runs_folder(name, tmp_path):
    with pytest.raises(InputError, match="cannot name a run"):
        new_run(name)
    assert not list(tmp_path.iterdir())


def test_one_writer_at_a_time_and_no_deleting_under_it():
    run = new_run()
    with run.locked():
        with pytest.raises(InputError, match="already running"), run.locked():
            pass
        with pytest.raises(InputError, match="already running"):
            delete_run(run)
    delete_run(run)
    assert not list(run.path.parent.iterdir())


def test_a_folder_that_is_no_run_is_never_deleted(runs_folder):
    (runs_folder / "thesis").mkdir(parents=True)
    (runs_folder / "thesis" / "manifest.json").write_text('{"name": "a web page"}')
    with pytest.raises(InputError, match="not a Deceiver run"):
        delete_run(RunFolder(runs_folder / "thesis"))
    assert (runs_folder / "thesis").exists()


def test_a_run_from_a_newer_format_asks_for_an_upgrade():
    run = new_run()
    (run.path / "manifest.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(InputError, match="Upgrade"):
        find_run(run.name)


def test_what_was_reported_before_a_checkpoint_is_on_disk_with_it():
    session = Session(run := new_run())
    session.plan([Stage("count", 10, "steps")])
    session.report(score=3)
    session.save("count", Counting())
    assert run.state().results == {"score": 3}
