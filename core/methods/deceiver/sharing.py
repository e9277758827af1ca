"""Runs that would train the same generators share them."""

import hashlib
import os
import shutil
from contextlib import suppress
from typing import Any

import msgspec

from deceiver.core.errors import DeceiverError
from deceiver.core.games.names import MARIO
from deceiver.core.games.settings import VIEWS
from deceiver.core.methods.clips.outputs import Outputs
from deceiver.core.methods.clips.settings import ClipConfig
from deceiver.core.runs.files import load_tree
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.store import list_runs
from deceiver.core.settings import flatten
from deceiver.core.training.settings import DQN_NAME


def shares_generators(config: ClipConfig) -> bool:
    """A user's own game, view or learner may have been edited since another run used it."""
    return (config.is_atari or config.game == MARIO) and config.view in VIEWS and config.learner == DQN_NAME


def generator_settings(config: ClipConfig) -> dict[str, Any]:
    """The settings that the samples depend on. The threshold and the weight are not among them."""
    parts = ["game", "view", "seed", "emulator.", "collect.", "predictor.", "diffusion.", "synthetic.count"]
    if config.collect.source == "learner":
        parts += ["steps", "learner", "agent."]
    return {key: value for key, value in flatten(config).items() if key.startswith(tuple(parts))}


def generator_key(run: RunFolder, config: ClipConfig, compute: str) -> str:
    manifest = run.manifest()
    causes = [generator_settings(config), compute, manifest.packages, manifest.hardware["cpu"]]
    return hashlib.sha256(msgspec.json.encode(causes)).hexdigest()


def adopt_generators(run: RunFolder, key: str) -> RunFolder | None:
    """Take the first round of another run with this key, if this one has none, and return that run.

    Files are hard links where the disk allows, so either run can be moved or deleted.
    """
    mine = Outputs(run, 1).directory
    draft = mine.with_name(f".{mine.name}.partial")
    for other in [] if mine.exists() else list_runs():
        # A damaged run, or one that is deleted meanwhile, is passed over.
        with suppress(DeceiverError, FileNotFoundError, shutil.Error):
            if (report := Outputs(other, 1).report()) and report.key == key:
                Outputs(other, 1).verified_samples()
                for path in Outputs(other, 1).directory.glob("*.safetensors"):
                    load_tree(path)
                shutil.rmtree(draft, ignore_errors=True)
                shutil.copytree(Outputs(other, 1).directory, draft, copy_function=_link_or_copy)
                draft.rename(mine)
                return other
    return None


def _link_or_copy(source: str, destination: str) -> None:
    try:
        os.link(source, destination)
    except OSError:
        shutil.copyfile(source, destination)
