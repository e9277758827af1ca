"""A run that trains a Mario agent: its settings and its levels."""

from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct

from deceiver.core.errors import JobError
from deceiver.core.mario.level_files import read_levels
from deceiver.core.mario.levels.level import Level, digest_of, packed, unpacked
from deceiver.core.mario.levels.tiles import IS_FLOOR
from deceiver.core.runs.files import load_tree, save_tree
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.inputs import Inputs
from deceiver.core.runs.store import create_run
from deceiver.core.settings import Layer, resolve

KIND = "mario-agent"
AGENT_FILE, LEVELS_FILE = "agent.safetensors", "levels.safetensors"
LARGE_GAP = 5
_SEEDS_TRIED = 1000

AgentName = Literal["exact-q", "approx-q", "approx-sarsa", "heuristic"]
AGENTS: tuple[str, ...] = get_args(AgentName)
_OWN_DEFAULTS: dict[str, Layer] = {"exact-q": {"learning_rate": 0.101, "iterations": 200}}
_EXPLORING = ("learning_rate", "discount", "epsilon", "epsilon_iterations", "visit_bonus", "max_states")
_LINEAR = ("trace_decay", "rescue_ticks")
_IGNORED = {"exact-q": _LINEAR, "heuristic": _EXPLORING + _LINEAR}

Share = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=1, le=100_000)]


class AgentConfig(Struct, frozen=True, forbid_unknown_fields=True):
    agent: Annotated[AgentName, Meta(description="What plays.")] = "approx-q"
    levels: Annotated[str, Meta(description="A level file or a folder. Empty generates one level.")] = ""
    level_seed: Annotated[
        int, Meta(ge=0, lt=2**32, description="The level is the first from this seed on with a large gap.")
    ] = 20  # the first from 0 on
    seed: Annotated[int, Meta(ge=0, lt=2**32, description="Fixes the agent's random draws.")] = 0
    iterations: Annotated[Count, Meta(description="Episodes of training.")] = 100
    checkpoints: Annotated[bool, Meta(description="Start at a level's checkpoint once it is passed.")] = True
    learning_rate: Annotated[float, Meta(gt=0, le=1, description="α.")] = 0.01
    discount: Annotated[Share, Meta(description="γ.")] = 0.95
    trace_decay: Annotated[Share, Meta(description="λ.")] = 0.8
    epsilon: Annotated[Share, Meta(description="The share of random moves, once it has fallen.")] = 0.051
    epsilon_iterations: Annotated[Count, Meta(description="Iterations in which ε falls from 1.")] = 80
    visit_bonus: Annotated[float, Meta(ge=0, le=1e6, description="k, in k / (visits + 1).")] = 10.0
    rescue_ticks: Annotated[
        int, Meta(ge=0, le=100_000, description="Ticks without progress that force a jump. 0 is never.")
    ] = 30
    max_states: Annotated[int, Meta(ge=1, le=20_000_000, description="States that tables hold.")] = 500_000
    threads: Annotated[int, Meta(ge=1, le=1, description="CPU threads.")] = 1

    def uses(self, key: str) -> bool:
        return key not in _IGNORED.get(self.agent, ()) and not (key == "level_seed" and self.levels)

    def epsilon_at(self, iteration: int) -> float:
        return max(self.epsilon, 1 - (1 - self.epsilon) * iteration / self.epsilon_iterations)


def agent_config(layer: Layer) -> AgentConfig:
    """`layer` over the paper's settings for its agent. What that agent ignores keeps its default."""
    whole = resolve(AgentConfig, layer)
    used = {key: value for key, value in layer.items() if whole.uses(key)}
    return resolve(AgentConfig, _OWN_DEFAULTS.get(whole.agent, {}), used)


def gap_level(first_seed: int) -> Level:
    """The first generated level whose widest gap is large, lies after the checkpoint and has no platform."""
    from deceiver.core.mario.generate import generate

    for seed in range(first_seed, first_seed + _SEEDS_TRIED):
        level = generate(seed).level
        gap, post = level.widest_gap, level.checkpoint
        is_large = gap and post and gap.width >= LARGE_GAP and gap.first > post.column
        if gap and is_large and not IS_FLOOR[level.tiles[:, gap.first : gap.first + gap.width]].any():
            return level
    raise JobError(
        f"None of {_SEEDS_TRIED:,} levels from seed {first_seed} on has a large gap after its checkpoint.",
        "Set another level_seed, or give --levels.",
    )


def create_agent_run(config: AgentConfig, name: str | None = None) -> RunFolder:
    """A run that `jobs.execute` carries out. Bad levels are refused before any folder is made."""
    levels = read_levels(config.levels) if config.levels else None
    run = create_run(KIND, config, seed=config.seed, stem=config.agent, name=name)
    if levels:
        _keep(run, levels)
    return run


def _keep(run: RunFolder, levels: list[Level]) -> None:
    save_tree(run.path / LEVELS_FILE, {"levels": packed(levels)})


def agent_inputs(config: AgentConfig) -> Inputs:
    return {"levels": digest_of(read_levels(config.levels))} if config.levels else {}


def kept_inputs(run: RunFolder) -> Inputs:
    has_copies = run.config(AgentConfig).levels and (run.path / LEVELS_FILE).exists()
    return {"levels": digest_of(levels_of(run))} if has_copies else {}


def levels_of(run: RunFolder) -> list[Level]:
    """The run keeps its own copy, so it resumes the same when the files have moved or changed."""
    if not (run.path / LEVELS_FILE).exists():
        config = run.config(AgentConfig)
        _keep(run, read_levels(config.levels) if config.levels else [gap_level(config.level_seed)])
    return unpacked(load_tree(run.path / LEVELS_FILE)["levels"])
