import subprocess
import sys
import time
from types import SimpleNamespace

import pytest

from deceiver.core.errors import InputError
from deceiver.core.sweeps import local
from deceiver.core.sweeps.grid import load_sweep
from deceiver.core.sweeps.plan import cost_of, in_charge
from deceiver.core.sweeps.record import find_sweep, status_of
from deceiver.core.sweeps.slurm import submit


def names(sweep):
    return [member.run.name for member in sweep.members]


def test_table_1_has_the_papers_seven_rows_for_each_game_and_seed():
    members = load_sweep("table1").members
    assert len(members) == 7 * 3 * 5
    assert len({member.shares for member in members} - {""}) == 3 * 5
    assert {member.config.seed for member in members[:21]} == {0}
    assert {m.config.synthetic.threshold for m in members if m.config.game == "boxing"} == {0.9}


def test_threshold_and_weight_share_generators_and_set_replaces_an_axis():
    members = load_sweep("threshold-weight", {"game": "pong", "seed": "3"}).members
    assert (len(members), len({member.shares for member in members})) == (14, 1)


def test_an_edited_file_finds_the_runs_that_it_still_has(sweep_file, runs_folder):
    (first,) = names(load_sweep(sweep_file('method = "none"')))
    (runs_folder / first).mkdir(parents=True)
    wider = names(load_sweep(sweep_file('method = ["none", "flip", "None"]\nseed = [0, 1]')))
    assert (wider[0], len(wider)) == (first, 4)
    assert first not in names(load_sweep(sweep_file('method = "none"\nsteps = 5')))


def test_a_sweep_goes_on_as_it_last_ran_and_forgets_no_run():
    first = load_sweep("does-it-help", {"method": "none", "seed": "[1, 2]"})
    with in_charge(first):
        first.members[0].run.path.mkdir()
    assert names(load_sweep("does-it-help")) == names(first)
    other = load_sweep("does-it-help", {"seed": "3,4"})
    with in_charge(other):
        assert other.record.contents().runs == [*names(other), names(first)[0]]


def test_a_grid_of_mario_gans(sweep_file):
    sweep = load_sweep(sweep_file('kind = "mario-gan"\nseed = [1, 2]'))
    assert [member.config.seed for member in sweep.members] == [1, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seeds = [1]", r"mine.toml.*'seeds'[\s\S]*seed"),
        ('game = ["pong", "pnog"]', "pnog"),
        ("seed = []", "empty list"),
        ('kind = "os:system"', "kind cannot be"),
        (f"seed = {list(range(200))}\nsteps = {list(range(1, 200))}", "39,800 runs"),
    ],
    ids=["key", "game", "empty", "kind", "huge"],
)
def test_a_wrong_file_is_refused_before_anything_runs(sweep_file, runs_folder, text, message):
    with pytest.raises(InputError, match=message):
        load_sweep(sweep_file(text))
    assert not runs_folder.exists()


def test_the_cost_counts_shared_generators_once(sweep_file, monkeypatch):
    from deceiver.core.runs.state import Stage

    stages = [Stage("generate", 100, "samples", 1.0), Stage("agent", 10, "steps", 1.0)]
    monkeypatch.setattr("deceiver.core.methods.kind.expected_stages", lambda config: stages)
    cost = cost_of(load_sweep(sweep_file("seed = [0, 1]\nsynthetic.weight = [0.1, 0.2, 0.3]")))
    assert (cost.runs_left, cost.run_seconds) == (6, 2 * 100 + 6 * 10)


@pytest.fixture
def pool_on(sweep_file, monkeypatch):
    """A pool on a made-up machine. Its processes only record their GPU, and end when they are told to."""

    def process(*arguments, env, **options):
        made = SimpleNamespace(gpu=env["CUDA_VISIBLE_DEVICES"], returncode=None)
        made.poll = lambda: made.returncode
        return made

    def make(cores, memory, gpus):
        monkeypatch.setattr(local.machine, "cores", lambda: cores)
        monkeypatch.setattr(local.machine, "free_memory_bytes", lambda: memory)
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", ",".join(gpus))
        monkeypatch.setattr("torch.cuda.device_count", lambda: len(gpus))
        monkeypatch.setattr("deceiver.core.methods.kind.expected_stages", lambda config: [])
        monkeypatch.setattr(local.subprocess, "Popen", process)
        sweep = load_sweep(sweep_file('method = "none"\nseed = [0, 1, 2, 3, 4, 5]'))
        sweep.record.folder.path.mkdir(parents=True)
        pool = local._Pool(sweep, list(sweep.members), None, 2)
        list(pool.fill())
        return pool

    return make


