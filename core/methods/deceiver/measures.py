"""How clips are compared with real ones, for each kind of frame. None of it sees the held-out clips."""

from collections.abc import Callable
from functools import partial

import torch

from deceiver.agents.sprites.layout import is_sprites
from deceiver.core.methods.clips.outputs import Clips, RealClips
from deceiver.core.methods.deceiver.sprites.damage import StrangeSprites
from deceiver.core.methods.deceiver.sprites.roles import Roles
from deceiver.core.views.frames import is_vector
from deceiver.generators import damage, quality
from deceiver.generators.lanes import Lane, find_lanes


def damage_check(real: RealClips) -> damage.Check:
    if is_sprites(real.clips):
        return StrangeSprites(real.clips[~real.held_out])
    measure = damage.OutOfRange if is_vector(real.clips) else damage.StrangeShapes
    return measure(real.clips[~real.held_out], real.background)


def lanes_of(real: RealClips) -> list[Lane]:
    return [] if is_sprites(real.clips) else find_lanes(real.clips[~real.held_out], real.background)


def feature_maker(real: RealClips) -> Callable[[Clips], torch.Tensor]:
    """What gives clips the features between which distances are taken."""
    if not is_sprites(real.clips):
        return partial(quality.features, background=real.background)
    roles = Roles(real.clips[~real.held_out])
    return lambda clips: torch.from_numpy(roles.scores(clips)).flatten(1)
