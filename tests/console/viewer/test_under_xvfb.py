"""The real commands, in real windows, worked by real key presses."""

import os
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest
from PIL import ImageGrab

from deceiver.console.viewer.canvas import BACKGROUND, ORANGE

pytestmark = pytest.mark.skipif(
    not (shutil.which("Xvfb") and shutil.which("xdotool")), reason="needs Xvfb and xdotool"
)
PATIENCE_SECONDS = 120


@pytest.fixture
def display(monkeypatch):
    server = subprocess.Popen(
        ["Xvfb", "-displayfd", "1", "-screen", "0", "900x700x24", "-nolisten", "tcp", "-noreset"],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    )
    with server:
        monkeypatch.setenv("DISPLAY", f":{server.stdout.readline().strip()}")
        monkeypatch.setenv("SDL_VIDEODRIVER", "x11")
        yield
        server.terminate()


def xdotool(*arguments):
    command = ["xdotool", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()


def area_of(colour, rows):
    screen = np.array(ImageGrab.grab(xdisplay=os.environ["DISPLAY"]))
    return (np.abs(screen[rows] - np.array(colour)) < 12).all(axis=2)  # text is smoothed


@pytest.mark.parametrize("arguments", [["view-samples"], ["watch"], ["mario", "play"]])
def test_a_window_opens_answers_keys_follows_a_resize_and_quits(display, smoke_copy, level_file, arguments):
    level = [level_file("flat", "X" * 40)] if "mario" in arguments else []
    command = [sys.executable, "-m", "deceiver", *arguments, *level, "--size", "640x400"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:

        def until(condition):
            deadline = time.monotonic() + PATIENCE_SECONDS
            while not (result := condition()):
                assert process.poll() is None, process.stderr.read()
                assert time.monotonic() < deadline
                time.sleep(0.2)
            return result

        try:
            until(lambda: area_of(BACKGROUND, slice(350, 351)).any())
            window = until(lambda: xdotool("search", "--onlyvisible", "--pid", process.pid))
            xdotool(
                "windowmove", window, 0, 0, "windowsize", window, 900, 700, "windowfocus", "--sync", window
            )
            until(lambda: area_of(BACKGROUND, slice(-1, None)).all() and area_of(ORANGE, slice(40)).any())
            xdotool("key", "question")
            until(lambda: not area_of(ORANGE, slice(40)).any())  # the help dims the title
            xdotool("key", "Escape")
            until(lambda: area_of(ORANGE, slice(40)).any())
            xdotool("key", "q")
            printed, said = process.communicate(timeout=PATIENCE_SECONDS)
        finally:
            process.kill()
    assert (process.returncode, printed) == (0, ""), said
    assert "Traceback" not in said
