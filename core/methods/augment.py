"""The image augmentations, as methods."""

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

        self.rng, self._augment = self.context.rng, augment

    def transform(self, batch: Batch) -> Batch:
        self._augment(self.config.method, batch, self.rng, self.context.play.fit.mosaic)
        return batch
