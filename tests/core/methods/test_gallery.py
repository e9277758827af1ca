import numpy as np
import pytest

from deceiver.core.errors import InputError, JobError
from deceiver.core.methods.clips.outputs import Outputs, Samples
from deceiver.core.methods.deceiver.denoising import fresh_samples
from deceiver.core.methods.deceiver.models import load_predictor
from deceiver.core.methods.gallery import Gallery, RunGalleries, Selection, change
from deceiver.core.methods.inspection import read_preview, versions
from deceiver.core.runs.files import save_tree
from deceiver.core.training.evaluation import evaluate_run
from deceiver.core.training.showing import Showing

FOUR = Gallery.of(
    Samples(
        np.zeros((4, 5, 2, 2), np.uint8),
        np.array([-1, 1, -1, 1]),
        np.array([[0.25, 0.75], [0.625, 0.375], [1, 0], [0.125, 0.875]], np.float32),
        np.zeros(4, np.int64),
    )
)


@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        (Selection(), [0, 1, 2, 3]),
        (Selection(sign=1), [1, 3]),
        (Selection(action=0), [1, 2]),
        (Selection(verdict="kept"), [0, 2, 3]),
        (Selection(verdict="rejected"), [1]),
        (Selection(order="confidence"), [2, 3, 0, 1]),
        (Selection(order="action"), [1, 2, 0, 3]),
        (Selection(order="reward"), [1, 3, 0, 2]),
        (Selection(action=1, verdict="kept", order="confidence", reverse=True), [0, 3]),
    ],
)
def test_a_selection_filters_and_sorts(selection, expected):
    assert selection.indices(FOUR, 0.75).tolist() == expected


def test_unlabelled_clips_pass_the_filters_that_need_a_label():
    selection = Selection(sign=-1, action=1, verdict="rejected", order="confidence")
    assert selection.indices(Gallery(FOUR.clips, FOUR.signs), 0.75).tolist() == [0, 2]


def test_change_is_signed_and_ignores_faint_noise():
    before, after = np.array([[200, 10, 100, 100], [10, 200, 115, 84]], np.uint8)
    assert change(before, after).tolist() == [-190, 190, 0, -16]


def test_a_colour_changes_even_if_its_brightness_does_not():
    before, after = np.uint8([[[200, 0, 0], [0, 0, 90], [9, 9, 9]], [[0, 100, 0], [0, 0, 0], [9, 20, 9]]])
    assert change(before, after, in_colour=True).tolist() == [200, -90, 0]


def test_the_galleries_agree_with_what_the_run_reported(smoke_run):
    run, reported = RunGalleries(smoke_run), smoke_run.summary()["synthetic"]
    synthetic = run.galleries["synthetic"]
    assert (len(synthetic), synthetic.kept(run.threshold).sum()) == (reported["generated"], reported["kept"])
    assert set(run.galleries["previews"].signs) == {-1, 0, 1}
    assert (run.galleries["real"].actions == Outputs(smoke_run).real().actions).all()


def test_refresh_finds_what_a_run_writes_later_and_rereads_nothing_else(smoke_copy, tmp_path):
    labels = Outputs(smoke_copy).path("labels")
    labels.rename(tmp_path / "labels")
    run = RunGalleries(smoke_copy)
    real = run.real
    assert list(run.galleries) == ["previews", "real"]
    assert not run.refresh()
    (tmp_path / "labels").rename(labels)
    assert run.refresh()
    assert list(run.galleries) == ["synthetic", "previews", "real"]
    assert run.real is real


def test_a_file_that_is_damaged_later_leaves_the_galleries_as_they_were(smoke_copy):
    run = RunGalleries(smoke_copy)
    before = dict(run.galleries)
    Outputs(smoke_copy).path("labels").write_bytes(b"torn")
    with pytest.raises(JobError, match=r"labels\.safetensors is damaged"):
        run.refresh()
    assert run.galleries == before


def test_fresh_samples_are_labelled_at_their_last_step_and_follow_their_seed(smoke_run):
    *noisy, last = fresh_samples(smoke_run, count=4, seed=0)
    assert [emerging.step for emerging in (*noisy, last)] == list(range(1, last.steps + 1))
    assert all(emerging.gallery.actions is None for emerging in noisy)
    real, gallery = Outputs(smoke_run).real(), last.gallery
    assert real.signs[gallery.nearest].tolist() == gallery.signs.tolist() == [1, 1, -1, -1]
    assert not real.held_out[gallery.nearest].any()
    assert (gallery.probabilities == load_predictor(smoke_run).probabilities(gallery.clips)).all()
    same, other = (next(fresh_samples(smoke_run, count=4, seed=seed)).gallery.clips for seed in (0, 1))
    assert (same == noisy[0].gallery.clips).all()
    assert (same != other).any()


def test_fresh_samples_need_only_one_signs_model(smoke_copy):
    Outputs(smoke_copy).path("diffusion negative").unlink()
    assert next(fresh_samples(smoke_copy, count=3, seed=0)).gallery.signs.tolist() == [1, 1, 1]
    Outputs(smoke_copy).path("diffusion positive").unlink()
    with pytest.raises(InputError, match="no diffusion model"):
        next(fresh_samples(smoke_copy, count=3, seed=0))


def test_the_game_on_show_is_the_one_that_evaluation_plays(smoke_run):
    (episode,), _ = evaluate_run(smoke_run, {"eval.episodes": 1, "emulator.max_episode_steps": 400})
    showing = Showing(smoke_run)
    for _ in range(400):
        showing.step()
    assert (showing.game.score, showing.game.steps) == (episode.score, episode.steps)
    stack = showing.episode.stack
    showing.begin(0)
    for _ in range(400):
        showing.step()
    assert (showing.episode.stack == stack).all()


def test_a_preview_is_of_the_newest_round_that_has_one(smoke_copy):
    second, clips = Outputs(smoke_copy, 2), np.ones((1, 5, 84, 84), np.uint8)
    shared, before = read_preview(smoke_copy, "shared"), versions(smoke_copy)["positive"]
    second.directory.mkdir()
    save_tree(second.path("preview positive"), {"clips": clips})
    assert np.array_equal(read_preview(smoke_copy, "positive"), clips)
    assert versions(smoke_copy)["positive"] != before
    second.path("labels").touch()
    assert np.array_equal(read_preview(smoke_copy, "shared"), shared) and len(shared) == 6
