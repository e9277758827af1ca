"""Notice that Mario is getting no further."""

from deceiver.core.mario.game import Game
from deceiver.core.mario.state import TICKS_PER_SECOND

STUCK_TICKS = 10 * TICKS_PER_SECOND


class Stall:
    def __init__(self, game: Game) -> None:
        self._furthest_x, self._tick = game.states["furthest_x"], game.states["tick"]
        self._best_x = self._furthest_x.item()
        self.reset()

    def reset(self) -> None:
        self._since: int = self._tick.item()

    def ticks(self) -> int:
        """Since he last went further than ever. Ask after every tick."""
        if self._furthest_x.item() > self._best_x:
            self._best_x = self._furthest_x.item()
            self.reset()
        return int(self._tick.item()) - self._since

    @property
    def stuck(self) -> bool:
        return self.ticks() >= STUCK_TICKS
