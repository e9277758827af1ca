import asyncio

import psutil
import pytest

from deceiver.core.errors import InputError, JobError
from deceiver.core.mario.deep.run import deep_config
from deceiver.core.mario.drafts import AgentDraft
from deceiver.core.mario.learners.run import agent_config
from deceiver.core.mario.level_shelf import generate_arguments
from deceiver.core.methods.config import run_config
from deceiver.core.methods.draft import RunDraft
from deceiver.core.runs import usage
from deceiver.core.runs.detached import command_line, document_of
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.redraft import Resumption, clone_of
from deceiver.core.runs.store import create_run


def test_a_command_holds_only_what_differs_from_the_preset():
    draft = RunDraft()
    draft.values = {
        "game": "Space-Invaders",
        "preset": "quick",
        "seed": "0",
        "steps": "1e3",
        "eval.episodes": "77",
    }
    draft.name = "mine"
    assert command_line(draft.arguments()) == (
        "deceiver run space_invaders --steps 1000 --set eval.episodes=77 --name mine"
    )


def test_a_clone_has_every_setting_and_no_taken_name():
    config = run_config({"game": "boxing", "preset": "paper", "synthetic.threshold": "auto", "seed": 3})
    draft = clone_of(create_run("atari", config, seed=3, stem="run"))
    assert draft.config() == config
    draft.name = "run-1"
    with pytest.raises(InputError, match="exists already"):
        draft.arguments()


def test_a_mario_agent_has_its_own_defaults_and_is_offered_only_what_it_uses():
    draft = AgentDraft()
    draft.values = {"agent": "exact-q", "iterations": "200", "trace_decay": "0.5", "seed": "2"}
    assert command_line(draft.arguments()) == "deceiver mario train exact-q --seed 2"
    assert "trace_decay" not in draft.settings
    draft.values["agent"] = "approx-q"
    assert command_line(draft.arguments()).endswith(
        "approx-q --seed 2 --iterations 200 --set trace_decay=0.5"
    )
    draft.values["levels"] = "nowhere"
    with pytest.raises(InputError, match="no file or folder nowhere"):
        draft.arguments()


def test_a_clone_of_a_mario_agent_has_every_setting():
    config = agent_config({"agent": "exact-q", "learning_rate": 0.01, "level_seed": 3})
    assert clone_of(create_run("mario-agent", config, seed=0, stem="run")).config() == config


def test_the_deep_agent_has_settings_of_its_own(tmp_path):
    draft = AgentDraft("deep")
    draft.values |= {"iterations": "5", "steps": "1e3", "agent.width": "16"}
    assert command_line(draft.arguments()) == "deceiver mario train deep --steps 1000 --set agent.width=16"
    config = deep_config({"levels": str(tmp_path), "source": "one-real", "play.games": 8})
    clone = clone_of(create_run("mario-deep", config, seed=0, stem="run"))
    assert (clone.config(), clone.arguments()[:3]) == (config, ["mario", "train", "deep"])


def test_cloning_a_run_tries_no_module_that_it_names():
    config = run_config({"game": "strangers:Game-v0"})
    assert clone_of(create_run("atari", config, seed=0, stem="run")).timing_arguments() == []


def test_a_resumption_offers_what_may_change_and_never_names_a_run_like_an_option():
    made = create_run("atari", run_config(), seed=0, stem="run")
    run = RunFolder(made.path.rename(made.path.with_name("--help")))
    draft = Resumption(run)
    draft.values = {"synthetic.weight": "0.75"}
    assert "synthetic.threshold" in draft.settings
    assert "steps" not in draft.settings
    assert draft.arguments() == ["resume", str(run.path), "--set", "synthetic.weight=0.75"]


@pytest.mark.parametrize(
    "field", [{"gaps": "-1"}, {"seed": "²"}, {"width": "3"}, {"difficulty": "nan"}, {"gan": "x"}]
)
def test_a_wrong_request_for_a_level_is_refused(field):
    with pytest.raises(InputError, match=next(iter(field.values()))):
        generate_arguments(field)


def test_a_command_gives_its_document_or_its_complaint(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "typer.py").write_text("raise SystemExit('a file in the working directory was imported')")
    assert "pong" in asyncio.run(document_of(["games", "--json"]))
    with pytest.raises(JobError, match="no run called 'x'"):
        asyncio.run(document_of(["show", "x", "--json"]))


def test_a_cancelled_command_leaves_no_process():
    before = psutil.Process().children()
    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(document_of(["run", "pong", "--dry-run", "--json"]), 0.01))
    assert psutil.Process().children() == before


def test_gpus_are_summed_and_a_machine_may_have_none(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert usage.gpu_load() is None
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho '80, 1024, 4096'; echo '20, 0, 4096'\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    assert usage.gpu_load() == (50, 2**30, 2**33)


def test_the_clone_of_a_run_that_names_no_view_sees_pixels(pixel_run):
    assert "view" not in pixel_run.settings()
    assert clone_of(pixel_run).values["view"] == "pixels"
