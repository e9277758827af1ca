"""How soon the console starts and answers, and what it costs to leave open, as seen from its terminal.

The runs are copies of one. The newest is running, and holds a history of metrics. The baseline is a bare
Textual app: a table of the same runs, read again each second, and a dialog. It draws no chart.
"""

import logging
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median

import msgspec
import numpy as np
import psutil

from deceiver.core.bench.commands import copy_run, python, token_run
from deceiver.core.bench.rows import Row, cost
from deceiver.core.bench.terminal import Terminal, in_terminal
from deceiver.core.runs.detached import DECEIVER
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.session import Session
from deceiver.core.stopwatch import seconds

INPUTS = ((10, 1000), (200, 1_000_000))  # runs, and lines of the newest one's metrics
SIZE = (160, 48)
IDLE_SECONDS = 6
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
    ("9", "of {runs} runs"),
    ("\x7f", "Deceiver  {runs} runs"),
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
_BARE_KEYS = (("n", "a field"), ("\x1b[27u", "at row"), *((_DOWN, f"at row {row}") for row in range(1, 7)))
_BARE = """
import json, os, pathlib
from textual.app import App
from textual.screen import Screen
from textual.widgets import DataTable, Footer, Input, Label

class Dialog(Screen):
    BINDINGS = [("escape", "dismiss")]
    def compose(self):
        yield Input(placeholder="a field")

class Bare(App):
    CSS = "DataTable { height: 1fr }"
    BINDINGS = [("n", "dialog", "New")]
    def compose(self):
        yield from (Label("at row 0"), DataTable(cursor_type="row"), Footer())
    def states(self):
        runs = pathlib.Path(os.environ["DECEIVER_RUNS"]).iterdir()
        return {run.name: json.loads((run / "state.json").read_text()) for run in runs}
    def on_mount(self):
        self.table, self.label, self.shown = self.query_one(DataTable), self.query_one(Label), self.states()
        *_, self.column = self.table.add_columns("name", "status", "seconds")
        for name, state in self.shown.items():
            self.table.add_row(name, state["status"], state["seconds"], key=name)
        self.set_interval(1, self.poll)
    def poll(self):
        before, self.shown = self.shown, self.states()
        for name, state in self.shown.items():
            if state != before[name]:
                self.table.update_cell(name, self.column, state["seconds"])
    def on_data_table_row_highlighted(self, event):
        self.label.update(f"at row {event.cursor_row}")
    def action_dialog(self):
        self.push_screen(Dialog())

Bare().run()
"""
_AGAINST = "bare Textual"


def measure() -> Iterator[Row]:
    if sys.platform == "win32":
        logging.getLogger(__name__).warning("The console is not timed: Windows has no pseudo-terminals.")
        return
    with tempfile.TemporaryDirectory() as home:
        first = token_run(Path(home))
        for runs, lines in INPUTS:
            newest = copy_run(first, runs)
            _write_history(newest, lines)
            with _kept_running(newest, lines):
                yield from _measure_on({"DECEIVER_RUNS": str(first.path.parent)}, runs)


def _measure_on(environment: dict[str, str], runs: int) -> Iterator[Row]:
    console, bare_app = [*DECEIVER, "tui"], python(_BARE)

    def start(command: Sequence[str], text: str) -> None:
        with in_terminal(command, environment, *SIZE) as terminal:
            terminal.wait_for(text)

    ours, theirs = seconds(partial(start, console, "folder"), partial(start, bare_app, "finished"))
    yield cost(f"{runs} runs: first screen", ours, "s", theirs, _AGAINST)
    with in_terminal(bare_app, environment, *SIZE) as bare:
        bare.wait_for("at row")
        plain = _answer_milliseconds(bare, _BARE_KEYS)
        with in_terminal(console, environment, *SIZE) as terminal:
            terminal.wait_for("folder")
            # Each key's first use, while a long history is still being read.
            delays = _answer_milliseconds(terminal, [(key, text.format(runs=runs)) for key, text in _KEYS])
            yield cost(f"{runs} runs: median key", median(delays), "ms", median(plain), _AGAINST)
            yield cost(f"{runs} runs: slowest key", max(delays), "ms", max(plain), _AGAINST)
            terminal.press("2")
            while "to read" in terminal.rest(1.5):
                pass
            ours, theirs = _idle_percents(terminal, bare)
            yield cost(f"{runs} runs: open on six charts", ours, "% of a core", theirs, _AGAINST)


def _answer_milliseconds(terminal: Terminal, keys: Sequence[tuple[str, str]]) -> list[float]:
    delays = []
    for key, answer in keys:
        terminal.rest(0.2)
        began = time.perf_counter()
        terminal.press(key)
        terminal.wait_for(answer)
        delays.append(1000 * (time.perf_counter() - began))
    return delays


def _idle_percents(*terminals: Terminal) -> list[float]:
    processes = [psutil.Process(terminal.process.pid) for terminal in terminals]
    for process in processes:
        process.cpu_percent()
    for terminal in terminals * IDLE_SECONDS:  # each is read in turn, so that none waits to write
        terminal.rest(1 / len(terminals))
    return [process.cpu_percent() for process in processes]


def _write_history(run: RunFolder, lines: int) -> None:
    run.metrics_path.unlink()  # which the other copies share
    walks = np.random.default_rng(0).standard_normal((lines, len(_METRICS))).cumsum(axis=0).round(4)
    with run.metrics_path.open("wb") as file:
        for step, values in enumerate(walks):
            line = {"step": step, "seconds": step / 100, **dict(zip(_METRICS, values.tolist(), strict=True))}
            file.write(msgspec.json.encode(line) + b"\n")


@contextmanager
def _kept_running(run: RunFolder, lines: int) -> Iterator[None]:
    """The run beats and logs ten lines a second, as a real one does, without taking the cores."""
    ended = threading.Event()

    def job(session: Session) -> None:
        session.stage("agent").total, step, rng = 2 * lines, lines, np.random.default_rng(0)
        advance = session.enter("agent", step)
        while not ended.wait(0.1):
            advance(step := step + 1)
            session.log(step, dict(zip(_METRICS, rng.normal(0, 1000, len(_METRICS)), strict=True)))

    state = run.state()
    state.seconds = lines / 100
    run.write_json(run.state_path.name, state)
    thread = threading.Thread(target=Session(run).execute, args=(job,))
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
