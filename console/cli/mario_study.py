"""`deceiver mario study`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from deceiver.console.cli import sweeps
from deceiver.console.cli.options import Assignments, complete_run
from deceiver.console.cli.output import JsonFlag, print_json, print_table, say, terminal
from deceiver.core.sweeps import SLURM_MINUTES

if TYPE_CHECKING:
    from deceiver.core.sweeps.study import Study

app = typer.Typer()


@app.command(
    epilog="Examples:\n\ndeceiver mario study --dry-run\n\n"
    "deceiver mario study --levels vglc/smb --test vglc/smb2j-test\n\n"
    "deceiver mario study --set steps=20e6 --set seed=0,1,2,3,4,5,6,7 --executor slurm"
)
def study(
    levels: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Real levels to train on. Left out, the bundled ones.")
    ] = None,
    test: Annotated[
        Path | None, typer.Option(metavar="DIR", help="To evaluate on. Left out, every fourth is held out.")
    ] = None,
    gan: Annotated[
        str | None,
        typer.Option(
            metavar="RUN", help="A train-gan run. Left out, one is trained.", autocompletion=complete_run
        ),
    ] = None,
    assignments: Assignments = None,
    dry_run: sweeps.DryRun = False,
    executor: sweeps.ExecutorOption = sweeps.Executor.local,
    jobs: sweeps.Jobs = None,
    minutes: sweeps.Minutes = SLURM_MINUTES,
    sbatch: sweeps.Sbatch = None,
    as_json: JsonFlag = False,
) -> None:
    """Test whether generated levels make a better agent. Run again, it does only what is missing."""
    from deceiver.console.cli.progress import carry_on
    from deceiver.core.settings import parse_assignments
    from deceiver.core.sweeps.plan import unfinished
    from deceiver.core.sweeps.record import status_of
    from deceiver.core.sweeps.study import plan_study

    plan = plan_study(levels, test, gan, parse_assignments(assignments or []))
    say(f"Training on {len(plan.training):,} levels, and testing on {len(plan.tests):,} others.")
    needs_gan = status_of(plan.gan) != "finished"
    if needs_gan:
        say(f"The GAN {plan.gan.name} is trained first, on this machine. That takes some minutes.")
    if dry_run:
        sweeps.print_cost(plan.sweep, jobs, as_json)
        return
    carry_on(plan.prepare())
    # Now that the GAN and the copies exist. The levels may also have been edited while it trained.
    plan, failed = plan_study(levels, test, gan, parse_assignments(assignments or [])), []
    if status_of(plan.gan) == "finished":
        failed = sweeps.launch(plan.sweep, executor, jobs=jobs, minutes=minutes, sbatch=sbatch)
    _print_result(plan, as_json)
    if left := len(unfinished(plan.sweep)):
        say(f"{left:,} of {len(plan.sweep.members):,} runs have not finished. The same command carries on.")
    else:
        say(f"For the curves and CSV files: deceiver report {plan.sweep.record.argument} --out report")
    sweeps.raise_for(failed)


def _print_result(plan: "Study", as_json: bool) -> None:
    from deceiver.core.reports.mario import DeepContest, is_agent_run, load_contests, mario_tables

    runs = [member.run for member in plan.sweep.members]
    contests, left_out = load_contests([run for run in runs if is_agent_run(run)])
    for name, why in left_out.items():
        say(f"Left out {name}: {why}.", "yellow")
    tables = mario_tables(contests)
    rows = {name: tables.get(f"{DeepContest.stem}-{name}", []) for name in ("summary", "comparisons", "runs")}
    verdicts = [str(verdict) for contest in contests for verdict in contest.verdicts()]
    if as_json:
        done = {"name": plan.sweep.name, "gan": plan.gan.name, "complete": len(rows["runs"]) == len(runs)}
        print_json(done | {"verdicts": verdicts} | rows)
    elif contests:
        cells = (
            [row["arm"], str(row["runs"])]
            + [
                f"{row[key]:.1f}" + ("" if low is None else f" ({low:.1f} to {row[f'{key}_high']:.1f})")
                for key in DeepContest.measures
                for low in [row[f"{key}_low"]]
            ]
            for row in rows["summary"]
        )
        print_table(cells, header=("trained on", "runs", *DeepContest.measures.values()), numeric=(1, 2, 3))
        key = "Interquartile means over seeds, with 95% intervals. The verdicts are on progress."
        terminal().print("\n".join(["", key, *verdicts]), soft_wrap=True)
