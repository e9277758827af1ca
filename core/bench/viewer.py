"""The windows and their exports, beside a plain pygame loop that shows the same pictures and little else.

Both draw on SDL's driver that needs no screen, so the time of showing a frame is left out.
"""

import json
import shutil
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

from deceiver.core.bench.commands import LEVEL, call, python, token_run
from deceiver.core.bench.rows import Row, cost
from deceiver.core.methods.clips.outputs import Outputs
from deceiver.core.runs.detached import DECEIVER
from deceiver.core.runs.files import save_tree
from deceiver.core.runs.folder import RunFolder
from deceiver.core.stopwatch import seconds

MANY_SAMPLES, GIF_SECONDS = 20_000, 4

# Goes before a program. It presses a key after each frame, and prints when the first one came and the CPU
# time of the others.
_PROBE = """
import os, sys, time, pygame
flip, spent = pygame.display.flip, []
def noted():
    global first
    flip()
    first = first if spent else time.time()
    spent.append(time.process_time())
    if len(spent) > 60:
        print([first, [after - before for before, after in zip(spent, spent[1:])]], flush=True)
        os._exit(0)
    for kind in (pygame.KEYDOWN, pygame.KEYUP):
        pygame.event.post(pygame.event.Event(kind, key=pygame.key.key_code({key!r}), unicode={key!r}))
pygame.display.flip = noted
"""
_OURS = "from deceiver.console.cli.app import main; main()"
# Given a file and a number of frames, it has Pillow write them.
_PLAIN = """
import itertools, sys, numpy, pygame
{pictures}
pygame.display.init(), pygame.font.init()
screen, font, frames = pygame.display.set_mode((1120, 680)), pygame.font.Font(None, 20), []
for number in range(int(sys.argv[2])) if sys.argv[1:] else itertools.count():
    pygame.event.get()
    screen.fill((17, 18, 28))
    for pixels, (x, y, *size) in pictures(number):
        picture = pygame.surfarray.make_surface(pixels.swapaxes(0, 1))
        screen.blit(pygame.transform.scale(picture, size), (x, y))
        screen.blit(font.render(f"frame {{number}}", True, "white"), (x, y))
    pygame.display.flip()
    if sys.argv[1:]:
        from PIL import Image
        frames.append(Image.frombytes("RGB", screen.get_size(), pygame.image.tobytes(screen, "RGB")))
frames[0].save(sys.argv[1], append_images=frames[1:])
"""
_SAMPLES = """
clips = numpy.load("runs/run-1/generators/samples.npy", mmap_mode="r")
def pictures(number):
    for place in range(18):
        clip = clips[(18 * number + place) % len(clips)]
        yield numpy.dstack([clip[-1]] * 3), (290 + place % 6 * 136, 90 + place // 6 * 180, 120, 120)
"""
_ATARI = """
import ale_py, torch
game = ale_py.ALEInterface()
game.loadROM(str(ale_py.roms.get_rom_path("boxing")))
def pictures(number):
    for _ in range(4):
        game.act(number % 18)
    yield game.getScreenRGB(), (24, 62, 520, 430)
"""
_MARIO = """
from pathlib import Path
from deceiver.core.mario.game import Game
from deceiver.core.mario.level_files import read_levels
from deceiver.core.mario.picture import frame
from deceiver.core.mario.players import PLAYERS
game, agent = Game(read_levels(Path("level.txt"))[0]), PLAYERS["heuristic"]()
def pictures(number):
    game.act(agent(game))
    yield frame(game, columns=30), (12, 50, 960, 480)
"""
_PLAY = "mario play level.txt --agent heuristic"


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        run = token_run(home)
        shutil.copy(LEVEL, home / "level.txt")
        yield from _window(
            home, f"{run.settings()['synthetic.count']} samples", "view-samples", _SAMPLES, "page down"
        )
        _repeat_samples(run, MANY_SAMPLES)
        yield from _window(home, f"{MANY_SAMPLES:,} samples", "view-samples", _SAMPLES, "page down")
        yield from _window(home, "watch", "watch", _ATARI, ".")
        yield from _window(home, "mario play", _PLAY, _MARIO, ".")
        yield _export(home, "samples", "view-samples", _SAMPLES, 1)
        for window, command, pictures in (("watch", "watch", _ATARI), ("mario play", _PLAY, _MARIO)):
            yield _export(home, window, f"{command} --seconds {GIF_SECONDS}", pictures, 15 * GIF_SECONDS)


def _repeat_samples(run: RunFolder, count: int) -> None:
    outputs = Outputs(run)
    few = outputs.verified_samples()
    rows = np.arange(count) % len(few.clips)
    columns = {name: column[rows] for name, column in few._asdict().items() if column is not None}
    np.save(outputs.clips_path, columns.pop("clips"))
    save_tree(outputs.path("labels"), columns)


def _window(home: Path, name: str, command: str, pictures: str, key: str) -> Iterator[Row]:
    def timed(program: str, *arguments: str) -> tuple[float, float]:
        began = time.time()
        printed = call(home, python(_PROBE.format(key=key) + program, *arguments))
        first, frames = json.loads(printed.splitlines()[-1])
        return first - began, 1000 * median(frames)

    turns = [(*timed(_OURS, *command.split()), *timed(_PLAIN.format(pictures=pictures))) for _ in range(2)]
    first, frame, plain_first, plain_frame = np.min(turns, axis=0).tolist()  # the first turn may compile
    yield cost(f"{name}: first frame", first, "s", plain_first, "plain pygame")
    yield cost(f"{name}: a frame", frame, "ms", plain_frame, "plain pygame")


def _export(home: Path, name: str, command: str, pictures: str, frames: int) -> Row:
    kind = "gif" if frames > 1 else "png"
    ours, plain = seconds(
        partial(
            call,
            home,
            [*DECEIVER, *command.split(), "--export", f"ours.{kind}", "--size", "1120x680", "--force"],
        ),
        partial(call, home, python(_PLAIN.format(pictures=pictures), f"plain.{kind}", str(frames))),
        rounds=1,
    )
    return cost(f"{name}: {kind.upper()}", ours, "s", plain, "plain pygame and Pillow")
