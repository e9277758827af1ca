"""One run, described for people and for scripts."""

import shlex
from collections.abc import Mapping
from typing import Any

from rich.text import Text

from deceiver.console.cli.output import STATUS_STYLES, print_table, terminal
from deceiver.console.phrases import score_beside
from deceiver.console.units import duration, number, stickiness
from deceiver.core.errors import damaged
from deceiver.core.games.names import game_names
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.listing import game_of, method_of
from deceiver.core.settings import flatten

_SHOWN_THRESHOLDS = (0.0, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9)


def score_in_words(found: Mapping[str, Any]) -> str:
    """Of an evaluation's findings. A run in format 1 has no count of its games."""
    words = f"{number(found['score'])} ({number(found['score_clipped'])} clipped) "
    words += stickiness(found["sticky_actions"])
    if games := found.get("games"):
        words += f", over {games:,} game{'s' * (games > 1)}"
        words += f", only {found['distinct_games']:,} distinct" if found["distinct_games"] < games else ""
    return words


def _atari_rows(summary: dict[str, Any]) -> list[tuple[str, str]]:
    config, synthetic = summary["config"], summary["synthetic"]
    rows = [
        (
            "setup",
            f"{game_of(flatten(config))}, preset {config['preset']}, "
            f"method {method_of(config)}, seed {config['seed']}",
        ),
        *([("sees", str(summary["view"]))] if summary["view"] else []),
        ("steps", f"{summary['env_steps']:,} in all, and {summary['updates']:,} updates"),
    ]
    if summary["score"] is not None:
        rows.append(("score", f"{score_in_words(summary)}, at step {summary['evaluated_at']:,}"))
        rows += [("", words) for words in score_beside(summary["score_random"], summary["score_normalised"])]
    if synthetic["generated"]:
        kept = f"{synthetic['kept']:,} kept of {synthetic['generated']:,}"
        kept += f", at confidence {synthetic['threshold']:.2f} or more"
        kept += f"; {dropped:,} dropped as damaged" if (dropped := synthetic.get("dropped")) else ""
        rows.append(("synthetic", kept))
    elif "file" in synthetic:
        rows.append(("synthetic", f"{synthetic['kept']:,} from {synthetic['file']}"))
    elif synthetic["kept"]:
        rows.append(("oversampled", f"{synthetic['kept']:,} real rewarded clips"))
    if "generators_from" in summary:
        rows.append(("generators", f"shared with {summary['generators_from']}"))
    return rows


def generator_details(run: RunFolder) -> dict[str, Any]:
    """The predictor's trade-off and the samples' quality, as far as the run has measured them."""
    from deceiver.core.methods.clips.outputs import Outputs

    held_out, report = Outputs(run).held_out(), Outputs(run).report()
    rewarded = held_out.on_rewarded() if held_out else None
    return {
        "predictor": [point._asdict() for point in held_out.curve()] if held_out else None,
        "rewarded_labels": rewarded._asdict() if rewarded else None,
        "quality": report.quality if report else None,
    }


def _print_details(details: dict[str, Any], *, checked: bool) -> None:
    """Labels are `checked` in an emulator on Atari only."""
    if details["predictor"]:
        columns = ("kept", "accuracy", "confirmed")[: 2 + checked]
        points = [p for p in details["predictor"] if p["kept"] and p["threshold"] in _SHOWN_THRESHOLDS]
        print_table(
            ([number(p["threshold"]), *(number(p[column], ".1%") for column in columns)] for p in points),
            header=("threshold", "kept", "accuracy", "confirmed by the emulator")[: 3 + checked],
            title="Action predictor on held-out real play",
            numeric=range(4),
        )
    if labels := details["rewarded_labels"]:
        terminal().print(
            f"On the surer {labels['kept']:,} of {labels['clips']:,} real rewarded clips, "
            f"{labels['confirmed']:.0%} are {'confirmed' if checked else 'right'}. "
            f"The best constant guess gets {labels['constant']:.0%}."
        )
    if details["quality"]:
        rows = [
            (
                sign,
                source,
                number(figures.density),
                number(figures.coverage),
                number(figures.memorised, ".1%"),
                number(figures.damaged, ".1%"),
            )
            for sign, quality in details["quality"].items()
            for source, figures in (("generated", quality.generated), ("held-out real", quality.held_out))
            if figures
        ]
        header = ("reward", "samples", "density", "coverage", "memorised", "damaged")
        print_table(rows, header=header, title="Sample quality", numeric=(2, 3, 4, 5))


def print_summary(run: RunFolder) -> None:
    summary, state, console = run.summary(), run.state(), terminal()
    status = summary["status"]
    console.print(Text.assemble((run.name, "bold"), "  ", (status, STATUS_STYLES[status])))
    if summary["kind"] == "atari":
        try:
            rows = _atari_rows(summary)
        except KeyError as error:
            raise damaged(run.state_path, f"it lacks {error}") from None
    else:
        shown = {key: value for key, value in state.results.items() if isinstance(value, str | int | float)}
        rows = [
            (key, f"{value:.4g}" if isinstance(value, float) else str(value)) for key, value in shown.items()
        ]
    if status != "finished" and (stage := state.current):
        rows.append(("stage", f"{stage.name}, {stage.done:,} of {stage.total:,} {stage.unit}"))
    left = f", about {duration(state.seconds_left)} left" if state.seconds_left else ""
    rows += [("time", duration(state.seconds) + left), ("folder", str(run.path))]
    print_table((Text(name, "dim"), value) for name, value in rows)
    _print_details(generator_details(run), checked=summary["config"].get("game") in game_names())
    for note in state.notes:
        console.print(f"\nNote: {note}", style="yellow", soft_wrap=True)
    if state.error:
        console.print(f"\n{state.error}", style="red", soft_wrap=True)
    elif status in ("stopped", "interrupted"):
        console.print(f"\nCarry on: deceiver resume {shlex.quote(run.name)}", soft_wrap=True)
