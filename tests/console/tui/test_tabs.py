import numpy as np
import pytest

from deceiver.console.tui.chart import Chart
from deceiver.console.tui.pixels import motion
from deceiver.core.methods.clips.outputs import Outputs
from deceiver.core.runs.files import save_tree
from deceiver.core.views.artist import Artist


@pytest.fixture
def labelled(copy_run):
    """Four samples and four held-out steps whose confidences are 0.9, 0.7, 0.55 and 0.35."""
    run = copy_run("run", {"synthetic.threshold": 0.5}, results={"action_names": ["NOOP", "UP", "DOWN"]})
    odds = np.float32([[0.05, 0.9, 0.05], [0.1, 0.2, 0.7], [0.55, 0.4, 0.05], [0.35, 0.33, 0.32]])
    nearest = np.array([Outputs(run).real().training(sign)[0] for sign in (1, -1, 1, -1)])
    labels = {"signs": np.array([1, -1, 1, -1]), "probabilities": odds, "nearest": nearest}
    save_tree(Outputs(run).path("labels"), labels)
    held_out = {"probabilities": odds, "actions": np.array([1, 2, 1, 2]), "confirmed": np.ones(4, bool)}
    rest = {name: column[:4] for name, column in Outputs(run).read("held-out").items()}
    save_tree(Outputs(run).path("held-out"), rest | held_out)
    return run


@pytest.mark.parametrize("size", [(80, 24), (160, 60)])
async def test_every_tab_of_a_real_run_shows_its_subject(console, copy_run, size):
    copy_run("run")
    subjects = {
        "2": ("TD error", "real", "synthetic", "Q-value"),
        "3": ("Rewarded clips", "Predictor accuracy"),
        "4": ("threshold", "keeps", "look closer"),
        "5": ("Confusion",),
        "6": ("$ deceiver run boxing --preset smoke",),
        "7": ("finished",),
        "1": ("boxing · smoke · deceiver",),
    }
    async with console(size) as user:
        for key, texts in subjects.items():
            await user.press(key)
            await user.sees(*texts)
        await user.press("t", "enter", "3", "end")
        await user.sees("Diffusion loss, negative", "Latest samples")
        assert user.app.theme == "light"


async def test_the_tabs_survive_a_tiny_terminal(console, copy_run):
    copy_run("run")
    async with console((12, 6)) as user:
        await user.press("enter", *"2345671m", "escape", "L", "escape", "n", "escape")
        await user.pilot.resize_terminal(80, 24)
        await user.sees("boxing · smoke")


async def test_curves_follow_new_lines_and_the_chosen_axis(console, copy_run, log):
    run = copy_run("run")
    run.metrics_path.unlink()
    log(run, [(step, {"train/score": step % 2}) for step in range(100)])
    async with console() as user:
        await user.press("2")
        await user.sees("training")
        chart = user.app.runs.detail.pane.query(Chart).first()
        assert np.allclose(chart.traces[0].curve.y[10:90], 0.5, atol=0.1)
        await user.type("--x")
        assert chart.traces[0].curve.y.tolist() == [0, 1] * 50
        assert chart.traces[0].curve.x[-1] == 9.9
        log(run, [(100, {"train/score": 42})])
        await user.sees("training 42")
        await user.pilot.hover(chart, offset=(9, 2))
        await user.sees(") at 0s", "training 0")
        await user.pilot.click(chart, offset=(9, 2), times=2)
        await user.until(lambda: "TD error" not in user.text)
        await user.press("escape")
        await user.sees("TD error")


async def test_a_diffusion_stage_shows_its_loss_and_samples_in_the_overview(console, copy_run):
    copy_run("run", status="stopped", stage="diffusion positive")
    async with console() as user:
        await user.sees("Diffusion loss, positive", "Latest samples")
        assert "None yet" not in user.text


async def test_moving_the_threshold_shows_what_it_keeps_and_changes_no_file(console, labelled):
    before = labelled.config_path.read_bytes()
    async with console((100, 24)) as user:
        await user.press("4")
        await user.sees("keeps 3 of 4 (2 +, 1 −)", "real play: keeps 75%, 67% right", "0.350 ✗ rejected")
        await user.type("}")
        await user.sees("threshold 0.60", "keeps 2 of 4", "keeps 50%, 100% right", "0.550 ✗ rejected")
        await user.press("5")
        await user.sees("Confusion")
        assert user.line_with("UP ").strip("│ ").split()[:3] == ["UP", "100", "1"]
        await user.press("0")
        await user.until(lambda: user.line_with("UP ").strip("│ ").split()[:4] == ["UP", "50", "50", "2"])
        await user.pilot.click(offset=user.place_of("▁"))
        await user.sees("threshold 0.00", "keeps 4 of 4")
    assert labelled.config_path.read_bytes() == before


async def test_samples_are_filtered_ordered_and_opened(console, labelled):
    async with console((120, 24)) as user:
        await user.press("4")
        await user.sees("look closer")
        assert user.line_with("DOWN").split() == ["UP", "+1", "DOWN", "-1", "NOOP", "+1", "NOOP", "-1"]
        await user.type("ffbb")
        assert user.line_with("DOWN").split() == ["NOOP", "-1", "DOWN", "-1"]
        await user.press("enter", "right", "enter")
        await user.sees("Sample 2 of 2", "Next state", "Reward -1, clipped", "✓ kept", "Confidence, pooled")
        assert "0.70" in user.line_with("DOWN")


