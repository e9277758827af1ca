"""A trained level GAN as a file: the bundled one, or a run's."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deceiver.assets import ASSETS
from deceiver.core.errors import InputError
from deceiver.core.mario.levels.level import MIN_ROWS
from deceiver.core.mario.levels.tiles import MAX_ROWS, Tile, Tiles
from deceiver.core.runs.files import load_tree, save_tree
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.store import find_run
from deceiver.generators.level_gan import LATENT_SIZE, decode, generator_shapes

KIND = "mario-gan"
BUNDLED = "bundled"  # its name in records, where a run that is so called goes by its path
GAN_FILE = "gan.safetensors"
BUNDLED_GAN = ASSETS / "weights" / "level-gan.safetensors"


@dataclass(frozen=True, eq=False)
class LevelGan:
    weights: dict[str, NDArray[np.float32]]
    alphabet: Tiles  # the tile of each of the generator's symbols
    rows: int
    name: str = BUNDLED

    def windows(self, latents: NDArray[Any]) -> Tiles:
        """(batch, latent) to (batch, row, column), as the generator made them."""
        return self.alphabet[decode(self.weights, latents, self.rows)]

    def sample(self, count: int, rng: np.random.Generator) -> Tiles:
        return self.windows(rng.standard_normal((count, LATENT_SIZE)))

    def save(self, path: Path) -> None:
        halves = {name: weight.astype(np.float16) for name, weight in self.weights.items()}
        save_tree(path, {"weights": halves, "alphabet": self.alphabet, "rows": self.rows})


def load_gan(run: str | RunFolder | None = None) -> LevelGan:
    """The GAN of a `train-gan` run, by name or path, as of its last checkpoint; or else the bundled one."""
    if run is None:
        return read_gan(BUNDLED_GAN, BUNDLED)
    folder = run if isinstance(run, RunFolder) else find_run(run)
    if folder.manifest().kind != KIND:
        raise InputError(f"{folder.name} is not a level GAN.", "Train one: deceiver mario train-gan")
    if not (folder.path / GAN_FILE).exists():
        raise InputError(
            f"{folder.name} has saved no GAN yet.", f"Carry it on: deceiver resume {folder.name}"
        )
    return read_gan(folder.path / GAN_FILE, str(folder.path) if folder.name == BUNDLED else folder.name)


def read_gan(path: Path, name: str) -> LevelGan:
    tree = load_tree(path)
    try:
        weights = {key: weight.astype(np.float32) for key, weight in tree["weights"].items()}
        alphabet, rows = np.array([Tile(code) for code in tree["alphabet"]], np.uint8), int(tree["rows"])
        fits = MIN_ROWS <= rows <= MAX_ROWS and all(
            (weights[f"{layer}.weight"].shape, weights[f"{layer}.bias"].shape) == (shape, shape[2:])
            for layer, shape in generator_shapes(rows, len(alphabet)).items()
        )
    except (AttributeError, KeyError, TypeError, ValueError):
        fits = False
    if not fits:
        raise InputError(f"{path} does not hold a level GAN.", "Train one: deceiver mario train-gan")
    return LevelGan(weights, alphabet, rows, name)
