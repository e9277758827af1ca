"""The image augmentations, as methods."""

from functools import partial

from deceiver.agents.replay import Batch
from deceiver.core.errors import InputError
from deceiver.core.training.method import Method


class Augmentation(Method):
    def check(self, frame_shape: tuple[int, ...], actions: int) -> None:
        if len(frame_shape) == 1:
            raise InputError(
                f"The method {self.config.method} needs pictures, and this game is seen as vectors."
            )

    def for_a_trial(self) -> Method:
        return Augmentation(self.config)

    def start(self) -> None:
        from deceiver.agents.augmentations import augment  # which imports numba
        from deceiver.agents.sprites.augmentations import augment_sprites

        self.rng, fit = self.context.rng, self.context.play.fit
        self._augment = (
            partial(augment_sprites, height=len(fit.scene.background))
            if fit.scene
            else partial(augment, mosaic=fit.mosaic)
        )

    def transform(self, batch: Batch) -> Batch:
        self._augment(self.config.method, batch, self.rng)
        return batch
