import json
import os
import re
import signal
import subprocess
import sys
import time

import pytest

from deceiver.core.methods.clips.outputs import Outputs
from deceiver.core.runs.folder import RunFolder

SMOKE = ("run", "boxing", "--preset", "smoke", "--set", "threads=1")
STABLE_KEYS = {
    "name",
    "status",
    "config",
    "env_steps",
    "updates",
    "score",
    "score_clipped",
    "weights_sha256",
    "synthetic",
}


@pytest.fixture
def start():
    processes = []

    def started(*arguments):
        command = [sys.executable, "-m", "deceiver", *arguments]
        processes.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL))
        return processes[-1]

    yield started
    for process in processes:
        with process:
            process.kill()


def wait_for(condition, process):
    while not condition():
        assert process.poll() is None, "the run ended first"
        time.sleep(0.005)


def logged(run, text):
    return run.log_path.read_text().count(text) if run.log_path.exists() else 0


def test_after_kill_9_in_every_stage_a_run_ends_as_an_unbroken_one(start, smoke_run, runs_folder):
    run = RunFolder(runs_folder / "killed")
    process = start(
        *SMOKE, "--name", "killed", "--set", "checkpoint.every_seconds=0.1", "--set", "device=cpu"
    )
    stages = ("agent", "predictor", "held-out-play", "diffusion-shared", "diffusion-negative", "generate")
    moments = [(run.checkpoints / f"{stage}.safetensors").exists for stage in stages]
    for moment in [*moments, lambda: logged(run, "evaluate: at")]:
        wait_for(moment, process)
        process.kill()
        process.wait()
        assert run.state().status == "interrupted"
        process = start("resume", "killed", "--json")
    ended = json.loads(process.communicate()[0])
    assert ended["status"] == "finished"
    assert logged(run, re.search(r"agent: at \S+ of", smoke_run.log_path.read_text())[0]) == 1
    assert run.state().results == smoke_run.state().results
    assert Outputs(run).report().quality == Outputs(smoke_run).report().quality


def test_ctrl_c_sigterm_and_stop_each_save_and_exit(start, deceiver, runs_folder):
    run, steps = RunFolder(runs_folder / "long"), [0]
    process = start(*SMOKE, "--name", "long", "--method", "none", "--steps", "1000000", "--json")
    for ask in (signal.SIGINT, signal.SIGTERM, "stop"):
        wait_for(lambda: logged(run, f"agent: at {steps[-1]:,} of" if steps[-1] else "agent: at"), process)
        if ask == "stop":
            assert "already running" in deceiver("resume", "long", status=2).stderr
            assert deceiver("stop", "--json").json()["status"] == "stopped"
        else:
            process.send_signal(ask)
        summary = json.loads(process.communicate()[0])
        assert (process.returncode, summary["status"]) == (0, "stopped")
        assert summary["env_steps"] > steps[-1]
        steps.append(summary["env_steps"])
        if ask != "stop":
            process = start("resume", "--json")


def test_reports_of_a_finished_run(deceiver, smoke_copy):
    shown = deceiver("show", "--json").json()
    assert set(shown) > STABLE_KEYS
    assert shown["predictor"][0]["kept"] == 1
    assert set(shown["quality"]["positive"]["generated"]) == {"density", "coverage", "memorised", "damaged"}
    assert "confirmed by the emulator" in deceiver("show", smoke_copy.path).stdout
    before = smoke_copy.state_path.read_bytes()
    assert deceiver("runs", "--json").json() == [deceiver("resume", "smoke", "--json").json()]
    assert deceiver("eval", "--json").json()["score"] == shown["score"]
    assert "not running" in deceiver("stop", "smoke").stderr
    assert "exists already" in deceiver(*SMOKE, "--name", "smoke", status=2).stderr
    assert "has finished" in deceiver("resume", "--set", "synthetic.weight=0.3", status=2).stderr
    assert smoke_copy.state_path.read_bytes() == before


def test_a_damaged_run_hides_no_other_and_names_are_not_markup(deceiver, smoke_copy, runs_folder):
    smoke_copy.path.rename(runs_folder / "[bold]x")
    (runs_folder / "broken").mkdir()
    listed = deceiver("runs")
    assert "[bold]x" in listed.stdout
    assert "broken" in listed.stderr


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (("run", "pnog"), "pong"),
        (("run", "pong", "--set", "agent.gama=1"), "agent.gama"),
        (("run", "pong", "--steps", "0"), "steps"),
        (("run", "pong", "--config", "absent.toml"), "absent.toml"),
        (("run", "pong", "--name", "../up"), "../up"),
        (("show", "nobody"), "nobody"),
        (("eval",), "no run with an Atari agent"),
        (("bench", "tetris"), "tetris"),
    ],
)
def test_wrong_input_exits_2_and_is_named(deceiver, runs_folder, arguments, named):
    done = deceiver(*arguments, status=2)
    assert named in done.stderr
    assert not done.stdout
    assert not runs_folder.exists()


def test_a_dry_run_prices_every_stage_and_writes_nothing(deceiver, runs_folder):
    plan = deceiver(*SMOKE, "--seed", "3", "--dry-run", "--json").json()
    assert (plan["config"]["seed"], plan["config"]["steps"]) == (3, 3000)
    assert {"agent", "predictor", "diffusion positive", "generate", "evaluate"} < {
        s["name"] for s in plan["stages"]
    }
    assert plan["seconds"] == pytest.approx(sum(stage["seconds"] for stage in plan["stages"]))
    assert min(plan["memory_bytes"], plan["disk_bytes"]) > 5000 * 84 * 84
    assert not runs_folder.exists()


@pytest.mark.parametrize(
    ("words", "expected"),
    [("run boxi", "boxing"), ("show sm", "smoke"), ("run pong --set eval.epi", "eval.episodes=")],
)
def test_shell_completion(smoke_copy, words, expected):
    shell = {
        "_DECEIVER_COMPLETE": "complete_bash",
        "COMP_WORDS": f"deceiver {words}",
        "COMP_CWORD": str(len(words.split())),
    }
    assert subprocess.check_output(
        [sys.executable, "-m", "deceiver"], env=os.environ | shell, text=True
    ).split() == [expected]


@pytest.mark.parametrize("arguments", [["--help"], ["runs"], ["show"]])
def test_looking_at_runs_imports_no_torch(smoke_copy, arguments):
    command = [sys.executable, "-X", "importtime", "-m", "deceiver", *arguments]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert "typer" in imports
    assert "torch" not in imports


def test_help_loads_nothing_that_only_a_command_needs():
    code = "import sys, deceiver.console.cli.app; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"msgspec", "numpy", "psutil", "torch"} & set(loaded.split())
