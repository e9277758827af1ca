"""Agents by name: those that come with Deceiver, and those that runs have trained."""

import shlex
from functools import cache, partial
from typing import Protocol

from deceiver.core.errors import InputError
from deceiver.core.mario.deep import run as deep_run
from deceiver.core.mario.deep.pilot import DeepPilot, load_brain
from deceiver.core.mario.game import Agent
from deceiver.core.mario.learners.pilot import Knowledge, Pilot, heuristic
from deceiver.core.mario.learners.run import AGENT_FILE, AGENTS, KIND, AgentConfig
from deceiver.core.mario.solver import SolverAgent
from deceiver.core.runs.files import load_tree
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.store import NoSuchRun, find_run, runs_root

BUILT_IN = "builtin:"  # before a name, for the agent that is no run. No run's name has a colon.


class Player(Protocol):
    def __call__(self, seed: int = 0, /) -> Agent:
        """A fresh agent, for one game. If it has action values, its `values` are its last decision's."""


_bundled_brain = cache(load_brain)
PLAYERS: dict[str, Player] = {
    "solver": lambda seed=0: SolverAgent(),
    "heuristic": lambda seed=0: heuristic,
    deep_run.DEEP: lambda seed=0: DeepPilot(_bundled_brain(), seed),
}


def built_in_name(name: str, *other_choices: str) -> str | None:
    """Which of `PLAYERS` and `other_choices` is meant, if any. One that a run shares is refused."""
    bare = name.removeprefix(BUILT_IN)
    if bare not in (*PLAYERS, *other_choices):
        return None
    if name == bare and (run := _namesake(name)):
        raise _ambiguous(name, run, "a built-in agent", BUILT_IN + name)
    return bare


def _namesake(name: str) -> RunFolder | None:
    """The run called `name`, if it holds a Mario agent, or is damaged and may."""
    try:
        run = find_run(name)
    except NoSuchRun:
        return None
    except InputError:
        return RunFolder(runs_root() / name) if (runs_root() / name / AGENT_FILE).exists() else None
    return run if run.manifest().kind in (KIND, deep_run.KIND) else None


def _ambiguous(name: str, run: RunFolder, other: str, other_name: str) -> InputError:
    return InputError(
        f"{name!r} names both a run and {other}.",
        f"For the run, give its path: {shlex.quote(str(run.path))}\nFor {other}, give {other_name}",
    )


def find_player(source: str | RunFolder, *other_choices: str) -> Player:
    """One of `PLAYERS`, a run by name or path, or a learner's name, which stands for its newest run.

    `other_choices` are names that the caller takes as well, for the error to list.
    """
    if isinstance(source, str) and (name := built_in_name(source)):
        return PLAYERS[name]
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

    if name not in AGENTS:
        try:
            return find_run(name)
        except NoSuchRun as error:
            choices = ", ".join(dict.fromkeys([*PLAYERS, *other_choices, *AGENTS]))
            remedy = f"Choose from {choices}, or give a run. {error.remedy}"
            raise InputError(f"There is no agent called {name!r}, and no such run.", remedy) from None
    namesake = _namesake(name)
    try:
        newest = find_run(None, has_trained, f"trained {name} agent")
    except InputError as error:
        if namesake:
            return namesake
        raise InputError(error.cause, f"Train one: deceiver mario train {name}") from None
    if namesake and namesake != newest:
        raise _ambiguous(name, namesake, f"the newest {name} agent", shlex.quote(str(newest.path)))
    return newest
