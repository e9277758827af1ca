"""How soon the console starts and answers, and what it costs to leave open, as seen from its terminal.

The runs are 200 copies of a smoke run. The newest is running, and holds a million lines of metrics.
"""

import os
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import msgspec
import numpy as np
import psutil

from deceiver.core.bench.rows import Row, cost
from deceiver.core.bench.terminal import Terminal, console_in_terminal
from deceiver.core.errors import JobError
from deceiver.core.runs.detached import DECEIVER
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.session import Session

RUNS, LINES = 200, 1_000_000
SIZE = (160, 48)
STARTS, ROUNDS, IDLE_SECONDS = 5, 3, 20
_METRICS = ("train/score", "train/epsilon", "losses/td", "td_error/real", "td_error/synthetic", "q/real")
_UP, _DOWN, _ENTER = "\x1b[A", "\x1b[B", "\r"
# Each key, and text that is on the screen only once the key has had its effect. They end where they began.
_KEYS = (
    ("2", "Exploration"),
    ("+", "smoothing 2%"),
    ("-", "smoothing 1%"),
    ("x", "by time"),
    ("x", "by steps"),
    (_DOWN, "evaluation"),
    (_UP, "training"),
    ("3", "Rewarded clips"),
    ("4", "look closer"),
    ("}", "back to"),
    ("0", "the run's own"),
    ("5", "Confusion"),
    ("6", "$ deceiver run"),
    ("7", "computing on"),
    ("1", "folder"),
    ("O", "started▴"),
    ("O", "started▾"),
    ("/", "seed=1"),
    ("9", f"of {RUNS} runs"),
    ("\x7f", f"Deceiver  {RUNS} runs"),
    (_ENTER, "1 Overview"),
    ("\x1b[H", "process"),
    ("?", "Start a run"),
    ("?", "1 Overview"),
    ("m", "Settings that differ"),
    ("\x1b[27u", "1 Overview"),
    ("L", "(bundled)"),
    ("\x1b[27u", "1 Overview"),
    ("n", "Copy the command"),
    ("\x1b[27u", "1 Overview"),
)


def measure() -> Iterator[Row]:
    yield cost("deceiver --help", median(_help_seconds() for _ in range(STARTS)), "s", 0.3, "target")
    with tempfile.TemporaryDirectory() as root:
        yield from measure_on(make_runs(Path(root)))


def measure_on(long_run: RunFolder) -> Iterator[Row]:
    environment = {"DECEIVER_RUNS": str(long_run.path.parent)}
    with _kept_running(long_run):
        starts = [_start_seconds(environment) for _ in range(STARTS)]
        yield cost(f"first screen, {RUNS} runs", median(starts), "s", 1.0, "target")
        with console_in_terminal(environment, *SIZE) as terminal:
            terminal.wait_for("to read")
            delays = _answer_milliseconds(terminal, 1)
            yield cost("slowest key, first use, while reading the history", max(delays), "ms", 100, "target")
            while "to read" in terminal.rest(2.5):
                pass
            delays = _answer_milliseconds(terminal, ROUNDS)
            yield cost("median key", median(delays), "ms", 100, "target")
            yield cost("slowest key", max(delays), "ms", 100, "target")
            for key, tab in (("1", "overview"), ("2", "agent's six charts")):
                terminal.press(key)
                yield cost(f"left open on the {tab}", _idle_percent(terminal), "% of a core", 5, "target")


def _help_seconds() -> float:
    began = time.perf_counter()
    subprocess.run([*DECEIVER, "--help"], stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - began


def _start_seconds(environment: dict[str, str]) -> float:
    began = time.perf_counter()
    with console_in_terminal(environment, *SIZE) as terminal:
        terminal.wait_for("folder")
        return time.perf_counter() - began


def _answer_milliseconds(terminal: Terminal, rounds: int) -> list[float]:
    delays = []
    for key, answer in _KEYS * rounds:
        terminal.rest(0.2)
        began = time.perf_counter()
        terminal.press(key)
        terminal.wait_for(answer)
        delays.append(1000 * (time.perf_counter() - began))
    return delays


def _idle_percent(terminal: Terminal) -> float:
    terminal.rest(1)
    process = psutil.Process(terminal.process.pid)
    process.cpu_percent()
    terminal.rest(IDLE_SECONDS)
    return process.cpu_percent()


def make_runs(root: Path) -> RunFolder:
    """Returns the long run."""
    arguments = ("run", "boxing", "--preset", "smoke", "--set", "threads=1", "--name", "run-1")
    made = subprocess.run(
        [*DECEIVER, *arguments], env=os.environ | {"DECEIVER_RUNS": str(root)}, capture_output=True, text=True
    )
    if made.returncode:
        raise JobError(f"The smoke run failed: {made.stderr}")
    first = run = RunFolder(root / "run-1")
    for number in range(2, RUNS + 1):
        run = RunFolder(shutil.copytree(first.path, root / f"run-{number}", copy_function=os.link))
        run.write_json("manifest.json", msgspec.structs.replace(first.manifest(), created=time.time()))
    run.metrics_path.unlink()
    walks = np.random.default_rng(0).standard_normal((LINES, len(_METRICS))).cumsum(axis=0).round(4)
    with run.metrics_path.open("wb") as file:
        for step, values in enumerate(walks):
            line = {"step": step, "seconds": step / 100, **dict(zip(_METRICS, values.tolist(), strict=True))}
            file.write(msgspec.json.encode(line) + b"\n")
    return run


@contextmanager
def _kept_running(run: RunFolder) -> Iterator[None]:
    """The run beats and logs ten lines a second, as a real one does, without taking the cores."""
    ended = threading.Event()

    def job(session: Session) -> None:
        session.stage("agent").total, step, rng = 2 * LINES, LINES, np.random.default_rng(0)
        advance = session.enter("agent", step)
        while not ended.wait(0.1):
            advance(step := step + 1)
            session.log(step, dict(zip(_METRICS, rng.normal(0, 1000, len(_METRICS)), strict=True)))

    state = run.state()
    state.seconds = LINES / 100
    run.write_json(run.state_path.name, state)
    thread = threading.Thread(target=Session(run).execute, args=(job,))
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
