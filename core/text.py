"""File names as text that any terminal, JSON or TOML document can hold."""

import re
from collections.abc import Mapping
from typing import Any

_UNDECODED = re.compile("[\ud800-\udfff]")  # how Python keeps the bytes that it could not decode


def readable(text: str) -> str:
    r"""Undecoded bytes are spelt out, as in `h\xf6hle`, so names that differ in them still differ."""
    return _UNDECODED.sub(lambda found: f"\\x{ord(found[0]) & 0xFF:02x}", text)


def readable_tree(tree: Any) -> Any:
    """Nested dicts and lists, with every text in them made `readable`."""
    if isinstance(tree, Mapping):
        return {readable_tree(key): readable_tree(value) for key, value in tree.items()}
    if isinstance(tree, list | tuple):
        return [readable_tree(value) for value in tree]
    return readable(tree) if isinstance(tree, str) else tree
