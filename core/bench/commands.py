"""Each command doing its least real work, beside a bare Typer command that imports the same libraries.

Commands that go through every run are also timed on many, beside a loop that parses each run's files.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import msgspec

from deceiver.core.bench.rows import Row, cost
from deceiver.core.errors import JobError
from deceiver.core.mario.level_files import BUNDLED_LEVELS
from deceiver.core.runs.detached import DECEIVER
from deceiver.core.runs.folder import RunFolder
from deceiver.core.stopwatch import seconds

MANY_RUNS = 1000
LEVEL = BUNDLED_LEVELS / "meadow.txt"

_TOKEN_RUN = (
    "run boxing --preset smoke --steps 1600 --set threads=1 --set device=cpu --set predictor.updates=2 "
    "--set diffusion.shared_updates=2 --set diffusion.updates=2 --set diffusion.sampling_steps=1"
)
_BARE = """
import typer
app = typer.Typer(rich_markup_mode=None)
@app.command()
def main(times: int = 1):
    {work}
app()
"""
_PARSE_RUNS = (
    "import json, pathlib, tomllib; "
    "[print(json.loads((run / 'manifest.json').read_text()), json.loads((run / 'state.json').read_text()), "
    "tomllib.loads((run / 'config.toml').read_text())) for run in pathlib.Path('runs').iterdir()]"
)
_PARSE_MANIFESTS = (
    "import json, pathlib, numpy; "
    "[json.loads(file.read_text()) for file in pathlib.Path('runs').glob('*/manifest.json')]"
)
# By the libraries that they need, the commands by name.
_COMMANDS = {
    "msgspec, rich.console": {
        "runs": "runs",
        "stop": "stop run-1",
        "settings": "settings",
        "games": "games",
    },
    "msgspec, rich.console, numpy, safetensors": {
        "show": "show",
        "resume, finished": "resume run-1",
        "export": "export --out samples.npz --force",
        "sweep --dry-run": "sweep mario-paper --dry-run",
    },
    "rich.console, numba": {
        "mario solve": "mario solve level.txt",
        "mario generate": "mario generate --width 16 --seed 0",
        "mario eval": "mario eval heuristic --levels level.txt",
        "mario train": "mario train approx-q --levels level.txt --iterations 1",
    },
    "rich.console, ale_py, torch": {
        "eval": "eval run-1 --set emulator.max_episode_steps=1",
        "run --dry-run": "run pong --preset smoke --method none --dry-run",
        "run, 1 step": "run pong --preset smoke --method none --steps 1 --set eval.every_steps=0",
    },
}


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        run = token_run(home)
        shutil.copy(LEVEL, home / "level.txt")
        bare_help = partial(call, home, python(_BARE.format(work="pass"), "--help"))
        theirs, ours = seconds(bare_help, partial(call, home, [*DECEIVER, "--help"]))
        yield cost("--help", ours, "s", theirs, "bare Typer")
        for libraries, commands in _COMMANDS.items():
            about = f"Typer, importing {libraries.replace('rich.console', 'rich')}"
            yield from _beside(home, f"import {libraries}", about, commands)
        copy_run(run, MANY_RUNS)
        many = {f"{command}, {MANY_RUNS:,} runs": command for command in ("runs", "runs --json")}
        yield from _beside(home, _PARSE_RUNS, "Typer, parsing each run", many)
        newest = {f"show, {MANY_RUNS:,} runs": "show"}
        yield from _beside(home, _PARSE_MANIFESTS, "Typer, parsing each manifest", newest)


def _beside(home: Path, work: str, about: str, commands: dict[str, str]) -> Iterator[Row]:
    lines = [python(_BARE.format(work=work)), *([*DECEIVER, *line.split()] for line in commands.values())]
    theirs, *ours = seconds(*(partial(call, home, line) for line in lines), at_least=2, rounds=1)
    for name, taken in zip(commands, ours, strict=True):
        yield cost(name, taken, "s", theirs, about)


def python(program: str, *arguments: str) -> list[str]:
    return [sys.executable, "-P", "-c", program, *arguments]


def call(home: Path, command: Sequence[str]) -> str:
    """What `command` prints in `home`, which holds its runs. A window opens on no screen."""
    environment = os.environ | {
        "DECEIVER_RUNS": "runs",
        "SDL_VIDEODRIVER": "dummy",
        "PYTHONIOENCODING": "utf-8",
    }
    done = subprocess.run(
        command, cwd=home, env=environment, capture_output=True, encoding="utf-8", check=False
    )
    if done.returncode:
        raise JobError(f"A command of the benchmark failed: {done.stderr}")
    return done.stdout


def token_run(home: Path) -> RunFolder:
    """`run-1`, which has been through every stage of Boxing, for a moment each."""
    call(home, [*DECEIVER, *_TOKEN_RUN.split(), "--name", "run-1"])
    return RunFolder(home / "runs" / "run-1")


def copy_run(first: RunFolder, last_number: int) -> RunFolder:
    """Makes `run-2` and so on, as far as they are missing, of hard links. Returns the last and newest."""
    for number in range(2, last_number + 1):
        if not (run := RunFolder(first.path.with_name(f"run-{number}"))).path.exists():
            shutil.copytree(first.path, run.path, copy_function=os.link)
            manifest = msgspec.structs.replace(first.manifest(), created=time.time())
            run.write_json("manifest.json", manifest, durable=False)
    return run
