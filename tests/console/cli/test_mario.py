"""The `deceiver mario` commands, as real processes."""

import json
import os
import sys
from pathlib import Path

import pytest

from deceiver.core.mario.learners.run import levels_of
from deceiver.core.runs.folder import RunFolder

SKY = "-" * 40 + "\n"


def test_generated_levels_are_solved_and_made_again_from_their_seed(deceiver, tmp_path):
    request = ("mario", "generate", "--width", 60, "--gaps", 3, "--json")
    _, second = deceiver(*request, "--count", 2, "--seed", 7, "--out", tmp_path / "a").json()
    (again,) = deceiver(*request, "--seed", second["seed"], "--no-png", "--out", tmp_path / "b").json()
    assert Path(again["level"]).read_text() == Path(second["level"]).read_text()
    assert len(list((tmp_path / "a").glob("*.png"))) == 2

    (tmp_path / "a" / "wide [gap].txt").write_text(SKY * 5 + "X" * 10 + "-" * 20 + "X" * 10)
    reports = deceiver("mario", "solve", tmp_path / "a", "--json").json()
    assert [report["solved"] for report in reports] == [True, True, False]
    assert reports[2]["obstacle"] == "a gap of 20 from column 11"


def test_a_generated_level_replaces_another_only_by_force(deceiver, tmp_path):
    (mine := tmp_path / "level-0.txt").write_text("mine")
    request = ("mario", "generate", "--width", 16, "--seed", 0, "--out", tmp_path)
    deceiver(*request)
    assert mine.read_text() == "mine"
    deceiver(*request, "--force")
    assert mine.read_text() == (tmp_path / "level-0-2.txt").read_text()


def test_a_request_that_is_missed_is_shown_and_exits_1(deceiver, tmp_path):
    done = deceiver(
        "mario", "generate", "--width", 16, "--pipes", 8, "--seed", 0, "--out", tmp_path, status=1
    )
    record = json.loads((tmp_path / "level-0.json").read_text())
    assert record["missed"] == ["pipes"]
    assert [line.split()[-1] for line in done.stdout.splitlines()] == [
        "pipes",
        "8",
        str(record["got"]["pipes"]),
    ]
    assert "cannot be met in 1 of 1 levels (pipes)" in done.stderr


def test_out_of_budget_is_said_and_a_bad_file_is_named(deceiver, tmp_path):
    (tmp_path / "[b]long.txt").write_text(SKY * 5 + "X" * 40)
    assert "[b]long.txt" in (stdout := deceiver("mario", "solve", tmp_path, "--budget", 3).stdout)
    assert "out of budget" in stdout
    (tmp_path / "bad.txt").write_text(SKY * 5 + "X" * 39 + "Z")
    assert "bad.txt, line 6, column 40" in deceiver("mario", "solve", tmp_path, status=2).stderr


def test_train_gan_is_an_ordinary_run(deceiver):
    done = deceiver("mario", "train-gan", "--steps", 2, "--name", "tiny", "--json").json()
    assert (done["status"], done["updates"], done["config"]["gan"]["steps"]) == ("finished", 2, 2)
    assert "pattern_kl" in deceiver("show", "tiny").stdout


@pytest.mark.skipif(sys.platform != "linux", reason="other systems' file names are always Unicode")
def test_latin_1_file_names_are_shown_stored_and_told_apart(deceiver, tmp_path):
    (folder := tmp_path / os.fsdecode(b"l\xe9vels")).mkdir()
    (folder / os.fsdecode(b"h\xe4hle.txt")).write_text(SKY * 5 + "X" * 40)
    (folder / os.fsdecode(b"h\xf6hle.txt")).write_text(SKY * 5 + "X" * 10 + "-" * 20 + "X" * 10)
    assert r"h\xe4hle.txt" in deceiver("mario", "solve", folder).stdout
    found = deceiver("mario", "eval", "heuristic", "--levels", folder, "--maps", tmp_path, "--json").json()
    assert [Path(each["level"]).name for each in found["levels"]] == [r"h\xe4hle.txt", r"h\xf6hle.txt"]
    assert (tmp_path / os.fsdecode(b"h\xf6hle.png")).exists()
    done = deceiver("mario", "train", "heuristic", "--levels", folder, "--iterations", 1, "--json").json()
    assert r"no way through h\xf6hle" in done["notes"][0]
    assert [level.name for level in levels_of(RunFolder(Path(done["path"])))] == [r"h\xe4hle", r"h\xf6hle"]
