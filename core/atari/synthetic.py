"""Fill the synthetic buffer from a run's samples, or from its real rewarded clips for `oversample`."""

import math

import numpy as np
from numpy.typing import NDArray

from deceiver.agents.mixing import ClipBuffer
from deceiver.core.atari.config import AtariConfig
from deceiver.core.atari.outputs import Clips, Flags, Integers, Outputs, RealClips
from deceiver.core.errors import JobError
from deceiver.core.runs.folder import RunFolder


def empty_buffer_error(
    run: RunFolder, what: str, threshold: float, confidence: NDArray[np.float32]
) -> JobError:
    half = math.floor(float(np.median(confidence)) * 100) / 100
    return JobError(
        f"No {what} reached confidence {threshold:g} (the highest was {confidence.max():.3f}).",
        f"Lower it without retraining: deceiver resume {run.name} --set synthetic.threshold={half:g}",
    )


def _buffer(
    clips: Clips, actions: Integers, signs: Integers, terminal: Flags, kept: Flags, gamma: float
) -> ClipBuffer:
    discounts = np.where(terminal, 0, gamma).astype(np.float32)
    return ClipBuffer(clips, actions, signs.astype(np.float32), discounts, np.flatnonzero(kept))


def real_buffer(real: RealClips, config: AtariConfig) -> ClipBuffer:
    """The very clips that the generators would learn from."""
    return _buffer(real.clips, real.actions, real.signs, real.terminal, ~real.held_out, config.agent.gamma)


def generated_buffer(outputs: Outputs, real: RealClips, config: AtariConfig) -> tuple[ClipBuffer, float]:
    """The buffer and its threshold. A sample ends its episode if its nearest real clip does."""
    samples = outputs.verified_samples()
    threshold = samples.threshold(config.synthetic.threshold)
    kept = samples.kept(threshold)
    if not kept.any():
        raise empty_buffer_error(outputs.run, "synthetic sample", threshold, samples.confidence)
    terminal = real.terminal[samples.nearest]
    return _buffer(
        samples.clips, samples.actions, samples.signs, terminal, kept, config.agent.gamma
    ), threshold
