import asyncio
import inspect
import math
import os
import shutil
import signal
import time
from contextlib import asynccontextmanager, suppress

import msgspec
import pytest
from textual.geometry import Offset

from deceiver.console.tui import command_form
from deceiver.console.tui.app import Console
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.metrics import MetricsWriter
from deceiver.core.runs.store import runs_root
from deceiver.core.settings import nested


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    if inspect.iscoroutinefunction(pyfuncitem.obj):
        names = inspect.signature(pyfuncitem.obj).parameters
        asyncio.run(pyfuncitem.obj(**{name: pyfuncitem.funcargs[name] for name in names}))
        return True
    return None


@pytest.fixture(autouse=True)
def _own_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DECEIVER_RUNS", "runs")
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setattr(command_form, "TRIAL_DELAY_SECONDS", math.inf)


@pytest.fixture
def copy_run(smoke_run):
    """A copy of the real smoke run, newer than the last, with changes to its settings and its state."""

    def copy(name, settings=None, **changes):
        run = RunFolder(shutil.copytree(smoke_run.path, runs_root() / name))
        run.write_json("manifest.json", msgspec.structs.replace(run.manifest(), created=time.time()))
        run.write_config(nested(run.settings() | (settings or {})))
        state = run.state()
        results = state.results | changes.pop("results", {})
        run.write_json("state.json", msgspec.structs.replace(state, results=results, **changes))
        return run

    return copy


@pytest.fixture
def log():
    def write(run, rows):
        writer = MetricsWriter(run.metrics_path)
        for step, values in rows:
            writer.write(step, step / 10, values)
        writer.close()

    return write


class User:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def lines(self):
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    @property
    def text(self):
        return "\n".join(self.lines)

    @property
    def names(self):
        return [entry.name for entry in self.app.runs.table.rows]

    def line_with(self, text):
        return next(line for line in self.lines if text in line)

    def place_of(self, text):
        line = self.line_with(text)
        return Offset(line.index(text), self.lines.index(line))

    async def press(self, *keys):
        for key in keys:
            await self.pilot.press(key)
            await self.pilot.pause()

    async def type(self, text):
        await self.pilot.press(*text)
        await self.pilot.pause()

    async def click(self, text, times=1):
        await self.pilot.click(offset=self.place_of(text), times=times)
        await self.pilot.pause()

    async def until(self, holds):
        deadline = time.monotonic() + 300
        while not holds():
            assert time.monotonic() < deadline, self.text
            await asyncio.sleep(0.15)

    async def sees(self, *texts):
        await self.until(lambda: all(text in self.text for text in texts))

    async def is_told(self, text):
        await self.until(lambda: any(text in f"{n.title} {n.message}" for n in self.app._notifications))


@pytest.fixture
def console():
    """Opens the console. Whatever it starts is ended after the test."""
    apps = []

    @asynccontextmanager
    async def opened(size=(80, 24), **options):
        apps.append(Console(**options))
        async with apps[-1].run_test(size=size) as pilot:
            await pilot.pause()
            yield User(pilot)

    yield opened
    for command in (command for app in apps for command in app.launched):
        if command.exit_status is None:
            with suppress(ProcessLookupError):
                os.killpg(command.process.pid, signal.SIGKILL)
            command.process.wait()
