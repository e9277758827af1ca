"""Whole files that appear at once or not at all, and trees of arrays kept in them."""

import json
import os
import sys
import time
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from deceiver.core.errors import Damaged, InputError, JobError, damaged


def write_whole(path: Path, content: bytes, *, durable: bool = True) -> None:
    """Write beside `path`, then rename. `durable` also outlasts a power cut, at the cost of a sync."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        partial.unlink(missing_ok=True)
        with partial.open("xb") as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        _replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def _replace(partial: Path, path: Path) -> None:
    """Windows refuses while another process is reading `path`, which takes a moment."""
    for _ in range(100 if sys.platform == "win32" else 0):
        with suppress(PermissionError):
            partial.replace(path)
            return
        time.sleep(0.05)
    partial.replace(path)


def check_replacing(path: Path, *, force: bool) -> None:
    """For a file that the user names. Call it before the work, so that none is wasted."""
    if not force and os.path.lexists(path):
        raise InputError(f"{path} exists already.", "Choose another name, or replace it with --force.")


def _checksum(outline: str, arrays: Mapping[str, Any]) -> str:
    checksum = zlib.crc32(outline.encode())
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].reshape(-1), checksum)
    return f"{checksum:08x}"


def save_tree(path: Path, tree: Mapping[str, Any]) -> None:
    """Store nested dicts and lists of arrays, tensors and JSON values as one safetensors file.

    Arrays are named by their dotted place in the tree, so other programs can read them too. Tensors that
    have diverged raise `FloatingPointError`, and never replace good ones.
    """
    import numpy as np
    from safetensors.numpy import save

    arrays = {}

    def outline_of(node: Any, place: str) -> Any:
        if isinstance(node, np.ndarray) or hasattr(node, "detach"):
            is_array = isinstance(node, np.ndarray)
            arrays[place] = np.asarray(node if is_array else node.detach().cpu().numpy(), order="C")
            if not is_array and not np.isfinite(arrays[place]).all():
                raise FloatingPointError(f"{place} is no longer finite, so {path.name} stays as it was")
            return {"array" if is_array else "tensor": place}
        if isinstance(node, Mapping):
            return {"dict": [[key, outline_of(v, f"{place}.{key}".lstrip("."))] for key, v in node.items()]}
        if isinstance(node, list | tuple):
            return [outline_of(value, f"{place}.{index}") for index, value in enumerate(node)]
        if isinstance(node, np.generic):
            return node.item()
        if not isinstance(node, str | int | float | None):
            raise JobError(
                f"{place} is a {type(node).__name__}, which cannot be saved in {path.name}.",
                "A state is dicts and lists of arrays, tensors, numbers, text and None.",
            )
        return node

    outline = json.dumps(outline_of(tree, ""))
    write_whole(path, save(arrays, {"outline": outline, "crc32": _checksum(outline, arrays)}))


def load_tree(path: Path) -> dict[str, Any]:
    """What `save_tree` stored. Torch is imported only if the file holds tensors."""
    from safetensors import SafetensorError, safe_open

    def restored(node: Any) -> Any:
        if isinstance(node, list):
            return [restored(value) for value in node]
        if not isinstance(node, dict):
            return node
        if "dict" in node:
            return {key: restored(value) for key, value in node["dict"]}
        if "array" in node:
            return arrays[node["array"]]
        import torch

        return torch.from_numpy(arrays[node["tensor"]])

    try:
        with safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except FileNotFoundError:
        raise Damaged(f"{path} is missing.") from None
    except (SafetensorError, TypeError) as error:
        raise damaged(path, error) from None
    if metadata.get("crc32") != _checksum(metadata.get("outline", ""), arrays):
        raise damaged(path, "its checksum does not match")
    tree: dict[str, Any] = restored(json.loads(metadata["outline"]))
    return tree
