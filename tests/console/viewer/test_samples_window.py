import shutil

import numpy as np
import pygame
import pytest

from deceiver.console.viewer.samples import SamplesScene
from deceiver.core.methods.clips.outputs import Outputs
from deceiver.core.methods.config import RunConfig
from deceiver.core.methods.gallery import RunGalleries, Selection
from deceiver.core.runs.files import save_tree
from deceiver.core.runs.folder import RunFolder
from deceiver.core.settings import resolve

COUNT = 60


@pytest.fixture
def run(pixel_run):
    """Sample n has action n % 3, confidence 0.305 + n / 100, a positive reward if n is even, and
    frames of grey n + 20 × frame. Sample 0 is instead a copy of its nearest real clip."""
    outputs, numbers = Outputs(pixel_run), np.arange(COUNT)
    probabilities = np.repeat((1 - (0.305 + numbers / 100))[:, None] / 17, 18, axis=1).astype(np.float32)
    probabilities[numbers, numbers % 3] = 0.305 + numbers / 100
    clips = np.empty((COUNT, 5, 84, 84), np.uint8)
    clips[:] = (numbers[:, None] + 20 * np.arange(5))[..., None, None]
    real = outputs.real()
    save_tree(outputs.path("real"), outputs.read("real") | {"clips": real.clips[:, :5]})
    clips[0] = real.clips[0, :5]
    np.save(outputs.clips_path, clips)
    nearest = numbers % 2 * real.training(-1)[0]
    labels = {"signs": 1 - numbers % 2 * 2, "probabilities": probabilities, "nearest": nearest}
    save_tree(outputs.path("labels"), labels)
    return pixel_run


@pytest.fixture
def user(use, run):
    return use(SamplesScene(RunGalleries(run), Selection(), threshold=0.5))


def greys_on_screen():
    pixels = pygame.surfarray.array3d(pygame.display.get_surface())
    counts = np.bincount(pixels[(pixels == pixels[..., :1]).all(axis=2)][:, 0], minlength=256)
    return dict(enumerate(counts.tolist()))


def test_keys_filter_and_sort_the_grid(user):
    assert user.reads("40 of 60 (67%)")
    user.press("r", "a", "a", "k")
    assert user.scene.shown.tolist() == [22, 28, 34, 40, 46, 52, 58]
    user.press("s")
    assert user.scene.current == 58
    user.press("v")
    assert user.scene.current == 22
    user.press("c")
    assert (len(user.scene.shown), user.scene.current) == (COUNT, 22)


def test_a_damaged_sample_is_marked_and_rejected_however_sure_its_label(use, run):
    outputs = Outputs(run)
    save_tree(outputs.path("labels"), outputs.read("labels") | {"damaged": np.arange(COUNT) >= 54})
    run.write_config(resolve(RunConfig, run.settings(), {"synthetic.drop_damaged": True}))
    user = use(SamplesScene(RunGalleries(run), Selection(verdict="rejected", reverse=True), threshold=0.5))
    assert user.scene.shown[:7].tolist() == [59, 58, 57, 56, 55, 54, 19]
    assert all(map(user.reads, ("34 of 60 (57%)", "rejected as damaged", "6 (10%)")))
    user.press("return")
    assert user.reads("rejected because it is")


def test_the_mouse_filters_and_opens(user):
    user.click("rejected")
    user.click("UP")
    assert user.scene.shown.tolist() == [2, 5, 8, 11, 14, 17]
    user.click("0.385 rejected")
    assert user.reads("Synthetic #8")


def test_the_threshold_moves_by_key_and_by_drag_and_the_run_keeps_its_own(user, run):
    settings = run.config_path.read_bytes()
    user.press("=", "=", "-")
    assert user.reads("39 of 60 (65%)")
    chart = next(target.rect for target in user.window._targets if target.drags)
    user.post(pygame.MOUSEBUTTONDOWN, button=pygame.BUTTON_LEFT, pos=chart.center)
    user.post(pygame.MOUSEMOTION, pos=(chart.left + chart.width * 0.8, 0))
    assert user.reads("10 of 60 (17%)")
    user.post(pygame.MOUSEMOTION, pos=(9999, 0))
    assert user.reads("Threshold 1.00")
    user.press("k")
    assert user.reads("No sample passes")
    user.press("t", "return", "escape")
    assert user.reads("the run's own")
    assert run.config_path.read_bytes() == settings


def test_the_grid_scrolls_to_the_chosen_sample(user):
    assert not greys_on_screen()[59 + 80] > 5000
    user.press("end")
    assert greys_on_screen()[59 + 80] > 5000
    user.press("up", "left")
    assert user.scene.current == 59 - user.scene.columns - 1


def test_the_detail_view_gives_the_label_the_frames_and_the_nearest_real_clip(user):
    user.press("right", "return")
    texts = user.texts
    assert {"FIRE", "-1", "0.315", "0.040", "rejected", "DOWNLEFTFIRE", "frame 5 of 5"} <= set(texts)
    greys = greys_on_screen()
    assert greys[81] > greys[61] > 3 * min(greys[1], greys[21], greys[41]) > 20_000
    user.wait(0.35)
    assert user.reads("frame 1 of 5")
    assert user.reads("pixels differ")
    user.press("left")
    assert user.reads("this sample is a copy of it")


