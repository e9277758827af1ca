import subprocess
import sys

from deceiver.core.runs.detached import Detached
from deceiver.core.runs.processes import start_python


def test_a_process_is_this_environment_s_interpreter_itself_and_writes_utf_8(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    program = "import os, sys; print(os.getpid(), sys.prefix, os.environ['WORD'], sep='|')"
    process = start_python(["-c", program], {"WORD": "迷路"}, stdout=subprocess.PIPE)
    assert process.communicate()[0].decode().strip() == f"{process.pid}|{sys.prefix}|迷路"


def test_a_command_s_last_words_are_read_with_calls_that_every_system_has(monkeypatch):
    monkeypatch.delattr("os.pread", raising=False)
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    command = Detached(["show", "x" * 5000 + "迷路"])
    command.process.wait()
    assert command.last_words() == command.last_words()
    assert "xx迷路' in " in command.last_words()
    assert len(command.last_words().encode()) <= 4096
    assert command.conclusion() == ""
