"""`--method FILE.npz`."""

import numpy as np
import pytest

import deceiver
from deceiver.core.methods.gallery import RunGalleries
from deceiver.core.reports.findings import findings_of
from deceiver.core.reports.report import write_report

BRIEF = {"agent.update_every_steps": 100, "emulator.max_episode_steps": 400, "threads": 1}


@pytest.fixture
def made(smoke_run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return deceiver.open_run(smoke_run.path).samples("real")


def boxing(method, steps=2400, **settings):
    return deceiver.run(
        "boxing", preset="smoke", method=method, seed=1, steps=steps, settings=BRIEF | settings
    )


def test_a_files_samples_are_mixed_in_measured_shown_and_kept_for_a_resume(made, stopping_at, tmp_path):
    made.rewards *= 2
    made.save("theirs.npz")
    unbroken = boxing("theirs.npz")
    stopping_at("agent", 900)
    run = boxing("theirs.npz")
    (tmp_path / "theirs.npz").unlink()
    assert run.resume().summary()["weights_sha256"] == unbroken.summary()["weights_sha256"]
    assert run.metrics()["q/synthetic"].steps[0] == run.metrics()["q/real"].steps[0]
    assert np.array_equal(run.samples().clips, made.clips)
    assert np.array_equal(run.samples().rewards, made.rewards / 2)  # clipped, as the game's are
    galleries = RunGalleries(run.folder)
    assert np.array_equal(galleries.galleries["synthetic"].actions, made.actions)
    assert galleries.outputs.report().quality["positive"].generated.density > 0.3  # they are real, after all
    assert galleries.galleries["synthetic"].damaged.mean() < 0.5
    write_report([run.folder], tmp_path / "report")
    assert (tmp_path / "report" / "boxing-samples.png").exists()


def test_runs_on_an_edited_file_are_another_arm(made):
    runs = []
    for _ in range(2):
        made.actions = (made.actions + 1) % 18
        made.save("theirs.npz")
        runs.append(boxing("theirs.npz", 20, **{"emulator.max_episode_steps": 5}).folder)
    assert len(findings_of(runs).atari.arms) == 2


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (
            {"clips": np.zeros((1, 5, 48, 48), np.uint8)},
            r"shape \(48, 48\), and boxing has \(101, 10\).\s+.* view=pixels",
        ),
        ({"clips": np.zeros((1, 5, 4))}, r"shape \(4,\), and boxing has"),
        ({"actions": [18]}, "action 18, and those of boxing are 0 to 17"),
    ],
)
def test_a_file_that_does_not_fit_the_game_is_refused_before_there_is_a_run(
    change, cause, tmp_path, runs_folder
):
    whole = {"clips": np.zeros((1, 5, 101, 10), np.int16), "actions": [0], "rewards": [1], "terminal": [0]}
    np.savez(path := tmp_path / "theirs.npz", **whole | change)
    with pytest.raises(deceiver.InputError, match=cause):
        boxing(str(path))
    assert not runs_folder.exists()
