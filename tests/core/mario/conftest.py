import os
from pathlib import Path

import pytest

from deceiver.core.mario.level_text import parse_level


@pytest.fixture(scope="session")
def sketch():
    """A level from its lowest rows, with sky above them. Short rows are filled up with empty cells."""

    def level_of(*rows):
        width = max(map(len, rows))
        return parse_level("\n".join(row.ljust(width, "-") for row in [""] * (14 - len(rows)) + list(rows)))

    return level_of


@pytest.fixture(scope="session")
def vglc():
    if not os.environ.get("DECEIVER_VGLC"):
        pytest.skip("DECEIVER_VGLC does not name a copy of the Video Game Level Corpus")
    return Path(os.environ["DECEIVER_VGLC"])
