"""Every setting of an Atari run. The defaults are the `quick` preset."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct

from deceiver.agents.settings import AgentSettings
from deceiver.assets import ASSETS
from deceiver.core.atari.games import (
    MARIO,
    STICKY_ACTIONS,
    allow_import,
    find_game,
    game_names,
    sticky_actions_of,
)
from deceiver.core.errors import InputError
from deceiver.core.settings import Layer, describe, read_layer, resolve
from deceiver.generators.settings import DiffusionSettings, PredictorSettings

FRAME_SHAPE = (84, 84)
MOST_ACTIONS, MOST_CLIP_STEPS = 256, 16
SIGNS = {1: "positive", -1: "negative"}
PRESETS = ("smoke", "quick", "full", "paper")

Method = Literal["deceiver", "none", "rotation", "translation", "cutout", "flip", "shift", "oversample"]
METHODS: tuple[str, ...] = get_args(Method)


class EmulatorSettings(Struct, frozen=True, forbid_unknown_fields=True):
    games: Annotated[int, Meta(ge=1, le=64, description="Games that the agent plays at once.")] = 8
    sticky_actions: Annotated[
        float,
        Meta(ge=0, lt=1, description="Chance that a frame repeats the last frame's action. 0 outside Atari."),
    ] = STICKY_ACTIONS
    noop_max: Annotated[int, Meta(ge=0, le=1000, description="Most idle frames as an Atari game starts.")] = (
        30
    )
    max_episode_steps: Annotated[
        int, Meta(ge=1, le=10**12, description="Steps after which a game is cut short.")
    ] = 27_000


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
    threshold: Annotated[
        Annotated[float, Meta(ge=0, le=1)] | Literal["auto"],
        Meta(description="Least confidence of a kept sample. `auto` keeps at least half of each sign."),
    ] = "auto"
    weight: Annotated[float, Meta(ge=0, le=1, description="Share of each batch that is synthetic.")] = 0.1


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


class AtariConfig(Struct, frozen=True, forbid_unknown_fields=True):
    game: Annotated[str, Meta(description="An Atari game, `mario`, or a Gymnasium id or `module:id`.")] = (
        "pong"
    )
    preset: Annotated[str, Meta(description="The preset that the other settings started from.")] = "quick"
    method: Annotated[Method, Meta(description="What is added to the agent's batches.")] = "deceiver"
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
    collect: CollectSettings = CollectSettings()
    predictor: PredictorSettings = PredictorSettings()
    diffusion: DiffusionSettings = DiffusionSettings()
    synthetic: SyntheticSettings = SyntheticSettings()
    agent: AgentSettings = AgentSettings()
    eval: EvalSettings = EvalSettings()
    checkpoint: CheckpointSettings = CheckpointSettings()

    @property
    def is_atari(self) -> bool:
        return self.game in game_names()

    @property
    def collects(self) -> bool:
        return self.method in ("deceiver", "oversample")

    @property
    def shares_generators(self) -> bool:
        """A user's own game may have been edited since another run played it."""
        return self.method == "deceiver" and (self.is_atari or self.game == MARIO)

    @property
    def clip_shape(self) -> tuple[int, int, int]:
        """A state is a clip's first four frames, and the next state its last four."""
        return (4 + self.collect.clip_steps, *FRAME_SHAPE)

    @property
    def replay_capacity(self) -> int:
        """No more than the run can fill. Each step adds a frame, and so does each new game."""
        return min(self.agent.replay_size, 2 * self.steps + self.emulator.games)

    def uses(self, key: str) -> bool:
        """Whether the setting with this dotted key has any bearing on this run's method."""
        if key.startswith("collect.") or key in ("synthetic.weight", "predictor.samples"):
            return self.collects
        return self.method == "deceiver" or not key.startswith(("predictor.", "diffusion.", "synthetic."))

    @property
    def fewest_clips(self) -> int:
        """Of one sign, for that sign to be used."""
        return 8 if self.method == "deceiver" else 1

    @property
    def evaluations(self) -> int:
        return -(-self.steps // self.eval.every_steps) if self.eval.every_steps else 0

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


def preset_layers(game: str, preset: str) -> list[Layer]:
    """The preset's file, and then the one that it has for this game, as far as they exist."""
    files = {file.stem: file for file in (ASSETS / "presets").glob("*.toml")}
    layers: list[Layer] = [read_layer(files[name]) for name in (preset, f"{preset}-{game}") if name in files]
    return layers if game in game_names() else [*layers, {"emulator.sticky_actions": 0.0}]


def chosen_config(
    game: str, settings: Layer, file: str | PathLike[str] | None, **flags: str | int | None
) -> AtariConfig:
    """What `deceiver run` and `deceiver.run` make of their arguments. Flags that are None are left out."""
    allow_import(game)
    given = {key: value for key, value in flags.items() if value is not None}
    return atari_config({"game": game} | given, settings, files=[Path(file)] if file else [])


def atari_config(*layers: Layer, files: Iterable[Path] = ()) -> AtariConfig:
    """The preset, then `files`, then `layers`. Any of them may name the game and the preset."""
    given = [*map(read_layer, files), *layers]
    chosen = resolve(AtariConfig, *given)
    game, preset = find_game(chosen.game), chosen.preset.strip().lower()
    if preset not in PRESETS:
        raise InputError(f"There is no preset called {chosen.preset!r}.", f"There are: {', '.join(PRESETS)}.")
    if any(layer.keys() == describe(AtariConfig).keys() and layer["preset"] != preset for layer in given):
        raise InputError(
            f"The settings file sets every key, so the preset {preset} would change nothing but its name.",
            "Leave out the preset, or keep in the file only the keys that you want to change.",
        )
    base = preset_layers(game, preset)
    if game in game_names() and (sticky := sticky_actions_of(chosen.game)) is not None:
        base.append({"emulator.sticky_actions": sticky})
    config = resolve(AtariConfig, *base, *given, {"game": game, "preset": preset})
    if config.collect.rounds > 1 and config.collect.source == "random":
        raise InputError(
            "Later rounds learn from the agent's own play, but collect.source is 'random'.",
            "Set collect.source=learner or collect.rounds=1.",
        )
    return config
