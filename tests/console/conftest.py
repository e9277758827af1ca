import msgspec
import numpy as np
import pytest

from deceiver.core.methods.clips.outputs import Outputs
from deceiver.core.methods.config import RunConfig
from deceiver.core.runs.files import save_tree


@pytest.fixture
def as_own_game():
    """Make a copy of a Boxing run one of a game that is not Atari's, and pays +10 or -2.5."""

    def change(run):
        run.write_config(msgspec.structs.replace(run.config(RunConfig), game="mario"))
        real = Outputs(run).read("real")
        rewards = np.where(real["rewards"] > 0, 10, 2.5).astype(np.float32) * real["rewards"]
        save_tree(Outputs(run).path("real"), real | {"rewards": rewards})

    return change
