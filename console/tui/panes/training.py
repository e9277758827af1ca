"""The learner's curves, in as many columns as fit."""

from collections.abc import Hashable, Iterable

from textual.containers import VerticalScroll
from textual.widget import Widget

from deceiver.console.tui.chart import Chart
from deceiver.console.tui.drawing import Drawing
from deceiver.console.tui.panes.metrics import training_figures
from deceiver.console.tui.panes.pane import NothingToShow, Pane
from deceiver.core.runs.listing import Entry

_LEAST_WIDTH, _GOOD_WIDTH, _LEAST_HEIGHT = 38, 46, 7


class Training(Pane):
    def parts(self) -> Iterable[Widget]:
        self._charts: list[Chart] = []
        self._grid = VerticalScroll(classes="charts", can_focus=False)
        self._hints = Drawing(lambda palette, width: [self.workspace.lens.hints(palette)], classes="hints")
        return self._grid, self._hints

    def depends_on(self, entry: Entry) -> Hashable:
        return self.history_mark(entry)

    def show(self, entry: Entry) -> None:
        series = self.series(entry)
        figures = training_figures(entry, series)
        if not figures:
            raise NothingToShow("This run has logged no metrics yet.")
        if added := [Chart() for _ in figures[len(self._charts) :]]:
            self._charts += added
            self._grid.mount_all(added)
        for index, chart in enumerate(self._charts):
            chart.display = index < len(figures)
        for figure, chart in zip(figures, self._charts, strict=False):
            figure.show(chart, series, self.workspace.lens)
        self._hints.redraw()
        self.on_resize()

    def on_resize(self) -> None:
        width = self.app.size.width
        columns = 3 if width >= 3 * _GOOD_WIDTH else 2 if width >= 2 * _LEAST_WIDTH else 1
        rows = -(-sum(chart.display for chart in self._charts) // columns)
        self._grid.styles.grid_size_columns = columns
        self._grid.styles.grid_rows = str(self.row_height(rows, _LEAST_HEIGHT))
