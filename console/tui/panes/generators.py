"""Collection, the predictor, and each diffusion model's loss beside its latest samples."""

from collections.abc import Hashable, Iterable

from textual.containers import Horizontal, VerticalScroll
from textual.widget import Widget

from deceiver.console.tui.chart import Chart
from deceiver.console.tui.drawing import Drawing
from deceiver.console.tui.panes.metrics import ACCURACY, COLLECTION, PREDICTOR_LOSS, diffusion_loss
from deceiver.console.tui.panes.pane import NothingToShow, Pane
from deceiver.console.tui.panes.previews import Previews
from deceiver.core.methods.inspection import MODELS, versions
from deceiver.core.methods.registry import collects, generates
from deceiver.core.runs.listing import Entry

_LEAST_HEIGHT = 10


class Generators(Pane):
    def parts(self) -> Iterable[Widget]:
        self._first = {COLLECTION: Chart(), ACCURACY: Chart(), PREDICTOR_LOSS: Chart(id="predictor-loss")}
        self._models = {model: (Chart(), Previews()) for model in MODELS}
        self._rows = {model: Horizontal(*pair, classes="model") for model, pair in self._models.items()}
        self._hints = Drawing(lambda palette, width: [self.workspace.lens.hints(palette)], classes="hints")
        self._first_row = Horizontal(*self._first.values())
        return VerticalScroll(self._first_row, *self._rows.values()), self._hints

    def depends_on(self, entry: Entry) -> Hashable:
        series, reader = self.series(entry), self.workspace.histories.of(entry)
        own = [
            (name, len(s.steps)) for name, s in series.items() if name.startswith(("coll", "pred", "diff"))
        ]
        return reader, self.workspace.lens, *own, *map(versions(entry.run).get, MODELS)

    def show(self, entry: Entry) -> None:
        series, lens, method = self.series(entry), self.workspace.lens, entry.settings.get("method")
        if not collects(method):
            raise NothingToShow(f"The method {method} collects no clips and trains no generators.")
        for figure, chart in self._first.items():
            chart.set_class(not generates(method) and figure is not COLLECTION, "-unused")
            figure.show(chart, series, lens)
        for model, (chart, previews) in self._models.items():
            figure = diffusion_loss(model)
            self._rows[model].display = figure.has_data(series)
            figure.show(chart, series, lens)
            previews.show(entry, model)
        self._hints.redraw()
        self.on_resize()

    def on_resize(self) -> None:
        rows = [self._first_row, *(row for row in self._rows.values() if row.display)]
        for row in rows:
            row.styles.height = self.row_height(len(rows), _LEAST_HEIGHT)
