"""The settings of the loop itself. Each method adds its own."""

from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from deceiver.agents.settings import AgentSettings
from deceiver.core.games.names import game_names
from deceiver.core.games.settings import PIXELS, VIEWS, EmulatorSettings, Setup
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.kinds import TRAINING_KIND, kind_called
from deceiver.core.settings import Option

DQN_NAME = "dqn"


class EvalSettings(Struct, frozen=True, forbid_unknown_fields=True):
    every_steps: Annotated[
        int,
        Meta(
            ge=0,
            le=10**12,
            description="Steps between evaluations, with one at the end. 0 turns them all off.",
        ),
    ] = 50_000
    episodes: Annotated[int, Meta(ge=1, le=10_000, description="Whole games in an evaluation.")] = 10
    epsilon: Annotated[float, Meta(ge=0, le=1, description="Chance of a random action.")] = 0.001


class CheckpointSettings(Struct, frozen=True, forbid_unknown_fields=True):
    every_steps: Annotated[
        int, Meta(ge=1, le=10**12, description="Most steps of play between checkpoints.")
    ] = 25_000
    every_seconds: Annotated[
        float, Meta(gt=0, le=10**6, description="Most time between checkpoints, in any stage.")
    ] = 60.0


class TrainingConfig(Struct, frozen=True, forbid_unknown_fields=True):
    game: Annotated[str, Meta(description="An Atari game, `mario`, or a Gymnasium id or `module:id`.")] = (
        "pong"
    )
    preset: Annotated[str, Meta(description="The preset that the other settings started from.")] = "quick"
    method: Annotated[
        str,
        Meta(
            description="What is added to the agent's batches: a method's name, `module:name` or `FILE.npz`."
        ),
    ] = "deceiver"
    learner: Annotated[str, Meta(description="What acts and updates: `dqn`, or `module:name`.")] = DQN_NAME
    # A new run starts from `auto`. Stored settings that name no view are of format 1, which saw pixels.
    view: Annotated[
        str, Meta(description="What turns screens into frames: `auto`, `pixels`, `sprites` or `module:name`.")
    ] = PIXELS
    seed: Annotated[int, Meta(ge=0, le=2**32 - 1, description="Decides every random draw.")] = 0
    steps: Annotated[
        int, Meta(ge=1, le=10**10, description="Steps to play, warm-up and held-out play included.")
    ] = 250_000
    device: Annotated[
        Literal["auto", "cpu", "cuda"], Meta(description="`auto` is CUDA where there is one, else the CPU.")
    ] = "auto"
    precision: Annotated[
        Literal["auto", "float32", "bfloat16"],
        Meta(description="`auto` is bfloat16 on a CPU that has units for it, else float32."),
    ] = "auto"
    cuda_graph: Annotated[
        bool, Meta(description="On CUDA, replay the agent's update as one graph. Never yet run on a GPU.")
    ] = False
    threads: Annotated[
        int,
        Meta(
            ge=0,
            le=256,
            description="CPU threads and emulator processes. 0 is `OMP_NUM_THREADS`, or one a core up to 8.",
        ),
    ] = 0
    emulator: EmulatorSettings = EmulatorSettings()
    game_options: dict[str, Option] = {}
    agent: AgentSettings = AgentSettings()
    eval: EvalSettings = EvalSettings()
    checkpoint: CheckpointSettings = CheckpointSettings()

    @property
    def is_atari(self) -> bool:
        return self.game in game_names()

    @property
    def setup(self) -> Setup:
        return Setup(self.game, self.emulator, self.game_options, self.view)

    @property
    def is_ours(self) -> bool:
        """Whether it plays Atari through a view of ours, and so the same in any process and any run."""
        return self.is_atari and self.view in VIEWS

    @property
    def replay_capacity(self) -> int:
        """No more than the run can fill. Each step adds a frame, and so does each new game."""
        return min(self.agent.replay_size, 2 * self.steps + self.emulator.games)

    @property
    def evaluations(self) -> int:
        return -(-self.steps // self.eval.every_steps) if self.eval.every_steps else 0

    def drive_options(self, steps: int) -> dict[str, Any]:
        """How a session logs and saves a stage that plays so many steps."""
        return {
            "log_every": min(1000, max(1, steps // 50)),
            "save_every": self.checkpoint.every_steps,
            "save_seconds": self.checkpoint.every_seconds,
        }


def agent_path(run: RunFolder) -> Path:
    return run.path / "agent.safetensors"


def training_config(run: RunFolder) -> TrainingConfig:
    config = run.config(kind_called(TRAINING_KIND).schema)
    assert isinstance(config, TrainingConfig)
    return config
