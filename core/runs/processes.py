"""Start Python in a process that neither Ctrl-C nor the closing of the terminal reaches."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO

Stream = IO[bytes] | int | None


def start_python(
    arguments: Sequence[str | Path],
    environment: Mapping[str, str],
    *,
    stdin: Stream = subprocess.DEVNULL,
    stdout: Stream = None,
    stderr: Stream = None,
) -> "subprocess.Popen[bytes]":
    """It writes UTF-8, and its `pid` is the interpreter's own. `environment` is added to this process's."""
    python, flags = sys.executable, 0
    variables = {**os.environ, "PYTHONIOENCODING": "utf-8:surrogateescape", **environment}
    if sys.platform == "win32":
        flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
        # A virtual environment's python.exe only launches the interpreter. multiprocessing skips it this way.
        python, variables["__PYVENV_LAUNCHER__"] = vars(sys)["_base_executable"], sys.executable
    return subprocess.Popen(
        [python, "-P", *arguments],  # -P keeps files in the working directory from standing in for modules
        stdin=stdin,
        stdout=stdout,
        stderr=stderr,
        env=variables,
        start_new_session=True,
        creationflags=flags,
    )
