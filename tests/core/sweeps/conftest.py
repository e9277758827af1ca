import pytest

TINY = """
game = "boxing"
preset = "smoke"
device = "cpu"
steps = 160
emulator = { games = 1, max_episode_steps = 600 }
agent = { warmup_steps = 100, update_every_steps = 8 }
collect = { source = "random", budget_steps = 1200 }
predictor = { samples = 1000, updates = 4, held_out_steps = 20 }
diffusion = { shared_updates = 2, updates = 2, batch_size = 2, width = 8 }
synthetic.count = 8
"""


@pytest.fixture
def sweep_file(tmp_path):
    def write(text, *, tiny=False):
        (tmp_path / "mine.toml").write_text(TINY * tiny + text)
        return str(tmp_path / "mine.toml")

    return write
