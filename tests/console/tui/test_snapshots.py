"""The runs are copies of a real one, with every figure that a machine could change pinned."""

import asyncio
import math

import pytest

from deceiver.console.tui.app import Console
from deceiver.core.runs.state import Stage


@pytest.fixture(autouse=True)
def _no_meters(monkeypatch):
    monkeypatch.setattr(Console, "_measure_loads", lambda self: asyncio.sleep(0))


@pytest.fixture
def runs(copy_run, log):
    stages = [Stage("agent", 3000, "steps", 0.01, 1000, 10), Stage("predictor", 30, "updates", 1.0)]
    synthetic = {"generated": 64, "kept": 40, "threshold": 0.5}
    for seed, status in enumerate(("failed", "stopped", "finished")):
        results = {
            "score": 2.0 * seed,
            "score_random": 0.5,
            "view": "sprites",
            "evaluated_at": 1000,
            "games": 10,
            "distinct_games": 7,
            "env_steps": 1000,
            "updates": 50,
            "synthetic": synthetic,
        }
        state = {"status": status, "stage": "agent", "stages": stages, "seconds": 10, "notes": []}
        settings = {"method": "deceiver" if seed else "none", "seed": seed}
        error = "The disk is full." * (not seed)
        run = copy_run(f"boxing-{seed}", settings, results=results, error=error, **state)
        run.log_path.write_text("2027-01-01 12:00:00 failed\n")
        run.metrics_path.unlink()
        waves = (
            (step, math.sqrt(step) * (seed + 1) / 9 + math.sin(step / 47)) for step in range(7, 1000, 13)
        )
        log(
            run,
            [
                (step, {"train/score": y, "td_error/real": y, "td_error/synthetic": 9 - y})
                for step, y in waves
            ],
        )


async def _settle(pilot):
    for _ in range(3):
        await pilot.pause()


def test_welcome(snap_compare):
    assert snap_compare(Console(), run_before=_settle)


@pytest.mark.usefixtures("runs")
@pytest.mark.parametrize(
    ("theme", "keys"),
    [("dark", ["down"]), ("dark", ["end"]), ("light", ["2"]), ("dark", ["m"])],
    ids=["overview", "crashed", "agent", "comparison"],
)
def test_screen(snap_compare, theme, keys):
    async def press(pilot):
        await pilot.press(*keys)
        await _settle(pilot)

    assert snap_compare(Console(theme), run_before=press)
