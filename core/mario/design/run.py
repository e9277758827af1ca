"""A run that trains the level GAN: its settings, its corpus and its samples. None of this needs torch."""

from collections.abc import Sequence
from pathlib import Path
from statistics import mode
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from deceiver.core.errors import InputError
from deceiver.core.mario.design.gan import KIND
from deceiver.core.mario.level_files import BUNDLED_LEVELS, read_levels
from deceiver.core.mario.levels.level import Level
from deceiver.core.mario.levels.tiles import Tiles
from deceiver.core.runs.files import load_tree, save_tree
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.inputs import Inputs, digest_of_arrays
from deceiver.core.runs.store import create_run
from deceiver.generators.level_gan import WINDOW_COLUMNS, GanSettings

CORPUS_FILE = "corpus.safetensors"
SAMPLES_FOLDER = "samples"
MAX_CORPUS_COLUMNS = 1_000_000


class GanConfig(Struct, frozen=True, forbid_unknown_fields=True):
    corpus: Annotated[str, Meta(description="A folder of levels. Empty stands for the bundled ones.")] = ""
    seed: Annotated[int, Meta(ge=0, lt=2**32, description="Fixes the whole run.")] = 0
    checkpoint_steps: Annotated[
        int, Meta(ge=1, le=10**12, description="Steps between checkpoints and samples.")
    ] = 500
    threads: Annotated[int, Meta(ge=1, le=256, description="CPU threads.")] = 1
    gan: GanSettings = GanSettings()


def read_corpus(folder: Path | str | None) -> list[Tiles]:
    """The levels of a folder at their commonest height: the others gain sky, or lose rows, at the top."""
    levels = read_levels(folder or BUNDLED_LEVELS)
    if narrow := [level.name for level in levels if level.columns < WINDOW_COLUMNS]:
        raise InputError(
            f"Narrower than the GAN's window of {WINDOW_COLUMNS} columns: {', '.join(narrow[:10])}.",
            f"Widen these levels, or take them out of {folder}.",
        )
    if (columns := sum(level.columns for level in levels)) > MAX_CORPUS_COLUMNS:
        raise InputError(
            f"{folder} holds {columns:,} columns.", f"A corpus has at most {MAX_CORPUS_COLUMNS:,}."
        )
    return at_height([level.tiles for level in levels], mode(level.rows for level in levels))


def at_height(levels: Sequence[Tiles], rows: int) -> list[Tiles]:
    return [np.pad(tiles, ((rows, 0), (0, 0)))[-rows:] for tiles in levels]


def create_gan_run(config: GanConfig, name: str | None = None) -> RunFolder:
    """A run that `jobs.execute` carries out. A bad corpus is refused before any folder is made."""
    corpus = read_corpus(config.corpus)
    run = create_run(KIND, config, seed=config.seed, stem="gan", name=name)
    save_tree(run.path / CORPUS_FILE, {"levels": corpus})
    return run


def corpus_of(run: RunFolder) -> list[Tiles]:
    """The run keeps its own copy, so it resumes the same when the levels have moved or changed."""
    path = run.path / CORPUS_FILE
    if not path.exists():
        save_tree(path, {"levels": read_corpus(run.config(GanConfig).corpus)})
    levels: list[Tiles] = load_tree(path)["levels"]
    return levels


def gan_inputs(config: GanConfig) -> Inputs:
    return {"corpus": digest_of_arrays(read_corpus(config.corpus))}


def kept_inputs(run: RunFolder) -> Inputs:
    return {"corpus": digest_of_arrays(corpus_of(run))} if (run.path / CORPUS_FILE).exists() else {}


def sample_levels(run: RunFolder) -> list[Level]:
    """The same few latents as of the run's last checkpoint, with no search or repair. Empty at first."""
    folder = run.path / SAMPLES_FOLDER
    return read_levels(folder) if any(folder.glob("sample-*.txt")) else []
