from pathlib import Path

from deceiver.core.jobs import execute
from deceiver.core.mario.design.run import GanConfig, create_gan_run
from deceiver.core.mario.level_files import read_level
from deceiver.core.settings import resolve


async def test_a_gan_run_shows_its_curves_and_levels_and_leads_to_generating(console):
    execute(create_gan_run(resolve(GanConfig, {"gan.steps": 2, "checkpoint_steps": 1})))
    async with console() as user:
        await user.sees("mario-gan", "Pattern KL")
        await user.press("2")
        await user.sees("need repair")
        await user.press("3")
        await user.sees("unsearched")
        await user.press("c")
        await user.sees("$ deceiver mario train-gan", "--steps 2")
        await user.press("escape", "L")
        await user.sees("$ deceiver mario generate --gan gan-1")
        await user.press("n")
        await user.sees("Train a level GAN")
        await user.press("escape")
        assert user.app.screen is user.app.runs


async def test_a_level_is_generated_previewed_and_launched(console, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    Path("levels").mkdir()
    Path("levels/[b]torn.txt").write_text("---\n-\n")
    async with console() as user:
        await user.press("L")
        await user.sees("[b]torn", "(bundled)")
        await user.press("e", "8")
        await user.sees("cannot be 8 columns wide")
        await user.press("8", "tab", "tab", "5", "enter")
        await user.sees("level-5", "finished, with", "columns 1 to 80 of 88")
        assert read_level("levels/level-5.txt").columns == 88
        await user.press("right", "p")
        await user.sees("columns 9 to 88")
        assert user.app.launched[0].arguments == ["mario", "play", str(Path.cwd() / "levels/level-5.txt")]
