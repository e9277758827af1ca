"""Choose and fit a game's view, on a few random steps."""

from collections.abc import Sequence
from typing import NamedTuple

from deceiver.core.games.opening import open_game
from deceiver.core.games.settings import SPRITES, VIEWS, Setup
from deceiver.core.views.fit import GREY, Fit
from deceiver.core.views.opening import observes_vectors, picture_maker
from deceiver.core.views.view import Played

SPRITE_STEPS = 2000


class Fitted(NamedTuple):
    fit: Fit
    played: Sequence[Played] = ()  # its steps as frames, where they can be learnt from
    note: str = ""  # for the user


def fit_view(setup: Setup, seed: int, run_steps: int) -> Fitted:
    """Pixels may take a tenth of the run, and sprites a fifth."""
    game = open_game(setup, palette=setup.tries_sprites)
    if setup.tries_sprites:
        from deceiver.core.views.sprites.first_steps import fit_sprites  # which imports numba and SciPy

        steps = min(SPRITE_STEPS, run_steps // 5)
        found = fit_sprites(game, picture_maker(setup, game), seed, steps)
        why = f"{steps:,} random steps showed no player, and sprites explain {found.explained:.0%} of changes"
        if found.suits or setup.view == SPRITES:
            note = "" if found.suits else f"Sprites may not describe this game: {why}."
            return Fitted(Fit(steps=steps, scene=found.scene), found.played, note)
        return Fitted(Fit(steps=steps), (), f"The game is seen as pixels, with their settings: {why}.")
    if setup.view not in VIEWS or game.space is None or observes_vectors(game):
        return Fitted(GREY)
    from deceiver.core.views.pixels import fit_pixels  # Atari's games do without Gymnasium

    return Fitted(fit_pixels(setup.game, game, seed, run_steps // 10))
