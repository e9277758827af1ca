"""Runs that would train the same generators share them."""

import hashlib
import os
import shutil
from contextlib import suppress

import msgspec

from deceiver.core.atari.config import AtariConfig
from deceiver.core.atari.outputs import REPORT, Outputs
from deceiver.core.errors import InputError
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.store import list_runs
from deceiver.core.settings import flatten


def generator_key(run: RunFolder, config: AtariConfig, compute: str) -> str:
    """A digest of all that the samples depend on. The threshold and the weight are no part of it."""
    parts = ["game", "seed", "emulator.", "collect.", "predictor.", "diffusion.", "synthetic.count"]
    if config.collect.source == "learner":
        parts += ["steps", "agent."]
    settings = {key: value for key, value in flatten(config).items() if key.startswith(tuple(parts))}
    manifest = run.manifest()
    return hashlib.sha256(
        msgspec.json.encode([settings, compute, manifest.packages, manifest.hardware["cpu"]])
    ).hexdigest()


def adopt_generators(run: RunFolder, key: str) -> RunFolder | None:
    """Take the generators of another run with this key, if there is one, and return that run.

    Files are hard links where the disk allows, so either run can be moved or deleted.
    """
    for other in list_runs():
        with suppress(InputError):
            if other != run and (report := Outputs(other).report()) and report.key == key:
                break
    else:
        return None
    mine = Outputs(run).directory
    shutil.rmtree(mine, ignore_errors=True)
    mine.mkdir()
    theirs = Outputs(other)
    for source in [*theirs.directory.glob("*.safetensors"), theirs.clips_path]:
        try:
            os.link(source, mine / source.name)
        except OSError:
            shutil.copyfile(source, mine / source.name)
    run.write_json(REPORT, report)
    return other
