"""Labelled clips as plain arrays, and the .npz files that hold them."""

import io
import math
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass, fields
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from deceiver.agents.mixing import ClipBuffer
from deceiver.agents.replay import STACK, Batch, Frames
from deceiver.agents.sprites.layout import SPRITE_SHAPE, is_sprites
from deceiver.core import machine
from deceiver.core.errors import InputError, blamed
from deceiver.core.games.settings import MOST_ACTIONS
from deceiver.core.methods.clips.settings import MOST_CLIP_STEPS
from deceiver.core.runs.files import write_whole
from deceiver.core.views.frames import is_vector

File = str | PathLike[str]
_UNREADABLE = (OSError, ValueError, EOFError, RuntimeError, MemoryError, zipfile.BadZipFile, zlib.error)
_BYTES_AT_ONCE = 2**25
_TRANSITIONS = ("states", "actions", "rewards", "next_states", "terminal")


def _frames(name: str, given: ArrayLike, lengths: range) -> Frames:
    with blamed(f"{name} is not an array"):
        frames = np.asarray(given)
    if frames.ndim == 3 and frames.dtype.kind == "f" and (np.abs(frames) < 1e30).all():
        frames = frames.astype(np.float32, copy=False)
    known = (frames.dtype.type, frames.ndim) in ((np.uint8, 4), (np.float32, 3))
    known |= is_sprites(frames) and frames.shape[2:] == SPRITE_SHAPE
    if (
        not known
        or frames.shape[1] not in lengths
        or 0 in frames.shape[2:]
        or (is_vector(frames) and not np.isfinite(frames).all())
    ):
        count = f"{lengths[0]} to {lengths[-1]}" if len(lengths) > 1 else lengths[0]
        raise InputError(
            f"{name} is {frames.dtype} of shape {frames.shape}.",
            f"It must be uint8 of shape (sample, frame, height, width), with {count} grey frames. "
            "Vectors are finite floats of shape (sample, frame, number), "
            f"and sprites int16 of shape (sample, frame, {SPRITE_SHAPE[0]}, {SPRITE_SHAPE[1]}).",
        )
    return frames


def _numbers(name: str, given: ArrayLike, shape: tuple[int, ...]) -> NDArray[Any]:
    with blamed(f"{name} is not an array"):
        numbers = np.asarray(given)
    if numbers.dtype.kind not in "biuf" or not (np.abs(numbers.astype(float)) < 1e30).all():
        raise InputError(f"{name} holds something other than finite numbers.")
    if numbers.shape[:1] != shape[:1] or numbers.size != np.prod(shape):
        raise InputError(f"{name} has the shape {numbers.shape}, where the frames call for {shape}.")
    return numbers.reshape(shape)


