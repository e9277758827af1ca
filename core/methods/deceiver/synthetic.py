"""Fill the synthetic buffer from a run's samples."""

import math

import numpy as np
from numpy.typing import NDArray

from deceiver.agents.mixing import ClipBuffer
from deceiver.core.errors import JobError
from deceiver.core.methods.clips.outputs import RealClips, Samples
from deceiver.core.methods.clips.settings import ClipConfig
from deceiver.core.runs.folder import RunFolder


def empty_buffer_error(
    run: RunFolder | None, what: str, threshold: float, confidence: NDArray[np.float32]
) -> JobError:
    half = math.floor(float(np.median(confidence)) * 100) / 100
    lower = f"synthetic.threshold={half:g}"
    return JobError(
        f"No {what} reached confidence {threshold:g} (the highest was {confidence.max():.3f}).",
        f"Lower it without retraining: deceiver resume {run.name} --set {lower}" if run else f"Try {lower}.",
    )


def generated_buffer(samples: Samples, real: RealClips, config: ClipConfig) -> ClipBuffer:
    kept = np.flatnonzero(samples.kept(config.synthetic.threshold))
    return ClipBuffer.of(*samples.labelled(real), kept=kept, gamma=config.agent.gamma)
