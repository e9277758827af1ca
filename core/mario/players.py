"""Agents by name: those that come with Deceiver, and those that runs have trained."""

from functools import cache, partial
from typing import Protocol

from deceiver.core.errors import InputError
from deceiver.core.mario.agent_run import AGENT_FILE, AGENTS, KIND, AgentConfig
from deceiver.core.mario.deep import run as deep_run
from deceiver.core.mario.deep.pilot import DeepPilot, load_brain
from deceiver.core.mario.engine.reflexes import choose_action
from deceiver.core.mario.game import Agent, Game
from deceiver.core.mario.learners import Knowledge, Pilot
from deceiver.core.mario.solver import SolverAgent
from deceiver.core.runs.files import load_tree
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.store import NoSuchRun, find_run


class Player(Protocol):
    def __call__(self, seed: int = 0, /) -> Agent:
        """A fresh agent, for one game. If it has action values, its `values` are its last decision's."""


def heuristic(game: Game, /) -> int:
    """A few fixed rules and no search: see `engine.reflexes`."""
    return choose_action(game.level.course, game.states)


_bundled_brain = cache(load_brain)
PLAYERS: dict[str, Player] = {
    "solver": lambda seed=0: SolverAgent(),
    "heuristic": lambda seed=0: heuristic,
    deep_run.DEEP: lambda seed=0: DeepPilot(_bundled_brain(), seed),
}


def find_player(source: str | RunFolder, *other_choices: str) -> Player:
    """One of `PLAYERS`, a run by name or path, or a learner's name, which stands for its newest run.

    `other_choices` are names that the caller takes as well, for the error to list.
    """
    if isinstance(source, str) and source in PLAYERS:
        return PLAYERS[source]
    run = source if isinstance(source, RunFolder) else _find_run(source, other_choices)
    if (kind := run.manifest().kind) not in (KIND, deep_run.KIND):
        raise InputError(f"{run.name} is not a Mario agent.", "Train one: deceiver mario train deep")
    config = run.config(AgentConfig) if kind == KIND else None
    if config and config.agent in PLAYERS:
        return PLAYERS[config.agent]
    if not (run.path / AGENT_FILE).exists():
        raise InputError(
            f"{run.name} has saved no agent yet.", f"See how it stands: deceiver show {run.name}"
        )
    if not config:
        return partial(DeepPilot, load_brain(run.path / AGENT_FILE))
    knowledge = Knowledge(config)
    try:
        knowledge.restore(load_tree(run.path / AGENT_FILE))
    except (KeyError, TypeError, ValueError):
        raise InputError(f"{run.path / AGENT_FILE} does not hold this run's agent.") from None
    return partial(Pilot, knowledge)


def _find_run(name: str, other_choices: tuple[str, ...]) -> RunFolder:
    def has_trained(run: RunFolder) -> bool:
        return (run.path / AGENT_FILE).exists() and run.settings().get("agent") == name

    try:
        return find_run(name)
    except NoSuchRun as error:
        if name not in AGENTS:
            choices = ", ".join(dict.fromkeys([*PLAYERS, *other_choices, *AGENTS]))
            remedy = f"Choose from {choices}, or give a run. {error.remedy}"
            raise InputError(f"There is no agent called {name!r}, and no such run.", remedy) from None
    try:
        return find_run(None, has_trained, f"trained {name} agent")
    except InputError as error:
        raise InputError(error.cause, f"Train one: deceiver mario train {name}") from None