def _add_pictures(npz: io.BytesIO, clips: Frames, pictures: Callable[[Frames], Frames]) -> None:
    """A few at a time, since all of them can take gigabytes until they are compressed."""
    none = pictures(clips[:0])
    header = np.lib.format.header_data_from_array_1_0(none) | {"shape": (len(clips), *none.shape[1:])}
    at_once = max(1, _BYTES_AT_ONCE // math.prod(none.shape[1:]))
    with (
        zipfile.ZipFile(npz, "a", zipfile.ZIP_DEFLATED) as archive,
        archive.open("frames.npy", "w", force_zip64=True) as member,
    ):
        np.lib.format.write_array_header_1_0(member, header)
        for start in range(0, len(clips), at_once):
            member.write(np.ascontiguousarray(pictures(clips[start : start + at_once])).reshape(-1).data)


@dataclass(eq=False, repr=False)
class Experience:
    """Clips of 4 + n frames. A state is a clip's first four frames, and the next state its last four."""

    clips: Frames  # (sample, 4 + n, height, width), or of vectors or sprites
    actions: NDArray[np.int64]  # taken between frames 3 and 4
    rewards: NDArray[np.float32]  # (sample, n)
    terminal: NDArray[np.bool_]  # the episode ends with the clip. Running out of time does not count.

    def __post_init__(self) -> None:
        self.clips = _frames("clips", self.clips, range(STACK + 1, STACK + MOST_CLIP_STEPS + 1))
        count = len(self.clips)
        actions = _numbers("actions", self.actions, (count,))
        if not np.isin(actions, np.arange(MOST_ACTIONS)).all():
            raise InputError(f"actions must be whole numbers from 0 to {MOST_ACTIONS - 1}.")
        self.actions = actions.astype(np.int64)
        self.rewards = _numbers("rewards", self.rewards, (count, self.clips.shape[1] - STACK)).astype(
            np.float32
        )
        self.terminal = _numbers("terminal", self.terminal, (count,)).astype(np.bool_)

    def __len__(self) -> int:
        return len(self.clips)

    def __repr__(self) -> str:
        return f"Experience(clips of shape {self.clips.shape})"

    @classmethod
    def from_transitions(
        cls, states: ArrayLike, actions: Any, rewards: Any, next_states: ArrayLike, terminal: Any
    ) -> "Experience":
        """Single steps between stacks of four frames, oldest first."""
        before = _frames("states", states, range(STACK, STACK + 1))
        after = _frames("next_states", next_states, range(STACK, STACK + 1))
        if not np.array_equal(before[:, 1:], after[:, :-1]):
            raise InputError(
                "next_states are not the states moved on by one frame.",
                "Stack four frames, oldest first. An episode's last step takes its own final state.",
            )
        return cls(np.concatenate([before, after[:, -1:]], axis=1), actions, rewards, terminal)

    def draw(self, count: int, rng: np.random.Generator, *, gamma: float = 0.99) -> Batch:
        """`count` samples at random. Each one's target is `returns + discounts * value(next_states)`."""
        if not len(self):
            raise InputError("There are no samples to draw from.")
        return self.buffer(gamma, rng.integers(len(self), size=count)).batch(np.arange(count))

    def buffer(self, gamma: float, rows: NDArray[np.int64] | slice = slice(None)) -> ClipBuffer:
        chosen = self.clips[rows], self.actions[rows], self.rewards[rows], self.terminal[rows]
        return ClipBuffer.of(*chosen, kept=np.arange(len(chosen[0])), gamma=gamma)

    @property
    def are_sprites(self) -> bool:
        return is_sprites(self.clips)

    def save(self, path: File, *, pictures: Callable[[Frames], Frames] | None = None) -> None:
        """What `pictures`, such as `Run.pictures`, makes of the clips is added as the array `frames`."""
        content = io.BytesIO()
        np.savez_compressed(content, **{field.name: getattr(self, field.name) for field in fields(self)})
        if pictures:
            _add_pictures(content, self.clips, pictures)
        try:
            write_whole(Path(path), content.getvalue())
        except (OSError, ValueError) as error:
            raise InputError(f"{path} cannot be written: {getattr(error, 'strerror', error)}.") from None

    @classmethod
    def load(cls, path: File) -> "Experience":
        """From what `save` wrote, or from arrays named as the arguments of `from_transitions`."""
        if not isinstance(path, str | PathLike):
            raise InputError(f"A {type(path).__name__} is neither an Experience nor a file's path.")
        own = [field.name for field in fields(cls)]
        try:
            with zipfile.ZipFile(path) as archive:
                size = sum(
                    member.file_size for member in archive.infolist() if member.filename != "frames.npy"
                )
            if size > machine.free_memory_bytes():
                raise InputError(
                    f"{path} unpacks to {size / 1e9:,.1f} GB, which is more than the free memory."
                )
            with np.load(path) as file:
                names = own if "clips" in file else _TRANSITIONS
                if missing := [name for name in names if name not in file]:
                    raise InputError(
                        f"{path} has no array called {missing[0]}.",
                        f"It needs {', '.join(own)}, or else {', '.join(_TRANSITIONS)}.",
                    )
                arrays = [file[name] for name in names]
        except _UNREADABLE as error:
            raise InputError(f"{path} cannot be read as an .npz file: {error}.") from None
        return cls(*arrays) if names is own else cls.from_transitions(*arrays)
