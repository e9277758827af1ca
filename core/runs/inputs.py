"""What a run reads beside its settings: a digest of each input's content, by the setting that names it."""

import hashlib
from collections.abc import Iterable
from pkgutil import resolve_name
from typing import Any

from deceiver.core.runs.folder import RunFolder

Inputs = dict[str, str]

INPUTS_FILE = "inputs.json"
UNRECORDED = "unrecorded"

# A Mario run keeps copies of its inputs, and an Atari run the digest of its game's code.
_READERS = {
    "atari": "deceiver.core.atari.game_code:kept_inputs",
    "mario-gan": "deceiver.core.mario.gan_run:kept_inputs",
    "mario-agent": "deceiver.core.mario.agent_run:kept_inputs",
    "mario-deep": "deceiver.core.mario.deep.run:kept_inputs",
}


def inputs_of(run: RunFolder) -> Inputs:
    """As they were when the run was made."""
    reader = _READERS.get(run.manifest().kind)
    return resolve_name(reader)(run) if reader else {}


def digest_of_arrays(arrays: Iterable[Any]) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(repr(array.shape).encode() + array.tobytes())
    return digest.hexdigest()[:8]


def changed_inputs(before: Inputs, now: Inputs) -> list[str]:
    """One that either side lacks cannot be judged."""
    return [key for key in before if key in now and before[key] != now[key]]
