"""The learners' settings, apart from the learners so that reading them imports no torch."""

from typing import Annotated, Literal

from msgspec import Meta, Struct


class AgentSettings(Struct, frozen=True, forbid_unknown_fields=True):
    network: Annotated[
        Literal["compact", "paper"], Meta(description="The paper's Table A2, or one at a third of its cost.")
    ] = "compact"
    duelling: Annotated[bool, Meta(description="Split the head into a value and advantages.")] = True
    double: Annotated[bool, Meta(description="Let the online network pick the bootstrap action.")] = False
    action_gap: Annotated[
        float, Meta(ge=0, lt=1, description="Advantage learning's α, which widens the best action's lead.")
    ] = 0.5
    n_step: Annotated[int, Meta(ge=1, le=100, description="Rewards summed before bootstrapping.")] = 8
    choose_n_step: Annotated[
        bool, Meta(description="Where rewards are frequent, end each return at its most promising step.")
    ] = False
    gamma: Annotated[float, Meta(ge=0, le=1, description="Discount per step.")] = 0.98
    episodic_life: Annotated[
        bool, Meta(description="A lost Atari life ends a return. The game and its score go on.")
    ] = False
    loss: Annotated[Literal["huber", "squared"], Meta(description="Loss on the TD error.")] = "huber"
    learning_rate: Annotated[float, Meta(gt=0, le=1, description="Adam's step size.")] = 6e-4
    adam_epsilon: Annotated[float, Meta(gt=0, le=1, description="Adam's ε.")] = 1e-6
    weight_decay: Annotated[float, Meta(ge=0, le=100, description="AdamW's weight decay.")] = 0.0
    cooldown_share: Annotated[
        float, Meta(ge=0, le=1, description="Last share of the run over which the step size falls to 0.")
    ] = 0.4
    batch_size: Annotated[int, Meta(ge=1, le=4096, description="Samples in an update.")] = 48
    update_every_steps: Annotated[
        Annotated[int, Meta(ge=1, le=10**12)] | Annotated[float, Meta(ge=0.001, le=10**12)],
        Meta(description="Steps between updates. 0.25 is four updates a step."),
    ] = 8
    target_every_steps: Annotated[int, Meta(ge=1, le=10**12, description="Steps between target copies.")] = (
        1000
    )
    target_share: Annotated[
        float, Meta(gt=0, le=1, description="How far each copy moves the target network. 1 is all the way.")
    ] = 1.0
    replay_size: Annotated[int, Meta(ge=1000, le=10**9, description="Frames in the replay.")] = 100_000
    warmup_steps: Annotated[
        int, Meta(ge=0, le=10**12, description="Random steps before learning starts.")
    ] = 5000
    epsilon_steps: Annotated[
        int, Meta(ge=0, le=10**12, description="Steps after warm-up over which ε falls.")
    ] = 25_000
    epsilon_final: Annotated[float, Meta(ge=0, le=1, description="Where ε ends, from 1.")] = 0.02
    longest_hold: Annotated[
        int, Meta(ge=1, le=10_000, description="Most steps for which a random action is held.")
    ] = 1
