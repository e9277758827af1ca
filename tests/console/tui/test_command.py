import subprocess

import psutil
import pytest

from deceiver.core.bench.terminal import in_terminal
from deceiver.core.errors import JobError
from deceiver.core.runs.detached import DECEIVER


def test_the_console_runs_in_a_real_terminal_without_torch_and_quits(copy_run):
    copy_run("run")
    with in_terminal([*DECEIVER, "tui"], {}, 100, 30) as terminal:
        terminal.wait_for("finished")
        for key, text in (
            ("4", "look closer"),
            ("L", "(bundled)"),
            ("\x1b[27u", "keeps"),
            ("S", "mario-paper"),
            ("r", "Where"),
            ("\x1b[27u", "Overview"),
            ("\x1b[27u", "keeps"),
            ("N", "deceiver mario train"),
            ("\x1b[27u", "keeps"),
            ("c", "Clone run"),
        ):
            terminal.press(key)
            terminal.wait_for(text)
        libraries = " ".join(mapping.path for mapping in psutil.Process(terminal.process.pid).memory_maps())
        assert "numpy" in libraries
        assert "torch" not in libraries
        terminal.press("\x11")
        with pytest.raises(JobError, match="ended, with status 0"):
            terminal.rest(300)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "needs a terminal"),
        (("--theme", "mauve"), "no theme called 'mauve'"),
        (("--sweep", "nope"), "no sweep called"),
        (("nope",), "no run called"),
    ],
)
def test_a_mistake_gets_a_message(arguments, cause):
    done = subprocess.run(
        [*DECEIVER, "tui", *arguments], capture_output=True, text=True, stdin=subprocess.DEVNULL
    )
    assert done.returncode == 2
    assert cause in done.stderr
