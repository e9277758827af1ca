"""Fill the synthetic buffer from a run's samples."""

import math

import numpy as np
from numpy.typing import NDArray

from deceiver.agents.mixing import ClipBuffer
from deceiver.core.errors import JobError
from deceiver.core.methods.clips.outputs import Flags, RealClips, Samples
from deceiver.core.methods.clips.settings import ClipConfig, SyntheticSettings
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


def kept_samples(run: RunFolder | None, samples: Samples, settings: SyntheticSettings) -> Flags:
    """That there are none is an error, which says which filter left none."""
    dropped = samples.dropped(settings.drop_damaged)
    if dropped.all():
        keep = "synthetic.drop_damaged=false"
        anyway = f"deceiver resume {run.name} --set {keep}" if run else keep
        raise JobError(
            f"All {len(dropped):,} synthetic samples are damaged: each has a part unlike any real one.",
            "Train the generators for longer (diffusion.shared_updates) or on more clips, "
            f"or use the samples as they are: {anyway}",
        )
    threshold = samples.threshold(settings.threshold, drop_damaged=settings.drop_damaged)
    if not (kept := samples.kept(threshold, drop_damaged=settings.drop_damaged)).any():
        what = "undamaged sample" if dropped.any() else "synthetic sample"
        raise empty_buffer_error(run, what, threshold, samples.confidence[~dropped])
    return kept


def generated_buffer(
    samples: Samples, real: RealClips, config: ClipConfig, run: RunFolder | None = None
) -> ClipBuffer:
    kept = np.flatnonzero(kept_samples(run, samples, config.synthetic))
    return ClipBuffer.of(*samples.labelled(real), kept=kept, gamma=config.agent.gamma)
