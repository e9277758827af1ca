"""What the keys do to the selected run."""

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING

from deceiver.console.tui.dialogs import Confirm
from deceiver.console.tui.notices import reporting_errors, tell
from deceiver.console.tui.workspace import Launch, LiveScreen
from deceiver.core.runs.detached import run_argument
from deceiver.core.runs.listing import Entry
from deceiver.core.runs.store import delete_run

if TYPE_CHECKING:
    from deceiver.core.runs.draft import Draft

_NAMED_IN_QUESTION = 8


class RunControl(LiveScreen):
    @property
    def selected(self) -> Entry | None:
        raise NotImplementedError

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Leaves the keys that do nothing for this run out of the footer."""
        entry = self.selected
        if action == "stop":
            return entry is not None and entry.status == "running"
        if action in ("resume", "resume_changed"):
            return entry is not None and entry.resumable
        return entry is not None or action not in ("clone", "delete", "view", "watch", "compare", "mark")

    def _readable(self) -> Entry | None:
        entry = self.selected
        if entry and entry.problem:
            tell(self, entry.problem, "warning")
        return entry if entry and entry.state else None

    def _open_form(self, title: str, draft: "Draft") -> None:
        from deceiver.console.tui.form import RunForm

        self.app.push_screen(RunForm(title, draft))

    def action_new(self) -> None:
        from deceiver.core.methods.draft import RunDraft

        self._open_form("New run", RunDraft())

    def action_new_agent(self) -> None:
        from deceiver.core.mario.drafts import AgentDraft

        self._open_form("Train a Mario agent", AgentDraft())

    def action_clone(self) -> None:
        from deceiver.core.runs.redraft import clone_of

        if entry := self._readable():
            with reporting_errors(self):
                self._open_form(f"Clone {entry.name}", clone_of(entry.run))

    def action_resume(self) -> None:
        if entry := self._readable():
            self.post_message(Launch(["resume", run_argument(entry.run)], "Resuming"))

    def action_resume_changed(self) -> None:
        from deceiver.core.runs.redraft import Resumption

        if entry := self._readable():
            with reporting_errors(self):
                draft = Resumption(entry.run)
                if entry.name in self.workspace.thresholds:
                    draft.values["synthetic.threshold"] = str(self.workspace.thresholds[entry.name])
                self._open_form(f"Resume {entry.name}", draft)

    def action_stop(self) -> None:
        if entry := self._readable():
            with reporting_errors(self):
                if entry.run.request_stop():
                    tell(self, f"{entry.name} is saving, and will stop.")

    def action_view(self) -> None:
        self._open_window("view-samples", "Opening the samples")

    def action_watch(self) -> None:
        self._open_window("watch", "Opening the game")

    def _open_window(self, command: str, announcement: str) -> None:
        entry = self._readable()
        if entry and entry.kind == "mario-gan":
            self.action_levels()
        elif entry and entry.kind.startswith("mario-"):
            self.post_message(Launch(["mario", "play", "--agent", str(entry.run.path)], "Opening the game"))
        elif entry:
            self.post_message(Launch([command, run_argument(entry.run)], announcement))

    def action_levels(self) -> None:
        from deceiver.console.tui.levels import LevelsScreen

        entry = self.selected
        self.app.push_screen(LevelsScreen(entry.name if entry and entry.kind == "mario-gan" else ""))

    def action_delete(self) -> None:
        self._ask_to_delete([self.selected] if self.selected else [])

    def action_delete_marked(self) -> None:
        entries = self.workspace.listing.entries
        self._ask_to_delete([entries[name] for name in sorted(self.workspace.marked & entries.keys())])

    def _ask_to_delete(self, entries: Sequence[Entry]) -> None:
        if not entries:
            tell(self, "No run is marked. Space marks one.", "warning")
        elif running := [entry.name for entry in entries if entry.status == "running"]:
            tell(self, f"{running[0]} is running. Stop it first.", "warning")
        elif foreign := [entry for entry in entries if entry.status == "foreign"]:
            tell(self, f"{foreign[0].problem} Only runs are deleted from here.", "warning")
        else:
            self.run_worker(self._delete(entries))

    async def _delete(self, entries: Sequence[Entry]) -> None:
        names = [entry.name for entry in entries if entry.status != "vanished"]
        more = f" and {len(names) - _NAMED_IN_QUESTION} more" if len(names) > _NAMED_IN_QUESTION else ""
        question = f"Delete {', '.join(names[:_NAMED_IN_QUESTION])}{more}?\n\n"
        question += "Weights, samples and metrics all go, and cannot be brought back."
        if names and not await self.app.push_screen_wait(Confirm("Delete", question)):
            return
        for entry in entries:
            with reporting_errors(self):
                if entry.status != "vanished":
                    await asyncio.to_thread(delete_run, entry.run)
                self.workspace.listing.forget(entry.name)
                self.workspace.marked.discard(entry.name)
                self.workspace.thresholds.pop(entry.name, None)
        self.catch_up()