@pytest.mark.parametrize(
    ("cores", "memory", "gpus", "expected"),
    [
        (3, 10**12, [], [""] * 3),
        (8, 1, [], [""]),
        (8, 10**12, ["0"], ["0", "0"]),
        (8, 10**12, ["4", "7"], ["4", "7", "4", "7"]),
    ],
)
def test_the_pool_and_its_estimate_are_bounded_by_cores_memory_and_gpus(
    pool_on, cores, memory, gpus, expected
):
    pool = pool_on(cores, memory, gpus)
    assert [slot.process.gpu for slot in pool.slots] == expected
    assert cost_of(pool.sweep).runs_at_once == len(expected)


def test_a_new_run_goes_to_the_gpu_that_has_fallen_idle(pool_on):
    pool = pool_on(2, 10**12, ["4", "7"])
    pool.slots[1].process.returncode = 0
    list(pool.reap(stopping=False))
    list(pool.fill())
    assert [slot.process.gpu for slot in pool.slots] == ["4", "7"]


def test_a_sweep_shares_work_outlives_a_failure_and_then_does_only_what_is_missing(
    sweep_file, deceiver, tmp_path
):
    file = sweep_file('method = ["deceiver", "none"]\nsynthetic.threshold = [0, "auto", 1]', tiny=True)
    first = deceiver("sweep", file, "--json", status=1)
    assert first.json()["counts"] == {"finished": 3, "failed": 1}
    assert "reached confidence 1" in first.stderr
    leader, follower, failed, none = find_sweep("mine").runs()
    assert follower.summary()["generators_from"] == leader.name
    assert (status_of(failed), none.settings()["method"]) == ("failed", "none")

    again = deceiver("sweep", "mine", status=1)
    assert again.stderr.count("started") == 1
    report = deceiver("report", "mine", "--out", tmp_path / "report", "--json").json()
    assert report["left_out"] == {failed.name: "its status is failed"}
    assert {row["verdict"] for row in report["comparisons"]} == {"too few seeds to tell"}
    # The follower is charged for the generators that it did not have to train.
    (row,) = [row for row in report["runs"] if row["run"] == follower.name]
    assert row["steps"] == 160 + 1200 + 20
    assert (tmp_path / "report" / "boxing-samples.png").exists()


def test_stopping_a_sweep_saves_its_runs_and_starts_no_more(sweep_file, deceiver):
    file = sweep_file('preset = "smoke"\nmethod = "none"\nsteps = 1e6\nseed = [0, 1]')
    command = [sys.executable, "-m", "deceiver", "sweep", file, "--jobs", "1"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            while not (record := find_sweep("mine")) or not record.counts()["running"]:
                assert process.poll() is None
                time.sleep(0.05)
            assert "already running" in deceiver("sweep", file, status=2).stderr
            deceiver("sweep", "mine", "--stop")
        except BaseException:
            process.terminate()
            raise
    assert (process.returncode, record.counts()) == (0, {"stopped": 1, "waiting": 1})


@pytest.mark.parametrize("folder", ["it's $(touch ran); `touch ran` #", "100%j", "two\nlines"])
def test_text_stays_text_in_a_slurm_script(folder, tmp_path, monkeypatch):
    """Stand-ins for Slurm run the script with bash, and record what srun is given."""
    tools = {
        "sbatch": '[ "$1" = --version ] || bash "$1"; echo Submitted batch job 7',
        "srun": 'printf "%s\\n" "$@" > given',
    }
    for name, script in tools.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    monkeypatch.setenv("DECEIVER_RUNS", str(tmp_path / folder))
    (path := tmp_path / "$(touch ran).toml").write_text('game = "a:../../b"\nmethod = "none"')
    sweep = load_sweep(str(path))
    jobs = submit(sweep, minutes=5, options={"comment": "'; touch ran; '"})
    if "touch" in folder:
        assert list(jobs) == [(sweep.members[0].run.name, "7")]
        assert str(sweep.record.folder.path / "slurm") in (tmp_path / "given").read_text().splitlines()
        assert sweep.members[0].run.path.resolve().parent == tmp_path / folder
    else:
        with pytest.raises(InputError, match="Slurm cannot write to"):
            list(jobs)
    assert not (tmp_path / "ran").exists()


def test_a_sweep_for_cuda_is_planned_where_there_is_none(sweep_file, deceiver, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    planned = deceiver("sweep", sweep_file('device = "cuda"\nseed = [0, 1]'), "--dry-run", "--json")
    assert (planned.json()["runs_left"], planned.json()["seconds"]) == (2, None)
    assert "need CUDA" in planned.stderr


def test_an_absurd_number_is_refused(deceiver):
    assert "525600" in deceiver("sweep", "table1", "--stop", "--minutes", 10**30, status=2).stderr