async def test_outside_atari_rewards_keep_their_size_and_no_emulator_checks_labels(
    console, labelled, as_own_game
):
    as_own_game(labelled)
    async with console((160, 40)) as user:
        await user.press("4")
        await user.sees("look closer", "67% right")
        assert user.line_with("DOWN").split()[:4] == ["UP", "+10", "DOWN", "-2.5"]
        assert "same effect" not in user.text and "clipped" not in user.text
        await user.press("5")
        await user.sees("Held-out real play", "accuracy")
        assert "confirmed" not in user.text


@pytest.mark.parametrize(
    ("chance", "distinct", "words"),
    [(0.0, 2, "without sticky actions"), (0.25, 50, "with sticky actions at 0.25")],
)
async def test_a_score_says_whether_actions_were_sticky_and_games_repeated(
    console, copy_run, chance, distinct, words
):
    copy_run("run", {"emulator.sticky_actions": chance}, results={"games": 50, "distinct_games": distinct})
    async with console((140, 40)) as user:
        await user.sees(f"   {words}")
        assert ("2 distinct games of 50 played" in user.text) == (distinct < 50)
        await user.press("2")
        await user.sees("TD error", "Score (sticky 0.25)" if chance else "Score (not sticky)")


async def test_a_long_clip_is_stepped_through_frame_by_frame(console, labelled):
    np.save(Outputs(labelled).clips_path, np.zeros((4, 12, 84, 84), np.uint8))
    async with console() as user:
        await user.press("4", "enter", "enter")
        await user.sees("Next state", " 4 ▸ 5  6  7  8  9  10  11  12 ")
        await user.press("up", "up")
        await user.sees("Frame 10 of 12")
        await user.click(" 6  7")
        await user.sees("Frame 6 of 12")


@pytest.mark.parametrize("frames", [5, 8, 12])
def test_a_card_marks_what_changed_since_the_action(frames):
    clip = np.zeros((frames, 1, frames), np.uint8)
    clip[range(frames), 0, range(frames)] = 200  # a ball that moves a pixel a frame
    (row,) = motion(clip, Artist())
    assert np.flatnonzero(row.any(axis=1)).tolist() == [3, frames - 1]
    assert row[3].argmax() == 2 and row[-1].argmax() == 0


async def test_a_damaged_output_is_named_in_its_tab_and_nowhere_else(console, copy_run):
    run = copy_run("run")
    Outputs(run).path("labels").write_bytes(b"torn")
    Outputs(run).path("preview shared").write_bytes(b"torn")
    run.metrics_path.write_bytes(
        run.metrics_path.read_bytes() + b'\xff\n[1]\n{"step":1e308,"seconds":0,"q/real":1}\n'
    )
    async with console((200, 60)) as user:
        await user.type("4]")
        await user.sees("labels.safetensors", "damaged")
        await user.press("3")
        await user.sees("preview-shared.safetensors", "Diffusion loss, positive")
        await user.press("2")
        await user.sees("TD error", "✓ finished")


async def test_seeds_are_grouped_beside_the_settings_that_differ(console, copy_run, log):
    for name, seed, weight, score in (("a", 0, 0.1, 1), ("b", 1, 0.1, 3), ("c", 0, 0.4, 9)):
        run = copy_run(name, {"seed": seed, "synthetic.weight": weight}, results={"score": score})
        run.metrics_path.unlink()
        log(run, [(step, {"train/score": score}) for step in (1, 2, 3)])
    copy_run("other-game", {"game": "pong"})
    async with console() as user:
        await user.press("down", "m")
        await user.sees("3 runs in 2 groups", "synthetic.weight", "2.0 ± 1.4")
        pair, single = user.app.screen.chart.traces
        assert np.allclose([pair.curve.y, pair.curve.spread, single.curve.y], [[2], [2**0.5], [9]])
        await user.press("g")
        assert [trace.label for trace in user.app.screen.chart.traces] == ["a", "b", "c"]
        await user.press("escape", "home", "space", "space", "m")
        await user.sees("Comparing 2 runs", "pong")


async def test_the_command_palette_runs_a_key_by_name(console, copy_run):
    copy_run("run")
    async with console() as user:
        await user.press("ctrl+p")
        await user.sees("Clone")
        await user.type("lower threshold")
        await user.sees("Try a lower threshold ([)")
        await user.press("ctrl+u")
        await user.type("help")
        await user.until(lambda: "Show every key" in user.text and "threshold" not in user.text)
        await user.press("enter")
        await user.sees("Have the run save and stop")


async def test_tabs_hints_and_the_key_bar_take_clicks(console, copy_run):
    copy_run("run")
    async with console() as user:
        for target, text in (
            ("Agent", "by steps"),
            ("by steps", "by time"),
            ("Samples", "both signs"),
            ("both signs", "f positive"),
            ("Clone", "Clone run"),
            ("▸", "Preset quick"),
            ("Cancel", "f positive"),
        ):
            await user.click(target)
            await user.sees(text)


async def test_keys_typed_before_a_tab_is_drawn_take_effect(console, copy_run):
    copy_run("run")
    async with console() as user:
        user.app.runs.action_open_tab(3)
        for action in ("next_sign", "next_order", "next_size", "look_closer"):
            await user.app.runs.action_pane(action)
        await user.sees("f positive", "b most confident")


async def test_sprites_are_shown_in_the_games_colours(console, painted_run, log):
    log(painted_run, [(1, {"diffusion/positive/loss": 1.0})])

    def colours():
        styles = (part.style for strip in user.app.screen._compositor.render_strips() for part in strip)
        return {each.triplet for style in styles if style for each in (style.color, style.bgcolor) if each}

    async with console((120, 40)) as user:
        for keys, words in (("3", "Latest samples"), ("4", "faint: before"), ("enter enter", "Next state")):
            await user.press(*keys.split())
            await user.sees(words)
            assert (0, 0, 240) in colours()
        assert (240, 0, 0) in colours()
