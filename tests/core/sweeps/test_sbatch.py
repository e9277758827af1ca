import pytest

from deceiver.core.errors import InputError
from deceiver.core.sweeps.sbatch import checked_options, merged

OURS = {"mem": "1G", "gpus_per_node": 1, "cpus_per_task": 1, "requeue": True}


@pytest.mark.parametrize(
    ("key", "value", "dropped"),
    [
        ("mem-per-cpu", "2G", "mem"),
        ("--mem_per_gpu", "2G", "mem"),
        ("gres", "tmp:1G,gpu:a100:1", "gpus_per_node"),
        ("gres", "tmp:1G", None),
        ("tres-per-task", "gres/gpu=1", "gpus_per_node"),
        ("gpus", "1", "gpus_per_node"),
        ("gpus-per-task", "1", "gpus_per_node"),
        ("cpus-per-gpu", "4", "cpus_per_task"),
        ("no-requeue", "true", "requeue"),
    ],
)
def test_our_option_gives_way_to_one_that_clashes_with_it(key, value, dropped):
    assert OURS.keys() - merged(OURS, checked_options({key: value})).keys() == {dropped} - {None}


def test_the_users_value_wins_and_dependencies_add_up():
    theirs = checked_options({"cpus-per-task": "4", "dependency": "afterok:3", "exclusive": ""})
    options = merged(OURS | {"dependency": "afterany:7"}, theirs)
    assert options == OURS | {"cpus_per_task": "4", "dependency": "afterok:3,afterany:7", "exclusive": True}


@pytest.mark.parametrize(
    ("text", "minutes"), [("90", 90), ("1:30", 2), ("2:00:00", 120), ("1-2", 1560), ("1-0:30", 1470)]
)
def test_a_time_is_read_as_slurm_reads_it(text, minutes):
    assert checked_options({"time": text}) == {"time": minutes}


@pytest.mark.parametrize(
    "option", [{"time": "0"}, {"time": "1e30"}, {"ntasks": "2"}, {"array": "0-3"}, {"p": "a"}]
)
def test_an_option_that_would_break_a_run_is_refused(option):
    with pytest.raises(InputError, match=next(iter(option))):
        checked_options(option)
