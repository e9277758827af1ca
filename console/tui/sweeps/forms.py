"""The forms that start or continue a sweep, and that write its report."""

from typing import Any

from textual import on
from textual.app import ComposeResult
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.strip import Strip
from textual.widgets import Input

from deceiver.console.phrases import cost_lines
from deceiver.console.tui.command_form import CommandForm
from deceiver.console.tui.drawing import Drawing
from deceiver.console.tui.fields import Choice, FieldGrid, text_field
from deceiver.console.tui.sweeps.summary import grid_lines
from deceiver.console.tui.text import printable
from deceiver.console.tui.theme import Palette
from deceiver.console.tui.workspace import Launch, Workspace
from deceiver.core.sweeps import SLURM_MINUTES
from deceiver.core.sweeps.commands import EXECUTORS, SweepDraft, report_arguments, sweep_sources
from deceiver.core.sweeps.sources import Grid


class SweepForm(CommandForm):
    def __init__(self, workspace: Workspace, title: str, draft: SweepDraft) -> None:
        super().__init__()
        self._workspace, self._title, self.draft = workspace, title, draft
        self._grid: Grid | None = None
        self._fields = {
            "Sweep": text_field("source", draft.source, "a .toml file's path, or a name", sweep_sources()),
            "Set": text_field("changes", placeholder="KEY=VALUE …, as in: seed=0,1,2 steps=50000"),
            "Where": Choice("executor", draft.executor, EXECUTORS),
        }
        local = {"At once": text_field("jobs", placeholder="as many runs as fit the cores")}
        slurm = {
            "Minutes": text_field(
                "minutes", placeholder=f"{SLURM_MINUTES} for each job, which then requeues"
            ),
            "Sbatch": text_field("sbatch", placeholder="KEY=VALUE …, as in: partition=gpu"),
        }
        self._options = {"local": FieldGrid(local, id="local"), "slurm": FieldGrid(slurm, id="slurm")}
        self._drawing = Drawing(self._draw_grid)

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title = Content(printable(self._title))
            yield FieldGrid(self._fields, id="sweep")
            yield from self._options.values()
            yield VerticalScroll(self._drawing, id="grid", can_focus=False)
            yield self.foot

    def on_mount(self) -> None:
        self.check()
        if self._grid:
            self.set_focus(self._fields["Set"])

    def on_choice_changed(self, event: Choice.Changed) -> None:
        self.draft.executor = event.value
        self.check()

    def on_input_changed(self, event: Input.Changed) -> None:
        setattr(self.draft, str(event.input.name), event.value.strip())
        self.check()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        """After a file's path comes its cost, and not yet its start."""
        if event.input is self._fields["Sweep"]:
            self.focus_next()
        else:
            self.action_start()

    def check(self) -> None:
        for executor, options in self._options.items():
            options.display = executor == self.draft.executor
        super().check()
        self._drawing.redraw()

    def commands(self) -> tuple[list[str], list[str]]:
        self._grid = None
        self._grid = self.draft.grid()
        return self.draft.arguments(), self.draft.dry_run_arguments()

    def cost(self, document: Any) -> list[str]:
        return ["Checking the settings and measuring the cost…"] if document is None else cost_lines(document)

    def launch(self) -> Launch:
        self._workspace.sweep = self._grid.name if self._grid else ""
        return Launch(self.arguments, "Starting" if self.draft.executor == "local" else "Submitting")

    def _draw_grid(self, palette: Palette, width: int) -> list[Strip]:
        return grid_lines(self._grid, palette, width) if self._grid else []


class ReportForm(CommandForm):
    VERB = "Write"

    def __init__(self, sweep: str) -> None:
        super().__init__()
        self._sweep, self._folder = sweep, text_field("folder", f"report-{sweep}")
        self._metrics = Choice("metrics", "left out", ("left out", "exported to TensorBoard"))
        self._files = Choice("files", "never replaced", ("never replaced", "replaced"))

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title = Content(printable(f"Report on {self._sweep}"))
            yield FieldGrid(
                {"Folder": self._folder, "Metrics": self._metrics, "Files": self._files}, id="report"
            )
            yield self.foot

    @on(Input.Changed)
    @on(Choice.Changed)
    def on_mount(self) -> None:
        self.check()

    def on_input_submitted(self) -> None:
        self.action_start()

    def commands(self) -> tuple[list[str], list[str]]:
        exported = self._metrics.value != self._metrics.choices[0]
        force, folder = self._files.value == "replaced", self._folder.value.strip()
        return report_arguments(self._sweep, folder, tensorboard=exported, force=force), []

    def launch(self) -> Launch:
        return Launch(self.arguments, "Writing the report", concludes=True)
