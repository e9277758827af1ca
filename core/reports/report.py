"""Write a report: one self-contained page, with its tables and figures as files beside it."""

import base64
import csv
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import matplotlib

from deceiver.assets import ASSETS
from deceiver.core.errors import InputError
from deceiver.core.reports import mario
from deceiver.core.reports.analysis import MEASURES
from deceiver.core.reports.figures import plates
from deceiver.core.reports.findings import findings_of
from deceiver.core.reports.mario_figures import mario_plates
from deceiver.core.reports.tables import Rows, tables
from deceiver.core.runs.files import check_replacing, write_whole
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.metrics import read_metrics
from deceiver.core.sweeps.record import status_of

_MARK = ".deceiver-report"  # lists what the last report wrote, which is all that the next may delete
_PAGE = "index.html"


class Report(NamedTuple):
    page: Path
    verdicts: list[str]  # on the final score, or on each Mario contest's headline
    tables: dict[str, Rows]
    left_out: dict[str, str]


def _cell(value: Any) -> Any:
    """A spreadsheet would take some text for a formula."""
    if isinstance(value, float):
        return round(value, 5)
    return (
        f"'{value}"
        if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
        else value
    )


def _csv(rows: Rows) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([rows[0], *(map(_cell, row.values()) for row in rows)])
    return text.getvalue().encode()


def _earlier_files(out: Path) -> set[str]:
    """Those of an earlier report that are still there."""
    if not (out / _MARK).exists():
        return set()
    return set((out / _MARK).read_text(encoding="utf-8").splitlines()) & {path.name for path in out.iterdir()}


@contextmanager
def _writing_to(out: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"The report cannot be written to {out}: {error.strerror}.") from None


def check_report_folder(out: Path, *, force: bool) -> None:
    """What can be known before the work. The names of the tables and figures follow from the runs."""
    with _writing_to(out):
        for name in (_PAGE, *sorted(_earlier_files(out))):
            check_replacing(out / name, force=force)


def _replace_report(out: Path, files: dict[str, bytes], *, force: bool) -> None:
    for name in files:
        check_replacing(out / name, force=force)
    with _writing_to(out):
        out.mkdir(parents=True, exist_ok=True)
        earlier = _earlier_files(out)
        write_whole(out / _MARK, "\n".join(sorted(set(files) | earlier)).encode())
        for name, content in files.items():
            write_whole(out / name, content, durable=False)
        for name in earlier - set(files):
            (out / name).unlink()
        write_whole(out / _MARK, "\n".join(files).encode())


@matplotlib.rc_context({"text.parse_math": False})  # names hold the user's text
def write_report(runs: Sequence[RunFolder], out: Path, *, force: bool = False) -> Report:
    """`force` replaces files of the same names, and deletes the rest of an earlier report."""
    check_report_folder(out, force=force)
    analysis, contests, verdicts, left_out = findings_of(runs)
    if not analysis.results and not contests:
        reasons = "".join(f"{name}: {why}.\n" for name, why in list(left_out.items())[:5])
        raise InputError(
            "There is no finished, evaluated run to report on.", f"{reasons}List the runs: deceiver runs"
        )
    rows, figures = tables(analysis) | mario.mario_tables(contests), []
    files = {f"{name}.csv": _csv(table) for name, table in rows.items() if table}
    for name in files:
        check_replacing(out / name, force=force)
    for plate in chain(plates(analysis), mario_plates(contests)):
        for ending in ("png", "pdf"):
            plate.figure.savefig(picture := io.BytesIO(), format=ending, dpi=150)
            files[f"{plate.name}.{ending}"] = picture.getvalue()
            plate.figure.set_layout_engine(None)  # laying it out takes longer than drawing it
        figures.append((plate.task, plate.caption, base64.b64encode(files[f"{plate.name}.png"]).decode()))
    template = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined).from_string(
        (ASSETS / "report.html.jinja").read_text(encoding="utf-8")
    )
    files[_PAGE] = template.render(
        tables=rows,
        figures=figures,
        verdicts=verdicts,
        left_out=left_out,
        notes={result.run.name: notes for result in analysis.results if (notes := result.run.state().notes)},
        measures=MEASURES,
        mario_measures=mario.PaperContest.measures,
        deep_measures=mario.DeepContest.measures,
        pooled={str(scope): tasks for scope, tasks in analysis.scopes.items() if tasks[1:]},
        version=version("deceiver"),
    ).encode()
    _replace_report(out, files, force=force)
    return Report(out / _PAGE, verdicts, rows, left_out)


def export_tensorboard(runs: Sequence[RunFolder], out: Path, *, force: bool = False) -> None:
    """Every metric of every whole run, finished or not, in a folder a run. `force` replaces earlier ones."""
    from tensorboardX import SummaryWriter

    for run in runs:
        check_replacing(out / run.name, force=force)
    for run in runs:
        if status_of(run) in ("waiting", "damaged"):
            continue
        try:
            (out / run.name).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"The metrics cannot be exported to {out}: {error.strerror}.") from None
        for earlier in (out / run.name).glob("events.out.tfevents.*.deceiver"):
            earlier.unlink()
        created = run.manifest().created
        with SummaryWriter(str(out / run.name), filename_suffix=".deceiver", max_queue=10_000) as writer:
            for name, series in read_metrics(run.metrics_path).items():
                for step, seconds, value in zip(series.steps, series.seconds, series.values, strict=True):
                    writer.add_scalar(name, value, int(step), walltime=created + seconds)