@pytest.mark.parametrize("frames", [8, 12, 20])
def test_a_longer_clip_shows_every_frame_and_plays_to_its_end(use, run, frames):
    outputs, greys = Outputs(run), 50 + 9 * np.arange(frames, dtype=np.uint8)
    np.save(outputs.clips_path, np.broadcast_to(greys[:, None, None], (COUNT, frames, 84, 84)))
    real = outputs.read("real")
    save_tree(
        outputs.path("real"), real | {"clips": np.zeros((len(real["clips"]), frames, 84, 84), np.uint8)}
    )
    user = use(SamplesScene(RunGalleries(run), Selection()))
    user.press("return")
    assert user.reads(f"frame {frames} of {frames}")
    assert user.reads(f"the next state is {frames - 3} to {frames}")
    *others, state, last = sorted(greys.tolist(), key=greys_on_screen().get)
    assert (state, last) == (greys[3], greys[-1])
    assert greys_on_screen()[others[0]] > 1500
    user.press(*"." * 7)
    assert user.reads(f"frame 7 of {frames}")
    assert not user.scene.ended


def test_figures_say_what_they_are_and_what_they_were_measured_on(user):
    assert {"Predictor on real play", "or one with the same effect"} <= set(user.texts)
    assert user.reads("rewards clipped to their sign")
    user.press("return")
    assert {"Confidence in each action", "reward, clipped"} <= set(user.texts)
    assert user.reads("can add up to more than 1") and not user.reads("%")


def test_outside_atari_rewards_keep_their_size_and_no_emulator_checks_labels(use, run, as_own_game):
    as_own_game(run)
    user = use(SamplesScene(RunGalleries(run), Selection()))
    assert {"+10", "-2.5", "names the true action"} <= set(user.texts)
    assert not user.reads("same effect") and not user.reads("clipped")
    user.press("tab")
    assert user.reads("Previews") and not {"+1", "-1", "+10"} & set(user.texts)
    user.press("tab", "return")
    assert {"Real #0", "reward", "+10"} <= set(user.texts)
    user.press("escape", "f")
    user.settle()
    while user.scene.period:
        user.turn(0.31)
        user.settle()
    assert {"+10", "-2.5"} <= set(user.texts)


def test_real_samples_show_their_true_action(user, run):
    user.press("tab", "tab", "return")
    action = run.state().results["action_names"][Outputs(run).real().actions[0]]
    assert {"Real #0", "true action", action, "30 of 60"} <= set(user.texts)


def test_fresh_samples_emerge_and_are_then_labelled(use, smoke_run):
    user = use(SamplesScene(RunGalleries(smoke_run), Selection()))
    user.press("tab")
    assert user.reads("either")
    user.press("f")
    user.settle()
    assert user.reads("step 1 of")
    assert user.reads("unlabelled")
    while user.scene.period:
        user.turn(0.31)
        user.settle()
    assert user.reads("Predicted actions")
    assert user.reads("18 of 18")


def test_fresh_samples_without_a_model_get_a_notice_and_a_way_back(user, run):
    for path in Outputs(run).directory.glob("diffusion-*"):
        path.unlink()
    user.press("f")
    user.settle()
    assert user.reads("has saved no diffusion model")
    user.press("tab")
    assert user.reads("60 of 60")


def test_the_window_follows_a_run_from_nothing_to_its_samples(use, run, tmp_path):
    outputs = Outputs(run)
    later = outputs.directory.rename(tmp_path / "later")
    outputs.directory.mkdir()
    user = use(SamplesScene(RunGalleries(run), Selection()))
    user.press("tab", "return", "end", "a", "=", "space", ".", "escape")
    assert user.reads("No clips yet")
    for pattern, words in (("real*", "Real clips"), ("preview*", "Previews"), ("*", "Predicted actions")):
        for path in later.glob(pattern):
            path.rename(outputs.directory / path.name)
        user.turn(1.1)
        assert user.reads(words)


def test_a_vanished_run_is_told_once_and_can_still_be_browsed(user, run):
    shutil.rmtree(run.path)
    user.turn(1.1)
    assert user.reads("is not a whole run")
    user.press("end")
    user.turn(1.1)
    assert not user.reads("is not a whole run")
    assert greys_on_screen()[59 + 80] > 5000


def test_any_folder_name_can_be_drawn(use, run):
    name = "[b]é\t\udcff😀" + "w" * 200
    user = use(
        SamplesScene(
            RunGalleries(RunFolder(shutil.copytree(run.path, run.path.parent / name[:4]))), Selection()
        )
    )
    user.scene.notice = name + "\0"
    assert user.reads(name)


def test_nothing_is_drawn_until_something_changes(user):
    screen = pygame.display.get_surface()
    screen.fill("red")
    user.post(pygame.MOUSEMOTION, pos=(500, 300))
    user.wait(3)
    assert screen.get_at((0, 0)) == pygame.Color("red")
    user.press("right")
    assert screen.get_at((0, 0)) != pygame.Color("red")


def test_help_lists_every_key_and_the_key_that_closes_it_does_nothing_else(user):
    user.hold("/", "?")
    keys = user.scene.keys()
    assert {key.about for key in keys} <= set(user.texts)
    user.press("q")
    assert user.window.open
    assert not user.reads("Reverse the order")
    user.press("q")
    assert not user.window.open


def test_a_held_key_repeats_a_move_but_not_a_switch(user):
    for _ in range(2):
        user.hold("v")
    for _ in range(3):
        user.hold("right")
    assert user.scene.current == 56
