from pathlib import Path

import pytest

from deceiver.console.tui import command_form
from deceiver.core.sweeps.grid import load_sweep
from deceiver.core.sweeps.plan import in_charge
from deceiver.core.sweeps.record import find_sweep, list_sweeps


def recorded(name, text):
    Path(f"{name}.toml").write_text(text)
    with in_charge(sweep := load_sweep(f"{name}.toml")):
        return sweep


@pytest.fixture
def _stopped_afterwards():
    """A sweep's runs outlive it."""
    yield
    for record in list_sweeps():
        record.stop()


@pytest.mark.usefixtures("_stopped_afterwards")
async def test_a_file_is_costed_started_and_stopped_and_its_run_opened(console, monkeypatch):
    monkeypatch.setattr(command_form, "TRIAL_DELAY_SECONDS", 0.2)
    Path("[b]x.toml").write_text('kind = "mario-agent"\nagent = "heuristic"\nseed = [0, 1]\niterations = 1e5')
    async with console() as user:
        await user.press("S", "n")
        await user.sees("Which sweep?")
        await user.press("[", "right", "enter", "down", "down", "1")
        await user.sees("2 of 2 runs are left", "$ deceiver sweep '[b]x.toml' --jobs 1", "seed        0, 1")
        await user.press("ctrl+s")
        await user.sees("1 running  1 waiting", "s Stop")
        await user.press("s")
        await user.sees("1 stopped  1 waiting", "r continue")
        await user.press("enter", "down", "enter")
        await user.is_told("has not started")
        await user.press("up", "enter")
        assert user.app.screen is user.app.runs
        assert user.app.runs.selected.run == find_sweep("b-x").runs()[0]
        await user.press("c")
        await user.sees("$ deceiver mario train heuristic --iterations 100000")


async def test_scores_so_far_come_with_the_reports_verdict(console, copy_run, log):
    sweep = recorded(
        "mine", 'game = "boxing"\npreset = "smoke"\nmethod = ["none", "flip"]\nseed = [0, 1, 2, 3, 4]'
    )
    for member in sweep.members[:8]:
        method, seed = member.config.method, member.config.seed
        run = copy_run(member.run.name, {"method": method, "seed": seed})
        run.metrics_path.unlink()
        score, steps = seed**2 + 20 * (method == "flip"), run.settings()["steps"]
        log(run, [(steps, {"eval/score": score, "eval/score_clipped": score, "eval/env_steps": steps})])
    async with console((120, 30), sweep="mine") as user:
        await user.sees("8 finished  2 waiting", "): flip is better than none.")
        # The middle half of 0, 1, 4 and 9.
        assert "4 2.50" in " ".join(user.line_with("  none  ").split())
        assert "4 22.50" in " ".join(user.line_with("  flip  ").split())
        await user.press("w", "down", "right", "ctrl+y")
        assert user.app.clipboard == "deceiver report mine --out report-mine --tensorboard"
        await user.press("down", "right", "ctrl+y")
        assert user.app.clipboard.endswith("--tensorboard --force")
        await user.press("escape", "m")
        await user.sees("Comparing 8 runs in 2 groups")


async def test_a_damaged_record_hides_no_other_and_can_be_forgotten(console):
    torn, _ = (recorded(name, 'kind = "mario-agent"\nseed = [5, 6]') for name in ("torn", "whole"))
    torn.record.contents_path.write_text("{")
    torn.members[0].run.path.mkdir()
    async with console() as user:
        await user.press("ctrl+p", "t", "o", "r", "n")
        await user.sees("Go to this sweep")
        await user.click("Go to this sweep")
        await user.sees("sweep.json", "damaged", "5, 6")
        assert "stopped" in user.line_with(" whole ")
        await user.press("s", "w", "m", "2", "1", "?")
        await user.sees("Start a sweep from a TOML file")
        await user.press("escape", "d", "y")
        await user.until(lambda: "torn" not in user.text)
    assert not torn.record.folder.path.exists()
    assert torn.members[0].run.path.exists()


async def test_only_marked_runs_are_compared_across_sticky_actions(console, copy_run):
    for seed, chance in enumerate((0.0, 0.25, 0.25)):
        copy_run(f"run-{seed}", {"seed": seed, "emulator.sticky_actions": chance})
    async with console((120, 30)) as user:
        assert "0.25" in user.line_with(" run-1 ")
        await user.press("m")
        await user.sees("Comparing 2 runs in 1 group", "sticky", "0.25")
        await user.press("escape", "space", "end", "space", "m")
        await user.sees("Comparing 2 runs, on 2 different tasks")
