"""The replay's frames and the synthetic clips, held on a device, to which batches go as row numbers."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from deceiver.agents.mixing import ClipBuffer
from deceiver.agents.replay import Ids, Replay

_FRAMES_AT_ONCE = 4096


class ResidentFrames:
    """A row for each slot of `replay`, and then for each frame of the kept clips of `synthetic`.

    Its own `synthetic` is that buffer with row numbers in place of frames.
    """

    def __init__(self, replay: Replay, synthetic: ClipBuffer | None, device: torch.device) -> None:
        self.replay, self.synthetic, self._copied = replay, None, 0
        shape = self.rows_for(replay, synthetic), *replay.frames.shape[1:]
        self._frames = torch.empty(shape, dtype=torch.from_numpy(replay.frames).dtype, device=device)
        if synthetic:
            rows = np.zeros(synthetic.clips.shape[:2], np.int64)
            rows[synthetic.kept] = np.arange(replay.capacity, shape[0]).reshape(len(synthetic.kept), -1)
            for part in np.array_split(synthetic.kept, rows.size // _FRAMES_AT_ONCE + 1):
                self._frames[rows[part]] = torch.from_numpy(synthetic.clips[part]).to(device)
            self.synthetic = synthetic._replace(clips=rows)

    @staticmethod
    def rows_for(replay: Replay, synthetic: ClipBuffer | None) -> int:
        return replay.capacity + (len(synthetic.kept) * synthetic.clips.shape[1] if synthetic else 0)

    def rows(self, ids: Ids) -> Ids:
        """Of the replay's frames `ids`. Those that it has gained since the last call are copied first."""
        replay, start = self.replay, max(self._copied, self.replay.oldest)
        while start < replay.written:
            slot = start % replay.capacity
            new = slice(slot, min(replay.capacity, slot + replay.written - start))
            self._frames[new] = torch.from_numpy(replay.frames[new])
            self._copied = start = start + new.stop - slot
        return ids % replay.capacity

    def gather(self, rows: NDArray[Any]) -> Tensor:
        return self._frames[torch.as_tensor(rows, device=self._frames.device)]
