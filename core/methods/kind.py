"""The kind of run that `deceiver run` makes."""

from msgspec.structs import replace

from deceiver.core.games.names import MARIO, game_names
from deceiver.core.imports import NAMING_CODE
from deceiver.core.methods.clips.outputs import Outputs
from deceiver.core.methods.config import RunConfig, run_config
from deceiver.core.methods.draft import RunDraft
from deceiver.core.methods.launch import check_machine, create_training_run, expected_stages, needs_of
from deceiver.core.methods.registry import collects, declared
from deceiver.core.runs.code import code_inputs, is_edited, kept_code
from deceiver.core.runs.comparison import NO_SAMPLES
from deceiver.core.runs.kinds import Kind, Timer
from deceiver.core.runs.state import RunState
from deceiver.core.settings import Layer


def _configure(layer: Layer) -> RunConfig:
    """Settings that the method ignores are dropped, so `none` is run once and not once for each weight."""
    whole = run_config(layer)
    used = {key: value for key, value in layer.items() if whole.uses(key)}
    return whole if len(used) == len(layer) else run_config(used)


def _timer() -> Timer:
    tried = {}

    def seconds(config: RunConfig, shared: bool) -> float | None:
        import torch

        if config.device == "cuda" and not torch.cuda.is_available():
            return None
        alike = repr(replace(config, seed=0, synthetic=replace(config.synthetic, threshold=0.0, weight=0.0)))
        if alike not in tried:
            tried[alike] = expected_stages(config)
        return sum(s.seconds_left for s in tried[alike] if not shared or s.name in ("agent", "evaluate"))

    return seconds


def _circumstances(settings: Layer, state: RunState, version: int) -> dict[str, str]:
    found, counted, budget = {}, state.results.get("env_steps"), settings.get("steps")
    if version == 1 and settings.get("game", MARIO) not in (MARIO, *game_names()):
        found["view"] = "grey"  # later formats keep the colours of a user's own game
    if settings.get("collect.source") == "learner" and isinstance(counted, int) and isinstance(budget, int):
        found |= {"predictor.held_out_play": "extra"} if counted > budget else {}
    synthetic = state.results.get("synthetic")
    empty = isinstance(synthetic, dict) and synthetic.get("kept") == 0
    if empty and state.status == "finished" and collects(settings.get("method")):
        found[NO_SAMPLES] = "none"  # so it trained as the method `none` does
    return found


TRAINING = Kind(
    RunConfig,
    "deceiver.core.methods.launch:carry_out",
    _configure,
    create_training_run,
    RunDraft,
    needs_of,
    code_inputs,
    kept_code,
    sources=NAMING_CODE,
    bases=("game", "preset", "view"),
    changeable=(
        "synthetic.drop_damaged",
        "synthetic.threshold",
        "synthetic.weight",
        "eval.*",
        "checkpoint.*",
        "device",
        "cuda_graph",
        "threads",
    ),
    check=check_machine,
    shares=lambda config: declared(config.method)(config).shared_work(),
    has_shared=lambda run: Outputs(run, 1).report_path.exists(),
    timer=_timer,
    is_outdated=is_edited,
    circumstances=_circumstances,
)
