"""The clip generators' settings, apart from the models so that reading them imports no torch."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

NOISE_LEVELS = 1000
# On a CPU a batch's gradient is summed in parts: to give each thread one, or because the paper's U-Net
# holds 250 MB for each clip.
CLIPS_IN_A_PART = 4


class DiffusionSettings(Struct, frozen=True, forbid_unknown_fields=True):
    network: Annotated[
        Literal["compact", "paper"],
        Meta(description="A small U-Net over patches that predicts the clean clip, or the paper's."),
    ] = "compact"
    width: Annotated[
        int,
        Meta(
            ge=8,
            le=512,
            multiple_of=8,
            description="Channels of the U-Net's first level. A dense network has 8 times as many.",
        ),
    ] = 32
    shared_updates: Annotated[
        int,
        Meta(
            ge=0,
            le=10**12,
            description="Most updates on both signs together, from which each sign's model starts.",
        ),
    ] = 4000
    updates: Annotated[int, Meta(ge=1, le=10**12, description="Most updates of each sign's model.")] = 800
    epochs: Annotated[int, Meta(ge=1, le=10**12, description="Most passes of a model over its clips.")] = 140
    batch_size: Annotated[int, Meta(ge=1, le=4096, description="Clips in an update.")] = 16
    optimizer: Annotated[
        Literal["muon", "adam"], Meta(description="Muon with a falling step size, or plain Adam.")
    ] = "muon"
    learning_rate: Annotated[float, Meta(gt=0, le=1, description="The optimiser's step size.")] = 4e-3
    ema_decay: Annotated[float, Meta(ge=0, lt=1, description="Decay of the averaged weights.")] = 0.98
    sampler: Annotated[
        Literal["guided", "few-step", "ancestral"],
        Meta(description="Visit `sampling_steps` noise levels, with or without real lanes, or all 1,000."),
    ] = "guided"
    sampling_steps: Annotated[
        int, Meta(ge=1, le=NOISE_LEVELS, description="Steps of the first two samplers and of previews.")
    ] = 12

    def updates_on(self, clips: int, *, shared: bool = False) -> int:
        most = self.shared_updates if shared else self.updates
        return min(most, -(-self.epochs * clips // self.batch_size))


class PredictorSettings(Struct, frozen=True, forbid_unknown_fields=True):
    network: Annotated[
        Literal["compact", "paper"],
        Meta(description="A small network on frame differences, or the paper's Table A1."),
    ] = "compact"
    pooled: Annotated[
        bool, Meta(description="Count the probability of actions that the game treats alike as confidence.")
    ] = True
    samples: Annotated[
        int, Meta(ge=1000, le=10**9, description="Most steps of random play that it learns from.")
    ] = 100_000
    updates: Annotated[int, Meta(ge=1, le=10**12, description="Updates of the predictor.")] = 1000
    batch_size: Annotated[int, Meta(ge=2, le=4096, description="Clips in an update.")] = 64
    learning_rate: Annotated[float, Meta(gt=0, le=1, description="Adam's step size.")] = 2e-3
    held_out_steps: Annotated[
        int, Meta(ge=10, le=100_000, description="Steps of fresh play on which it is measured.")
    ] = 2000
