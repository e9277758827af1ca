"""A real run, in this process, that stops once it has shown what a benchmark is after."""

import os
from collections.abc import Callable
from unittest.mock import patch

from deceiver.core.jobs import execute
from deceiver.core.methods.config import RunConfig
from deceiver.core.methods.launch import create_training_run
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.state import RunState


def run_until(config: RunConfig, enough: Callable[[RunState], bool], folder: str) -> RunFolder:
    """Its runs folder is `folder`, so that it neither meets the user's runs nor takes their generators."""
    with patch.dict(os.environ, DECEIVER_RUNS=folder):
        run = create_training_run(config)

        def watch(state: RunState) -> None:
            if enough(state):
                run.request_stop()

        if execute(run, watch=watch):
            raise KeyboardInterrupt
    return run
