"""What a run reads beside its settings: a digest of each input's content, by the setting that names it."""

import hashlib
from collections.abc import Iterable
from typing import Any

Inputs = dict[str, str]

INPUTS_FILE = "inputs.json"
UNRECORDED = "unrecorded"


def digest_of_arrays(arrays: Iterable[Any]) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(repr(array.shape).encode() + array.tobytes())
    return digest.hexdigest()[:8]


def changed_inputs(before: Inputs, now: Inputs) -> list[str]:
    """One that either side lacks cannot be judged."""
    return [key for key in before if key in now and before[key] != now[key]]
