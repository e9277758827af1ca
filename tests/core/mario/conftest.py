import os
from itertools import islice
from pathlib import Path

import pytest

from deceiver.core.mario.levels.text import parse_level
from deceiver.core.runs.session import Session, Stopped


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


@pytest.fixture
def stop_partway():
    """Leave `run` stopped and saved after `turns` of the loop that `begin` makes from a session."""

    def stop(run, begin, turns):
        def job(session):
            training = begin(session)
            list(islice(training.run(), turns))
            session.checkpoint("train").save(training.state(), {})
            raise Stopped

        Session(run).execute(job)

    return stop
