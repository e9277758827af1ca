"""The settings of the methods that learn from rewarded clips."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from deceiver.core.training.settings import TrainingConfig
from deceiver.generators.settings import DiffusionSettings, PredictorSettings

MOST_CLIP_STEPS = 16
SIGNS = {1: "positive", -1: "negative"}
FEWEST_CLIPS = 8  # of one sign, for that sign to get a generator


class CollectSettings(Struct, frozen=True, forbid_unknown_fields=True):
    source: Annotated[
        Literal["learner", "random"],
        Meta(description="The agent's own first steps, or random play apart from it."),
    ] = "learner"
    clip_steps: Annotated[
        int,
        Meta(
            ge=1, le=MOST_CLIP_STEPS, description="Steps from a clip's action to its reward: the n of 4 + n."
        ),
    ] = 1
    rounds: Annotated[
        int, Meta(ge=1, le=100, description="Times that the generators are trained, on the newest clips.")
    ] = 1
    clips_per_sign: Annotated[
        int, Meta(ge=8, le=100_000, description="Rewarded clips of each sign to train on.")
    ] = 2000
    held_out_share: Annotated[
        float, Meta(ge=0, le=1, description="Further clips kept back to judge samples, as a share of those.")
    ] = 0.1
    budget_steps: Annotated[
        int,
        Meta(
            ge=100,
            le=10**12,
            description="Most steps before the first round. A learner spends at most half its run.",
        ),
    ] = 100_000
    patience_steps: Annotated[
        int,
        Meta(
            ge=1, le=10**12, description="Stop waiting for a sign that has not appeared in this many steps."
        ),
    ] = 100_000

    @property
    def held_out(self) -> int:
        return round(self.clips_per_sign * self.held_out_share)

    @property
    def wanted(self) -> int:
        return self.clips_per_sign + self.held_out


class SyntheticSettings(Struct, frozen=True, forbid_unknown_fields=True):
    count: Annotated[int, Meta(ge=2, le=10**7, description="Samples to generate, over both signs.")] = 3000
    drop_damaged: Annotated[
        bool, Meta(description="Reject samples that hold something unlike any part of a real frame.")
    ] = False
    threshold: Annotated[
        Annotated[float, Meta(ge=0, le=1)] | Literal["auto"],
        Meta(description="Least confidence of a kept sample. `auto` keeps at least half of each sign."),
    ] = "auto"
    weight: Annotated[float, Meta(ge=0, le=1, description="Share of each batch that is synthetic.")] = 0.1


class ClipConfig(TrainingConfig, frozen=True, forbid_unknown_fields=True):
    collect: CollectSettings = CollectSettings()
    predictor: PredictorSettings = PredictorSettings()
    diffusion: DiffusionSettings = DiffusionSettings()
    synthetic: SyntheticSettings = SyntheticSettings()

    @property
    def clip_frames(self) -> int:
        """A state is a clip's first four frames, and the next state its last four."""
        return 4 + self.collect.clip_steps

    @property
    def collect_budget(self) -> int:
        budget = self.collect.budget_steps
        return budget if self.collect.source == "random" else min(budget, self.steps // 2)

    @property
    def held_out_steps(self) -> int:
        """In each round. Where they come out of `steps`, they and the probes take at most half of it."""
        if self.collect.source == "random":
            return self.predictor.held_out_steps
        most = (self.steps - self.collect_budget) // self.collect.rounds // 5
        return max(1, min(self.predictor.held_out_steps, most))

    def round_step(self, number: int) -> int:
        """When a round after the first starts. The rounds share evenly what the first leaves of the run."""
        return self.collect_budget + (number - 1) * (self.steps - self.collect_budget) // self.collect.rounds
