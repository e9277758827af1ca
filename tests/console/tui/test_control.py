import os

from deceiver.console.tui import command_form
from deceiver.core.runs.store import find_run


async def test_the_form_checks_as_it_is_typed_and_shows_the_command(console):
    async with console() as user:
        await user.sees("There are no runs in ./runs yet")
        await user.press("enter")
        await user.sees("$ deceiver run pong", "memory", "disk")
        await user.type("boxng")
        await user.sees("game called 'boxng'")
        await user.press("ctrl+s")
        assert not user.app.launched
        await user.press("backspace", "backspace", "right", "tab", "s", "tab", "n", "tab", "7", *["tab"] * 4)
        await user.type("synthetic.wei")
        await user.press("enter", "2")
        await user.sees("synthetic.weight cannot be '2'")
        await user.press("backspace", ".", "5", "ctrl+y")
        command = "deceiver run boxing --preset smoke --method none --seed 7 --set synthetic.weight=0.5"
        assert user.app.clipboard == command


async def test_the_form_offers_the_views_and_the_other_settings_follow(console):
    async with console() as user:
        await user.press("enter", "tab", "a", *["tab"] * 4, "s")
        await user.sees("$ deceiver run pong --preset atari100k")
        await user.press("tab", "tab")
        await user.type("agent.batch")
        assert "sprites" in user.line_with("View") and " 64 " in user.line_with("agent.batch_size")
        await user.press("shift+tab", "shift+tab", "p")
        assert "pixels" in user.line_with("View") and " 48 " in user.line_with("agent.batch_size")


async def test_the_form_measures_the_time_before_anything_starts(console, copy_run, monkeypatch):
    monkeypatch.setattr(command_form, "TRIAL_DELAY_SECONDS", 0)
    copy_run("run", {"method": "none"})
    async with console() as user:
        await user.press("c")
        await user.sees("· time about")
        assert user.names == ["run"]


async def test_a_run_is_cloned_outlives_the_console_and_is_stopped_resumed_and_seen_to_crash(
    console, copy_run
):
    model = copy_run("model", {"method": "none", "steps": 10**7, "eval.every_steps": 0})
    async with console() as user:
        await user.press("c", "enter")
        await user.until(lambda: user.app.runs.selected.name == "boxing-1")
        (started,) = user.app.launched
    run = find_run("boxing-1")
    assert run.settings() == model.settings()
    assert os.getsid(started.process.pid) == started.process.pid
    async with console() as user:
        await user.sees("● running")
        await user.press("d")
        await user.is_told("Stop it first")
        await user.press("s")
        await user.is_told("boxing-1 has stopped")
        started.process.wait()
        await user.press("R")
        await user.type("weight")
        await user.press("enter", "0", "ctrl+s")
        await user.sees("● running")
        assert run.settings()["synthetic.weight"] == 0
        user.app.launched[0].process.kill()
        await user.sees("✗ crashed", "its process died")
        await user.is_told("boxing-1 crashed")


async def test_a_window_that_cannot_open_says_why(console, copy_run, monkeypatch):
    for variable in ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"):
        monkeypatch.delenv(variable, raising=False)
    copy_run("run")
    async with console() as user:
        await user.press("v")
        await user.is_told("deceiver view-samples run")
        await user.is_told("--export")
