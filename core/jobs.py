"""The kinds of run, and carrying any of them to its end."""

from pkgutil import resolve_name
from typing import NamedTuple

from msgspec import Struct

from deceiver.core.errors import InputError
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.session import Session, Watcher
from deceiver.core.settings import Layer, as_text, flatten, refuse_changes, resolve


class Job(NamedTuple):
    """Code is named, not imported, so that reading a run loads no torch. No name comes from a run's files."""

    schema: str  # a frozen struct of settings
    function: str  # takes the session and the config
    changeable: tuple[str, ...] = ()  # patterns of the keys that `resume` may change
    check: str = ""  # takes the config and the run, and raises `InputError` if this machine cannot run it


JOBS = {
    "atari": Job(
        "deceiver.core.atari.config:AtariConfig",
        "deceiver.core.atari.pipeline:run_pipeline",
        (
            "synthetic.threshold",
            "synthetic.weight",
            "eval.*",
            "checkpoint.*",
            "device",
            "cuda_graph",
            "threads",
        ),
        "deceiver.core.atari.launch:check_machine",
    ),
    "mario-gan": Job("deceiver.core.mario.gan_run:GanConfig", "deceiver.core.mario.gan_job:train_gan"),
    "mario-agent": Job(
        "deceiver.core.mario.agent_run:AgentConfig", "deceiver.core.mario.agent_job:train_agent"
    ),
    "mario-deep": Job("deceiver.core.mario.deep.run:DeepConfig", "deceiver.core.mario.deep.job:train_deep"),
}


def job_of(run: RunFolder) -> Job:
    kind = run.manifest().kind
    if kind not in JOBS:
        raise InputError(f"{run.name} is a run of an unknown kind, {kind!r}.", "Upgrade Deceiver to open it.")
    return JOBS[kind]


def schema_of(run: RunFolder) -> type[Struct]:
    schema: type[Struct] = resolve_name(job_of(run).schema)
    return schema


def _tell_change(session: Session, key: str, change: str) -> None:
    """A setting that has had its effect is part of the result, and reports tell arms apart by the note."""
    results, group = session.state.results, key.partition(".")[0]
    used = {"synthetic": results.get("synthetic", {}).get("kept"), "eval": results.get("evaluated_at")}
    if used.get(group):
        session.note(f"On a resume, {change}")
    elif group == "synthetic":
        session.note(f"Before any sample was mixed in, {change}")
    else:
        session.say(f"On a resume, {change}")


def execute(run: RunFolder, changes: Layer | None = None, watch: Watcher | None = None) -> bool:
    """Start or resume `run` in this process, and tell whether a signal, such as Ctrl-C's, stopped it.

    An edit of its config.toml counts as one of the `changes`.
    `watch` gets its state twice a second, on another thread.
    """
    job, schema = job_of(run), schema_of(run)
    before = flatten(run.config(schema))
    recorded = run.settings()
    edits = {key: value for key, value in run.written_settings().items() if value != recorded.get(key)}
    config = resolve(schema, before, edits, changes or {})
    changed = {key: value for key, value in flatten(config).items() if value != before[key]}
    if run.state().status == "finished":
        if changed:
            raise InputError(
                f"{run.name} has finished, so its settings stay as they are.",
                f"Start a new run from them, with --config {run.config_path} and your --set.",
            )
        return False
    for key in changed:
        edited = f": set it back to {as_text(before[key])} in {run.config_path}" if key in edits else ""
        refuse_changes([key], job.changeable, f"once a run has started{edited}")
    if job.check:
        resolve_name(job.check)(config, run)

    def carry_on(session: Session) -> None:
        if changed or edits or run.manifest().format == 1:  # which kept no record to tell an edit by
            run.write_config(config)
        for key, value in changed.items():
            _tell_change(session, key, f"{key} changed from {before[key]} to {value}.")
        resolve_name(job.function)(session, config)

    with run.locked():
        if run.state().status == "finished":
            return False
        session = Session(run, watch)
        session.execute(carry_on)
        return session.interrupted
