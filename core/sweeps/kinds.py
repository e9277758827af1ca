"""What a sweep needs to know of each kind of run."""

from collections.abc import Callable
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from deceiver.core.atari.config import AtariConfig, atari_config
from deceiver.core.atari.game_code import game_inputs, is_edited
from deceiver.core.atari.launch import Needs, create_atari_run, expected_stages, needs_of
from deceiver.core.atari.outputs import Outputs
from deceiver.core.atari.reuse import generator_settings
from deceiver.core.mario.agent_run import AgentConfig, agent_config, agent_inputs, create_agent_run
from deceiver.core.mario.deep.run import STEP_SECONDS, DeepConfig, create_deep_run, deep_config, deep_inputs
from deceiver.core.mario.gan_run import GanConfig, create_gan_run, gan_inputs
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.inputs import Inputs, changed_inputs, inputs_of
from deceiver.core.settings import Layer, resolve

Timer = Callable[[Any, bool], float | None]  # None if this machine cannot try the run


def _has_other_inputs(run: RunFolder, config: Any, inputs: Inputs) -> bool:
    return bool(changed_inputs(inputs_of(run), inputs))


class Kind(NamedTuple):
    schema: type[Struct]
    configure: Callable[[Layer], Struct]
    create: Callable[[Any, str], RunFolder]
    needs: Callable[[Any], Needs]
    inputs: Callable[[Any], Inputs]  # as they are now
    sources: tuple[str, ...]  # the settings that decide those
    bases: tuple[str, ...] = ()  # the settings that the others' defaults depend on
    # Runs with equal text here do some work once between them, and `has_shared` tells when one has.
    shares: Callable[[Any], str] = lambda config: ""
    has_shared: Callable[[RunFolder], bool] = lambda run: True
    # Makes a function of a config, and of whether its shared work is done, that gives its seconds.
    timer: Callable[[], Timer] | None = None
    # Whether a run was made from other inputs than these, which are the config's.
    is_outdated: Callable[[RunFolder, Any, Inputs], bool] = _has_other_inputs


def _atari_config(layer: Layer) -> AtariConfig:
    """Settings that the method ignores are dropped, so `none` is run once and not once for each weight."""
    whole = atari_config(layer)
    used = {key: value for key, value in layer.items() if whole.uses(key)}
    return whole if len(used) == len(layer) else atari_config(used)


def _atari_timer() -> Timer:
    tried = {}

    def seconds(config: AtariConfig, shared: bool) -> float | None:
        import torch

        if config.device == "cuda" and not torch.cuda.is_available():
            return None
        alike = replace(config, seed=0, synthetic=replace(config.synthetic, threshold=0.0, weight=0.0))
        if alike not in tried:
            tried[alike] = expected_stages(config)
        return sum(s.seconds_left for s in tried[alike] if not shared or s.name in ("agent", "evaluate"))

    return seconds


def _agent_needs(config: AgentConfig) -> Needs:
    """With full tables, at the moment that they are saved."""
    return Needs(
        3 * 10**8 + 600 * config.max_states, 10**6 + 250 * config.max_states + 700 * config.iterations
    )


def _deep_needs(config: DeepConfig) -> Needs:
    """A step in the replay takes about 410 bytes, and three times that while it is saved."""
    replay = 410 * config.agent.replay_rows * config.play.games
    return Needs(7 * 10**8 + 3 * replay, 2 * 10**7 + 2 * replay)


KINDS = {
    "atari": Kind(
        AtariConfig,
        _atari_config,
        create_atari_run,
        needs_of,
        lambda config: game_inputs(config.game),
        sources=("game",),
        bases=("game", "preset"),
        shares=lambda config: repr(generator_settings(config)) if config.shares_generators else "",
        has_shared=lambda run: Outputs(run, 1).report_path.exists(),
        timer=_atari_timer,
        is_outdated=lambda run, config, inputs: is_edited(run, config.game, inputs),
    ),
    "mario-gan": Kind(
        GanConfig,
        lambda layer: resolve(GanConfig, layer),
        create_gan_run,
        lambda config: Needs(10**9, 10**8),
        gan_inputs,
        sources=("corpus",),
    ),
    "mario-agent": Kind(
        AgentConfig,
        agent_config,
        create_agent_run,
        _agent_needs,
        agent_inputs,
        sources=("levels",),
        bases=("agent",),
    ),
    "mario-deep": Kind(
        DeepConfig,
        deep_config,
        create_deep_run,
        _deep_needs,
        deep_inputs,
        sources=("source", "levels", "gan", "eval.levels"),
        bases=("source",),
        timer=lambda: lambda config, _: config.steps * STEP_SECONDS,
    ),
}
