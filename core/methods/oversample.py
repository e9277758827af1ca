"""The control that generates nothing: the batches get the real rewarded clips."""

import numpy as np

from deceiver.agents.mixing import ClipBuffer
from deceiver.core.methods.clips.method import ClipMethod
from deceiver.core.methods.clips.outputs import Outputs, RealClips
from deceiver.core.methods.clips.settings import ClipConfig


def real_buffer(real: RealClips, config: ClipConfig) -> ClipBuffer:
    """The very clips that the generators would learn from."""
    kept = np.flatnonzero(~real.held_out)
    return ClipBuffer.of(
        real.clips, real.actions, real.rewards, real.terminal, kept=kept, gamma=config.agent.gamma
    )


class Oversample(ClipMethod):
    def buffer(self, number: int) -> ClipBuffer | None:
        real = Outputs(self.session.folder, number).real() or self.collect(number)[0]
        if not self.suffices(real, number):
            return None
        buffer = real_buffer(real, self.config)
        self.session.report(synthetic={"generated": 0, "kept": len(buffer.kept)})
        return buffer
