"""A game, seen through the view that suits its screens or through a user's own."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deceiver.agents.replay import Frames
from deceiver.core.errors import InputError, blamed
from deceiver.core.games.game import Game
from deceiver.core.games.opening import open_game
from deceiver.core.games.settings import VIEWS, Setup
from deceiver.core.imports import own_object
from deceiver.core.views.fit import GREY, Fit
from deceiver.core.views.frames import FRAME_SHAPE, MOST_NUMBERS
from deceiver.core.views.view import View, ViewedGame


class _Vectors(View):
    def __init__(self, name: str, space: Any) -> None:
        from gymnasium import spaces

        self._name, self._flatten = name, partial(spaces.flatten, space)

    def frame(self, screen: Any) -> NDArray[Any]:
        with blamed(f"{self._name} gave an observation that is not of its space"):
            return np.asarray(self._flatten(screen))


class _Checked(View):
    """Its frames come from a user's code or numbers, and are held to the form of the first."""

    def __init__(self, source: str, view: View) -> None:
        self._source, self._view, self._shape = source, view, tuple[int, ...]()

    def frame(self, screen: Any) -> NDArray[Any]:
        with blamed(f"{self._source} failed"):
            given = np.asarray(self._view.frame(screen))
            frame = given.astype(np.float32 if given.ndim == 1 else given.dtype, order="C")
        self._shape = self._shape or frame.shape
        picture = frame.shape == FRAME_SHAPE and frame.dtype == np.uint8
        vector = frame.ndim == 1 and 0 < len(frame) <= MOST_NUMBERS and np.isfinite(frame).all()
        if frame.shape != self._shape or not (picture or vector):
            raise InputError(
                f"{self._source} gave {given.dtype} of shape {given.shape}, starting {given.ravel()[:4]}.",
                f"Frames must be uint8 of 84×84, or all as many finite numbers, up to {MOST_NUMBERS:,}.",
            )
        return frame

    def picture(self, screen: Any) -> Frames | None:
        return self._view.picture(screen)


def observes_vectors(game: Game) -> bool:
    """A Discrete observation counts, as one number for each of its values."""
    return game.space.shape is not None and len(game.space.shape) <= 1


def picture_maker(setup: Setup, game: Game) -> Callable[[Any], Frames] | None:
    """What gives the sprites view a game's screens in colour. Atari's need nothing."""
    if game.space is None:
        return None
    if observes_vectors(game):
        raise InputError(
            f"The view sprites needs pictures, and {setup.game} gives vectors.", "Use view=auto."
        )
    from deceiver.core.views.pixels import Pixels

    return Pixels(setup.game, game.space, GREY).picture


def _view(setup: Setup, game: Game, fit: Fit) -> View:
    if fit.scene:
        from deceiver.core.views.sprites.view import Sprites  # which imports numba

        return Sprites(fit.scene, picture_maker(setup, game))
    if setup.view not in VIEWS:
        own = own_object("view", setup.view)
        if not (isinstance(own, type) and issubclass(own, View)):
            raise InputError(f"{setup.view} is not a view.", "Give a subclass of deceiver.View.")
        return _Checked(f"The view {setup.view}", own())
    if game.space is None:
        return View()
    if observes_vectors(game):
        return _Checked(setup.game, _Vectors(setup.game, game.space))
    from deceiver.core.views.pixels import Pixels  # Atari's games do without Gymnasium

    return Pixels(setup.game, game.space, fit)


def open_viewed(setup: Setup, fit: Fit = GREY, *, rendered: bool = False) -> ViewedGame:
    game = open_game(setup, rendered=rendered, palette=bool(fit.scene))
    return ViewedGame(game, _view(setup, game, fit))
