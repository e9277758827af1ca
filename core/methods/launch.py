"""What a run of `deceiver run` needs, and making its folder if that fits."""

import shutil

from deceiver.agents.sprites.layout import SPRITE_SHAPE
from deceiver.core import machine
from deceiver.core.errors import InputError
from deceiver.core.games.names import short_name
from deceiver.core.methods.config import RunConfig, as_pixels
from deceiver.core.methods.registry import declared, method_of
from deceiver.core.runs.code import code_inputs, refuse_edited
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.kinds import TRAINING_KIND, Needs
from deceiver.core.runs.session import Session
from deceiver.core.runs.state import Stage
from deceiver.core.runs.store import check_new_name, create_run, runs_root
from deceiver.core.training.memory import MB, library_bytes
from deceiver.core.training.method import Method
from deceiver.core.training.settings import DQN_NAME


def needs_of(config: RunConfig) -> Needs:
    """At the run's peak. Its checkpoints, which hold the replay, are deleted when it finishes."""
    memory, disk = declared(config.method)(config).needs()
    return Needs(library_bytes(config) + memory, disk + 100 * MB)


def free_disk_bytes() -> int:
    root = runs_root()
    return shutil.disk_usage(next(path for path in (root, *root.parents) if path.exists())).free


def _check_room(what: str, needed: int, free: int) -> None:
    if needed > free:
        raise InputError(
            f"This run needs {needed / 1e9:,.1f} GB of {what}; {free / 1e9:,.1f} GB are free.",
            "Free some, or lower agent.replay_size, synthetic.count or collect.clips_per_sign.",
        )


def check_machine(config: RunConfig, run: RunFolder | None = None) -> None:
    """Holds for a resumed `run` too, whose files are on disk already."""
    if run:
        refuse_edited(run, config)
    _check_room("memory", needs_of(config).memory_bytes, machine.free_memory_bytes())
    method = method_of(config)
    if config.learner != DQN_NAME:
        from deceiver.core.training.weights import learner_class

        learner_class(config.learner)
    if not config.is_ours or (not run and type(method).check is not Method.check):
        from deceiver.core.views.opening import open_viewed, picture_maker

        viewed = open_viewed(config.setup)
        viewed.reset(0)
        shape = viewed.step(0).frame.shape
        if config.setup.tries_sprites:
            picture_maker(config.setup, viewed.game)
            shape = SPRITE_SHAPE
        if not run:
            method.check(shape, len(viewed.game.action_names))
    if config.device == "cuda":
        from deceiver.core.compute import set_up_compute

        set_up_compute(config.device)


def check_fits(config: RunConfig) -> None:
    check_machine(config)
    _check_room(f"disk in {runs_root()}", needs_of(config).disk_bytes, free_disk_bytes())


def expected_stages(config: RunConfig) -> list[Stage]:
    """Imports torch and tries each stage for a moment, which takes a few seconds."""
    from deceiver.core.compute import set_up_compute
    from deceiver.core.training.timing import timed_stages

    return timed_stages(
        config, method_of(config), set_up_compute(config.device, config.precision, config.threads)
    )


def create_training_run(config: RunConfig, name: str | None = None) -> RunFolder:
    """A run for `deceiver.core.jobs.execute`."""
    if name is not None:
        check_new_name(name)
    check_fits(config)
    results = {"env_steps": 0, "updates": 0, "score": None, "score_clipped": None, "weights_sha256": None}
    results |= dict.fromkeys(("view", "score_random", "score_normalised"))
    nothing = {"synthetic": {"generated": 0, "kept": 0}}
    return create_run(
        TRAINING_KIND,
        config,
        seed=config.seed,
        stem=short_name(config.game),
        name=name,
        results=results | nothing,
        inputs=code_inputs(config),
    )


def carry_out(session: Session, config: RunConfig) -> None:
    from deceiver.core.training.job import fitted_view, train  # which imports torch

    fitted = fitted_view(session, config)
    if config.setup.tries_sprites and not fitted.fit.scene:
        session.folder.write_config(config := as_pixels(config))
        check_machine(config, session.folder)
    train(session, config, method_of(config), fitted)
