from pathlib import Path

import pytest

from deceiver.core.errors import InputError
from deceiver.core.reports.results import runs_named
from deceiver.core.runs.store import check_new_name, create_run
from deceiver.core.sweeps.commands import report_arguments
from deceiver.core.sweeps.grid import load_sweep
from deceiver.core.sweeps.plan import in_charge


@pytest.fixture(autouse=True)
def _own_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def started(file, seed=0):
    Path(file).parent.mkdir(exist_ok=True)
    Path(file).write_text(f'kind = "mario-agent"\nseed = {seed}')
    with in_charge(sweep := load_sweep(file)):
        return sweep


@pytest.mark.parametrize(
    "stems",
    [("опыт", "проба"), ("试验", "实验"), ("a" * 45 + "1", "a" * 45 + "2"), ("я" * 99 + "1", "я" * 99 + "2")],
)
def test_files_with_different_names_are_different_sweeps(stems):
    first, second = (started(f"{stem}.toml") for stem in stems)
    assert first.name != second.name
    assert load_sweep(first.name).members == first.members
    check_new_name(first.members[0].run.name)


@pytest.mark.parametrize("other", ["a_b.toml", "A-B.toml", "a b!.toml", "elsewhere/a-b.toml"])
def test_a_second_file_for_one_name_is_refused_and_the_first_goes_on(other):
    first = started("./a-b.toml")
    with pytest.raises(InputError, match=r"share the name[\s\S]*deceiver sweep a-b"):
        started(f"./{other}", seed=1)
    assert load_sweep("a-b").members == first.members
    assert started("a-b.toml", seed=2).name == "a-b"


def test_a_file_that_has_moved_is_still_its_sweeps():
    first = started("mine.toml")
    Path("mine.toml").unlink()
    assert started("new/mine.toml").members == first.members


def test_a_file_cannot_take_a_bundled_sweeps_name():
    with pytest.raises(InputError, match="bundled"):
        started("table1.toml")


def test_a_name_of_both_a_sweep_and_a_run_is_refused_with_a_way_to_name_each():
    sweep = started("mine.toml")
    assert runs_named(["mine"]) == sweep.record.runs()
    run = create_run("mario-agent", sweep.members[0].config, seed=0, stem="", name="mine")
    with pytest.raises(InputError, match=f"sweep:mine, or the run by its path: {run.path}"):
        runs_named(["mine"])
    assert runs_named(["sweep:mine", str(run.path)]) == [*sweep.record.runs(), run]
    assert report_arguments("mine", "out")[1] == "sweep:mine"
