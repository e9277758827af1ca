import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from deceiver.core.errors import JobError
from deceiver.core.runs.checkpoint import Checkpoint, Ring
from deceiver.core.runs.files import load_tree, save_tree
from deceiver.core.runs.metrics import MetricsReader, MetricsWriter, read_metrics


def test_a_tree_comes_back_as_it_went_in(tmp_path):
    tensor = torch.arange(24.0).view(1, 2, 3, 4).contiguous(memory_format=torch.channels_last)
    plain = {"rng": 2**100, 3: [None, "text", {"array": 1.5}]}
    tree = {
        "plain": plain,
        "tensor": tensor,
        "step": torch.tensor(3.0),
        "a": np.eye(2)[:, 0],
        "none": np.zeros((0, 5)),
    }
    save_tree(tmp_path / "tree", tree)
    loaded = load_tree(tmp_path / "tree")
    assert loaded["plain"] == plain
    assert torch.equal(loaded["tensor"], tensor)
    assert (loaded["step"].shape, loaded["a"].tolist(), loaded["none"].shape) == ((), [1, 0], (0, 5))


@pytest.mark.parametrize(
    "damage",
    [lambda b: b[:-9], lambda b: b[:-1] + b"\x01", lambda b: b"", lambda b: b.replace(b"12345", b"12346")],
)
def test_a_truncated_or_altered_file_is_refused(tmp_path, damage):
    path = tmp_path / "tree"
    save_tree(path, {"weights": np.zeros(100), "step": 12345})
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(JobError, match="damaged"):
        load_tree(path)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 25), min_size=1, max_size=8))
def test_a_ring_is_restored_from_each_checkpoint_and_its_files_stay_bounded(tmp_path_factory, growth):
    directory = tmp_path_factory.mktemp("checkpoints")
    checkpoint, rows, written = Checkpoint(directory, "a stage"), np.zeros(10, np.int64), 0
    for count in growth:
        for entry in range(written, written + count):
            rows[entry % 10] = entry + 1
        written += count
        checkpoint.save({"written": written}, {"frames": Ring(rows, written)})
        checkpoint, restored = Checkpoint(directory, "a stage"), np.zeros(10, np.int64)
        assert checkpoint.load({"frames": Ring(restored, 0)}) == {"written": written}
        assert restored.tolist() == rows.tolist()
        assert sum(len(load_tree(path)["rows"]) for path in directory.glob("*.frames.*")) < 40


@pytest.mark.parametrize("damage", [lambda path: path.write_bytes(path.read_bytes()[:-1]), Path.unlink])
def test_whichever_one_file_is_damaged_a_whole_checkpoint_is_left(tmp_path, damage):
    checkpoint, rows = Checkpoint(whole := tmp_path / "whole", "agent"), np.arange(1, 11)
    for written in (2, 4, 6, 8):
        checkpoint.save({"written": written}, {"frames": Ring(rows, written)})
    reached = []
    for file in whole.iterdir():
        damage((directory := shutil.copytree(whole, tmp_path / file.name)) / file.name)
        checkpoint, restored = Checkpoint(directory, "agent"), np.zeros(10, np.int64)
        reached.append(written := checkpoint.load({"frames": Ring(restored, 0)})["written"])
        assert restored[:written].tolist() == rows[:written].tolist()
        checkpoint.save({"written": 9}, {"frames": Ring(rows, 9)})
        assert Checkpoint(directory, "agent").load({"frames": Ring(restored, 0)}) == {"written": 9}
        assert restored[:9].tolist() == rows[:9].tolist()
    assert sorted(reached) == [6, 6, 6, 8, 8, 8]


def test_a_torn_line_is_ignored_and_what_a_resume_repeats_replaces_the_old(tmp_path):
    path = tmp_path / "metrics.jsonl"
    writer, reader = MetricsWriter(path), MetricsReader(path)
    for step in (10, 20, 30):
        writer.write(step, 1.0, {"loss": step})
    writer.close()
    with path.open("ab") as file:
        file.write(b'{"step":40,"seconds":1,"lo')
    assert reader.refresh()
    assert list(reader.series["loss"].values) == [10, 20, 30]
    assert not reader.refresh()

    writer = MetricsWriter(path)
    writer.write(20, 2.0, {"loss": -1})
    writer.close()
    assert reader.refresh()
    assert list(reader.series["loss"].values) == list(read_metrics(path)["loss"].values) == [10, -1]
