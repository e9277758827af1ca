"""Carrying a run of any kind to its end."""

from pkgutil import resolve_name

from deceiver.core.errors import InputError
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.kinds import kind_of
from deceiver.core.runs.session import Session, Watcher
from deceiver.core.settings import Layer, as_text, flatten, refuse_changes, resolve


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
    kind = kind_of(run)
    before = flatten(run.config(kind.schema))
    recorded = run.settings()
    edits = {key: value for key, value in run.written_settings().items() if value != recorded.get(key)}
    config = resolve(kind.schema, before, edits, changes or {})
    changed = {key: value for key, value in flatten(config).items() if value != before.get(key)}
    if run.state().status == "finished":
        if changed:
            raise InputError(
                f"{run.name} has finished, so its settings stay as they are.",
                f"Start a new run from them, with --config {run.config_path} and your --set.",
            )
        return False
    for key in changed:
        edited = (
            f": set it back to {as_text(before.get(key, 'nothing'))} in {run.config_path}"
            if key in edits
            else ""
        )
        refuse_changes([key], kind.changeable, f"once a run has started{edited}")
    kind.check(config, run)

    def carry_on(session: Session) -> None:
        if changed or edits or run.manifest().format == 1:  # which kept no record to tell an edit by
            run.write_config(config)
        for key, value in changed.items():
            _tell_change(session, key, f"{key} changed from {before[key]} to {value}.")
        resolve_name(kind.job)(session, config)

    with run.locked():
        if run.state().status == "finished":
            return False
        session = Session(run, watch)
        session.execute(carry_on)
        return session.interrupted
