"""Generate Mario levels, look through them, and play them."""

from pathlib import Path
from typing import Any

from textual import on
from textual.app import ComposeResult
from textual.screen import Screen
from textual.strip import Strip
from textual.widgets import Input

from deceiver.console.phrases import verdict
from deceiver.console.tui import keys
from deceiver.console.tui.drawing import Drawing
from deceiver.console.tui.fields import FieldGrid, text_field
from deceiver.console.tui.key_bar import KeyBar
from deceiver.console.tui.level_art import large, small
from deceiver.console.tui.notices import reporting_errors, tell
from deceiver.console.tui.table import Column, Table
from deceiver.console.tui.text import bar, line, near, paragraph
from deceiver.console.tui.theme import Palette
from deceiver.console.tui.top_bar import TopBar
from deceiver.console.tui.workspace import Launch
from deceiver.core.errors import DeceiverError, InputError
from deceiver.core.mario.level_shelf import FIELDS, LevelFile, generate_arguments, level_files
from deceiver.core.mario.request import DIFFICULTIES
from deceiver.core.runs.detached import command_line, document_of

_SCROLL_COLUMNS = 16
_PLACEHOLDERS = {"width": "200", "seed": "random", "gan": "bundled"}


def _count(name: str, from_width: int = 0) -> Column[LevelFile]:
    return Column(name, 7, lambda file, p: [(str(file.counts.get(name, "")), p.muted)], True, 0, from_width)


class LevelsScreen(Screen[None]):
    AUTO_FOCUS = "#levels"
    BINDINGS = keys.bound([keys.LEAVE], keys.LEVELS, keys.EVERYWHERE)

    def __init__(self, gan: str = "") -> None:
        super().__init__()
        self.verdicts: dict[Path, str] = {}
        self._busy = self._problem = ""
        self._arguments: list[str] = []
        self._first_column = 0
        self._fields = {
            name: text_field(
                name,
                gan * (name == "gan"),
                _PLACEHOLDERS.get(name, "any"),
                DIFFICULTIES if name == "difficulty" else (),
            )
            for name in FIELDS
        }
        columns: list[Column[LevelFile]] = [
            Column(
                "level", 14, lambda file, p: [(file.label, p.muted if file.bundled else p.bold)], widest=24
            ),
            *(_count(name) for name in ("columns", "gaps", "enemies")),
            *(_count(name, 100) for name in ("coins", "pipes")),
            Column("solver", 20, lambda file, p: [(self.verdicts.get(file.path, ""), p.text)], widest=80),
        ]
        self.table = Table(columns, lambda file: str(file.path), id="levels")
        self._status, self._preview = Drawing(self._outcome, id="verdict"), Drawing(self._level, id="preview")

    def compose(self) -> ComposeResult:
        yield TopBar("Mario levels")
        labels = {"GAN run" if name == "gan" else name.capitalize(): f for name, f in self._fields.items()}
        yield FieldGrid(labels, id="request")
        yield self._status
        yield self.table
        yield self._preview
        yield KeyBar()

    def on_mount(self) -> None:
        with reporting_errors(self):
            self.table.show(level_files())
        self._check()

    @on(Input.Changed)
    def _check(self) -> None:
        try:
            self._arguments = generate_arguments({name: field.value for name, field in self._fields.items()})
            self._problem = ""
        except InputError as error:
            self._arguments, self._problem = [], f"{error.cause} {error.remedy}"
        self._status.redraw()

    def _outcome(self, palette: Palette, width: int) -> list[Strip]:
        if self._problem or self._busy:
            return paragraph(
                self._problem or self._busy, palette.error if self._problem else palette.warning, width
            )
        return paragraph(f"$ {command_line(self._arguments)}", palette.live, width)

    @on(Table.Moved)
    def _show_from_start(self) -> None:
        self._first_column = 0
        self._preview.redraw()

    def action_scroll(self, direction: int) -> None:
        self._first_column += direction * _SCROLL_COLUMNS
        self._preview.redraw()

    def _level(self, palette: Palette, width: int) -> list[Strip]:
        """Large if it fits, with as much of the rest as there is room for below, small."""
        file, height = self.table.current, self._preview.size.height - 1
        if file is None or isinstance(file.level, InputError):
            return paragraph(str(file.level) if file else "", palette.error, width)
        tiles, is_large = file.level.tiles, height >= file.level.rows
        shown = width // 2 if is_large else width
        first = self._first_column = max(0, min(self._first_column, file.level.columns - shown))
        last = min(file.level.columns, first + shown)
        lines = (large if is_large else small)(tiles[:, first:last])[-height:]
        place = (f" ← → columns {first + 1:,} to {last:,} of {file.level.columns:,} ", palette.muted)
        lines.append(
            line(place, *bar(last / file.level.columns, width - len(place[0]), palette.primary, palette))
        )
        while last < file.level.columns and len(lines) + (file.level.rows + 1) // 2 <= height + 1:
            lines += [*small(tiles[:, last : last + width]), line()]
            last += width
        return lines

    async def _ask(self, arguments: list[str], doing: str) -> Any:
        """None if the command fails. It runs apart, so that the solver's compiling holds up no key."""
        self._busy = f"{doing}… The first time, the solver has to be compiled."
        self._status.redraw()
        try:
            return (await document_of([*arguments, "--json"]))[0]
        except DeceiverError as error:
            tell(self, str(error), "error")
            return None
        finally:
            self._busy = ""
            self._status.redraw()

    @on(Input.Submitted)
    def action_generate(self) -> None:
        if self._arguments and not self._busy:
            self.set_focus(self.table)
            self.run_worker(self._generate(self._arguments))

    async def _generate(self, arguments: list[str]) -> None:
        if record := await self._ask(arguments, "Searching for a level"):
            path = Path(record["level"]).absolute()
            self.verdicts[path] = f"finished, with {record['got']['jumps']:,} jumps"
            self.table.show(level_files(), str(path))
            self._show_from_start()
            if record["missed"]:
                got = ", ".join(f"{name} {record['got'][name]:g}" for name in record["missed"])
                tell(self, f"The nearest playable level has {got}.", "warning", "The request cannot be met")

    def action_solve(self) -> None:
        if self.table.current and not self._busy:
            self.run_worker(self._solve(self.table.current.path))

    async def _solve(self, path: Path) -> None:
        if report := await self._ask(["mario", "solve", str(path)], "Solving"):
            self.verdicts[path] = verdict(report)
            self.table.redraw()

    @on(Table.Chosen)
    def action_play(self) -> None:
        if self.table.current:
            self.post_message(Launch(["mario", "play", str(self.table.current.path)], "Opening the game"))

    def action_edit(self) -> None:
        self.set_focus(next(iter(self._fields.values())))

    def action_train(self) -> None:
        from deceiver.console.tui.form import RunForm
        from deceiver.core.mario.drafts import GanDraft

        self.app.switch_screen(RunForm("Train a level GAN", GanDraft()))

    def action_train_agent(self) -> None:
        from deceiver.console.tui.form import RunForm
        from deceiver.core.mario.drafts import AgentDraft

        draft = AgentDraft()
        draft.values = {"levels": near(self.table.current.path)} if self.table.current else {}
        self.app.switch_screen(RunForm("Train a Mario agent", draft))

    def action_leave(self) -> None:
        if isinstance(self.focused, Input):
            self.set_focus(self.table)
        else:
            self.dismiss()
