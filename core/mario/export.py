"""Write a generated level: its text, its picture, and a record of how to make it again and finish it."""

import io
import itertools
import json
import os
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from PIL import Image

from deceiver.core.mario.generate import Generated
from deceiver.core.mario.level_files import holds, write_new_file
from deceiver.core.mario.levels.text import format_level
from deceiver.core.mario.picture import level_picture


def record_of(generated: Generated) -> dict[str, Any]:
    return {
        "seed": generated.seed,
        "gan": generated.gan,
        "format": generated.text_format.value,
        "request": asdict(generated.request),
        "got": generated.got,
        "missed": generated.misses,
        "bare": generated.is_bare,
        "repaired_tiles": generated.repaired_tiles,
        "version": version("deceiver"),
    }


def export(generated: Generated, folder: Path, *, picture: bool = True, force: bool = False) -> Path:
    """Write `level-SEED` as .txt, .json and .png, and return the first.

    Other files of that name are kept, and these take the next free number, unless `force` replaces them.
    """
    record = record_of(generated) | {"actions": generated.proof.action_digits}
    contents = {
        ".txt": format_level(generated.level, generated.text_format).encode(),
        ".json": f"{json.dumps(record, indent=2)}\n".encode(),
    }
    if picture:
        buffer = io.BytesIO()
        Image.fromarray(level_picture(generated.level)).save(buffer, "PNG")
        contents[".png"] = buffer.getvalue()
    for number in itertools.count(1):
        stem = generated.level.name if number == 1 else f"{generated.level.name}-{number}"
        files = {folder / f"{stem}{suffix}": content for suffix, content in contents.items()}
        if force or all(holds(path, content) or not os.path.lexists(path) for path, content in files.items()):
            break
    for path, content in files.items():
        write_new_file(path, content, force=force)
    return folder / f"{stem}.txt"
