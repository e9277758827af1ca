"""How an agent does on a level, and where its episodes end."""

import hashlib
from array import array
from collections.abc import Callable, Iterable
from statistics import fmean
from typing import NamedTuple

from deceiver.core.mario.game import Agent, Game
from deceiver.core.mario.levels.level import Level, fingerprint
from deceiver.core.mario.levels.tiles import TILE_PX
from deceiver.core.mario.solver import solve
from deceiver.core.mario.stall import Stall
from deceiver.core.mario.state import Status
from deceiver.core.runs.session import Session

_NOTED_LEVELS = 10
ENDINGS = {
    Status.FINISHED: "finished",
    Status.KILLED: "caught",
    Status.FELL: "fell",
    Status.OUT_OF_TIME: "out of time",
    Status.PLAYING: "stuck",
}


class End(NamedTuple):
    how: str  # one of `ENDINGS`
    column: int  # counted from 1, as is the row
    row: int
    progress: float
    ticks: int


class Outcome(NamedTuple):
    level: Level
    ends: list[End]
    distinct_games: int  # episodes in which Mario takes a path that no earlier one took

    @property
    def finish_rate(self) -> float:
        return fmean(end.how == "finished" for end in self.ends)

    @property
    def progress(self) -> float:
        return fmean(end.progress for end in self.ends)


class Summary(NamedTuple):
    """Rates are over all episodes, since each seed is an equally likely draw of the agent's play."""

    progress: float
    finish_rate: float
    stuck_rate: float
    games: int
    distinct_games: int


def summarise(outcomes: Iterable[Outcome]) -> Summary:
    """Of one agent with the same seeds on each level. A copy of a level repeats its games, so counts once."""
    every = list(outcomes)
    distinct = {fingerprint(outcome.level): outcome for outcome in every}.values()
    return Summary(
        fmean(outcome.progress for outcome in distinct),
        fmean(outcome.finish_rate for outcome in distinct),
        fmean(end.how == "stuck" for outcome in distinct for end in outcome.ends),
        sum(len(outcome.ends) for outcome in every),
        sum(outcome.distinct_games for outcome in distinct),
    )


def end_of(game: Game) -> End:
    """A game that has stopped without being over is stuck."""
    state = game.state
    row = min(max(int(state.y - 1) // TILE_PX, 0), game.level.rows - 1)
    return End(ENDINGS[game.status], int(state.x) // TILE_PX + 1, row + 1, game.progress, int(state.tick))


def evaluate(make_agent: Callable[[int], Agent], level: Level, episodes: int = 1, seed: int = 0) -> Outcome:
    """Each episode is from the start, with a fresh agent whose seed counts on from `seed`."""
    ends, paths = [], set()
    for episode in range(episodes):
        game, agent = Game(level), make_agent(seed + episode)
        stall, path, x, y = Stall(game), array("d"), game.states["x"], game.states["y"]
        while not (game.over or stall.stuck):
            game.act(agent(game))
            path.extend((x.item(), y.item()))
        ends.append(end_of(game))
        paths.add(hashlib.sha256(path).digest())
    return Outcome(level, ends, len(paths))


def obstacle_of(level: Level) -> str | None:
    """What blocks a level that the solver finds no way through. None also when it runs out of budget."""
    solution = solve(level)
    return solution.obstacle if solution.solved is False else None


def note_obstacles(session: Session, levels: Iterable[Level]) -> None:
    """Tell whoever trains on `levels` of the first few that cannot be finished."""
    for level in levels:
        session.check_stop()
        if len(session.state.notes) < _NOTED_LEVELS and (obstacle := obstacle_of(level)):
            session.note(f"The solver finds no way through {level.name}: {obstacle}.")
