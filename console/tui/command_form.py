"""What every form does: show its command as it is typed, try that for its cost, and start it."""

import asyncio
from functools import partial
from typing import Any, ClassVar

from textual.binding import Binding, BindingType
from textual.screen import ModalScreen
from textual.strip import Strip

from deceiver.console.tui.drawing import Drawing
from deceiver.console.tui.notices import tell
from deceiver.console.tui.text import clickable, fitted, hint, line, paragraph
from deceiver.console.tui.theme import Palette
from deceiver.console.tui.workspace import Launch
from deceiver.core.errors import DeceiverError, InputError
from deceiver.core.runs.detached import command_line, document_of

TRIAL_DELAY_SECONDS = 0.8  # a trial takes seconds of CPU, so it waits for a pause in the typing


class CommandForm(ModalScreen[None]):
    AUTO_FOCUS = "Input, Choice"
    HORIZONTAL_BREAKPOINTS = []  # noqa: RUF012 (it needs none, and they cost a second layout)
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss"),
        Binding("ctrl+s", "start"),
        Binding("ctrl+y", "copy"),
        Binding("up", "step(-1)"),
        Binding("down", "step(1)"),
    ]
    VERB = "Start"

    def __init__(self) -> None:
        super().__init__()
        self.arguments: list[str] = []
        self.problem = ""
        self.foot = Drawing(self._foot, id="verdict")
        self._trial: tuple[str, ...] = ()
        self._tried: dict[tuple[str, ...], Any] = {}

    def commands(self) -> tuple[list[str], list[str]]:
        """The arguments that start it, and those of its dry run if it has one. May raise `InputError`."""
        raise NotImplementedError

    def cost(self, document: Any) -> list[str]:
        """In words, from the dry run's document, which is None until it is there."""
        raise NotImplementedError

    def launch(self) -> Launch:
        return Launch(self.arguments, "Starting")

    def check(self) -> None:
        try:
            (self.arguments, trial), self.problem = self.commands(), ""
        except InputError as error:
            self.arguments, trial, self.problem = [], [], f"{error.cause} {error.remedy}"
        if tuple(trial) != self._trial:
            self._trial = tuple(trial)
            self.run_worker(partial(self._try, self._trial), group="trial", exclusive=True)  # type: ignore[arg-type]
        self.foot.redraw()

    async def _try(self, arguments: tuple[str, ...]) -> None:
        if not arguments or arguments in self._tried:
            return
        await asyncio.sleep(TRIAL_DELAY_SECONDS)
        try:
            self._tried[arguments] = await document_of(arguments)
        except DeceiverError as error:
            self._tried[arguments] = error
        self.foot.redraw()

    def _foot(self, palette: Palette, width: int) -> list[Strip]:
        start = palette.cursor + palette.bold if self.arguments else palette.faint
        buttons = line(
            *hint("esc", "Cancel", "screen.dismiss", palette),
            *hint("ctrl+y", "Copy the command", "screen.copy", palette),
            (f"  ctrl+s {self.VERB}  ", clickable(start, "screen.start")),
        )
        outcome = self._outcome(palette, width)
        return [*outcome, *[line()] * (2 - len(outcome)), fitted(buttons, width, right=True)]

    def _outcome(self, palette: Palette, width: int) -> list[Strip]:
        if self.problem:
            return paragraph(self.problem, palette.error, width)
        command = paragraph(f"$ {command_line(self.arguments)}", palette.live, width)
        if not self._trial:
            return command
        if isinstance(tried := self._tried.get(self._trial), DeceiverError):
            return [*paragraph(" ".join(str(tried).split()), palette.error, width), *command]
        return [*paragraph("\n".join(self.cost(tried)), palette.bold, width), *command]

    def action_step(self, rows: int) -> None:
        if rows > 0:
            self.focus_next()
        else:
            self.focus_previous()

    def action_start(self) -> None:
        self.check()
        if self.arguments and self.is_active:
            self.app.post_message(self.launch())
            self.dismiss()

    def action_copy(self) -> None:
        if self.arguments:
            self.app.copy_to_clipboard(command_line(self.arguments))
            tell(self, "The command was sent to the terminal's clipboard.")
