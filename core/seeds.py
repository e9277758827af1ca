"""Independent random streams from one seed."""

import hashlib


def stream_seed(seed: int, *purpose: str | int) -> int:
    """A seed for one purpose, so that what one part draws never shifts what another gets."""
    digest = hashlib.sha256(repr((seed, *purpose)).encode()).digest()
    return int.from_bytes(digest[:7])
