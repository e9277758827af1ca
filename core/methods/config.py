"""Every setting of `deceiver run`, and where each value comes from. The default preset is `quick`."""

from collections.abc import Collection, Iterable
from functools import cache
from os import PathLike
from pathlib import Path

from deceiver.assets import ASSETS
from deceiver.core.errors import InputError
from deceiver.core.games.names import MARIO, find_game, game_names, sticky_actions_of
from deceiver.core.games.settings import AUTO, PIXELS, SPRITES, VIEWS, Setup
from deceiver.core.imports import NAMING_CODE, WITH_MODULE, allow_import, is_sample_file
from deceiver.core.methods.clips.settings import ClipConfig
from deceiver.core.methods.names import METHODS, is_own
from deceiver.core.settings import Layer, describe, flatten, read_layer, resolve
from deceiver.core.training.settings import DQN_NAME, TrainingConfig

PRESETS = ("smoke", "quick", "full", "atari100k", "paper")
_OF_EVERY_METHOD = describe(TrainingConfig).keys()


class RunConfig(ClipConfig, frozen=True, forbid_unknown_fields=True):
    def uses(self, key: str) -> bool:
        """Whether the setting with this dotted key has any bearing on this run's method."""
        from deceiver.core.methods.registry import declared  # which imports numpy

        known = not is_own(self.method) and key in describe(RunConfig)
        return not known or key in _OF_EVERY_METHOD or key.startswith(declared(self.method).settings)


def preset_layers(game: str, preset: str, view: str) -> list[Layer]:
    """The default's file, that for sprites if they are seen, the preset's, and its own for this game."""
    files = {file.stem: file for file in (ASSETS / "presets").glob("*.toml")}
    names = ["quick", *[SPRITES] * Setup(game, view=view).tries_sprites, preset, f"{preset}-{game}"]
    layers: list[Layer] = [read_layer(files[name]) for name in dict.fromkeys(names) if name in files]
    return layers if game in game_names() else [*layers, {"emulator.sticky_actions": 0.0}]


def chosen_config(
    game: str, settings: Layer, file: str | PathLike[str] | None, **flags: str | int | None
) -> RunConfig:
    """What `deceiver run` and `deceiver.run` make of their arguments. Flags that are None are left out."""
    given = {"game": game} | {key: value for key, value in flags.items() if value is not None}
    for typed in (given, settings):
        for key in typed.keys() & NAMING_CODE:
            allow_import(str(typed[key]))
    return run_config(given, settings, files=[Path(file)] if file else [])


def _part(role: str, name: str, ours: Collection[str]) -> str:
    """One of `ours`, in any letter case, or a user's own as it is written."""
    if WITH_MODULE.fullmatch(name := name.strip()) or (role == "method" and is_sample_file(name)):
        return name
    if name.lower() not in ours:
        raise InputError(
            f"{role} cannot be {name!r}.", f"It takes one of {', '.join(ours)}, or your own as module:name."
        )
    return name.lower()


@cache
def _keys_of_presets() -> set[str]:
    """Those of the paper's agent, which every release has."""
    return {
        "preset",
        *(key for key in read_layer(ASSETS / "presets" / "paper.toml") if key.startswith("agent.")),
    }


def _sets_all(layer: Layer) -> bool:
    """As a run's own file does, in any release."""
    return "seed" in layer and layer.keys() >= _keys_of_presets()


def _view(chosen: RunConfig, game: str, preset: str) -> str:
    """The paper's networks are for pixels."""
    view, networks = _part("view", chosen.view, VIEWS), (chosen.agent, chosen.predictor, chosen.diffusion)
    if preset != "paper" and all(each.network != "paper" for each in networks):
        return view
    if view == SPRITES:
        raise InputError(
            "The paper's networks see pixels, and view is 'sprites'.", "Leave out one of the two."
        )
    return PIXELS if view == AUTO and game in game_names() else view


def run_config(*layers: Layer, files: Iterable[Path] = ()) -> RunConfig:
    """The preset, then `files`, then `layers`. Any of them may name the game and the preset."""
    given = [*map(read_layer, files), *layers]
    chosen = resolve(RunConfig, {"view": AUTO}, *given)
    game, preset = find_game(chosen.game), chosen.preset.strip().lower()
    if preset not in PRESETS:
        raise InputError(f"There is no preset called {chosen.preset!r}.", f"There are: {', '.join(PRESETS)}.")
    if any(_sets_all(layer) and layer["preset"] != preset for layer in given):
        raise InputError(
            f"The settings file sets every key, so the preset {preset} would change nothing but its name.",
            "Leave out the preset, or keep in the file only the keys that you want to change.",
        )
    base = preset_layers(game, preset, view := _view(chosen, game, preset))
    if game in game_names() and (sticky := sticky_actions_of(chosen.game)) is not None:
        base.append({"emulator.sticky_actions": sticky})
    parts = {
        "method": _part("method", chosen.method, METHODS),
        "view": view,
        "learner": _part("learner", chosen.learner, [DQN_NAME]),
    }
    config = resolve(RunConfig, *base, *given, {"game": game, "preset": preset} | parts)
    if config.game_options and game in (MARIO, *game_names()):
        raise InputError(f"{game} takes no game_options.", "They are for games that gymnasium.make makes.")
    if config.collect.rounds > 1 and config.collect.source == "random":
        raise InputError(
            "Later rounds learn from the agent's own play, but collect.source is 'random'.",
            "Set collect.source=learner or collect.rounds=1.",
        )
    return config


def as_pixels(config: RunConfig) -> RunConfig:
    """Settings that have their value for sprites take that for pixels. The budget of steps stays."""
    base = {"game": config.game, "preset": config.preset}
    usual, own = flatten(run_config(base)), flatten(config)
    changed = {key: value for key, value in own.items() if key == "steps" or value != usual.get(key)}
    return run_config(base, changed, {"view": PIXELS})
