"""How games are played, apart from the games so that reading it imports none of their libraries."""

from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple

from msgspec import Meta, Struct

from deceiver.core.games.names import STICKY_ACTIONS, game_names

MOST_ACTIONS = 256
VIEWS = AUTO, PIXELS, SPRITES = "auto", "pixels", "sprites"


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


class Setup(NamedTuple):
    """All that it takes to open a game and look at it."""

    game: str
    emulator: EmulatorSettings = EmulatorSettings()
    options: Mapping[str, Any] = {}  # for gymnasium.make
    view: str = PIXELS

    @property
    def tries_sprites(self) -> bool:
        """With `auto`, the game's first steps may yet speak for pixels."""
        return self.view == SPRITES or (self.view == AUTO and self.game in game_names())
