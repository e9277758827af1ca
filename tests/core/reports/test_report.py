import csv
import re

import numpy as np
import pytest
from msgspec.structs import replace

from deceiver.core.errors import InputError
from deceiver.core.games.names import short_name
from deceiver.core.methods.clips.outputs import Outputs
from deceiver.core.methods.config import RunConfig, run_config
from deceiver.core.reports.analysis import Analysis
from deceiver.core.reports.findings import findings_of
from deceiver.core.reports.report import export_tensorboard, write_report
from deceiver.core.reports.results import load_results, mean_curve, runs_named
from deceiver.core.reports.standings import standings_of
from deceiver.core.runs.comparison import grouped
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.listing import read_entry
from deceiver.core.runs.session import Session
from deceiver.core.runs.store import create_run


def run_scoring(scores, *, every=100, apart=0, reported=None, notes=(), inputs=None, **settings):
    """A real run folder, whose job only logs an evaluation `every` so many steps."""
    config = run_config(
        {"steps": every * len(scores), "emulator.sticky_actions": 0},
        {key.replace("__", "."): v for key, v in settings.items()},
    )
    run = create_run("atari", config, seed=config.seed, stem=short_name(config.game), inputs=inputs)

    def job(session):
        for number, score in enumerate(scores, 1):
            step = number * every
            values = {"score": score, "score_clipped": score / 2, "env_steps": step + apart}
            session.log(step, {f"eval/{name}": value for name, value in values.items()})
        session.report(env_steps=config.steps + apart, **(reported or {}))
        for note in notes:
            session.note(note)

    Session(run).execute(job)
    return run


def rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def test_collection_steps_cost_area_and_the_final_score_is_not_the_best():
    plain = run_scoring([0, 8, 4], method="none")
    late = run_scoring([0, 8, 4], apart=100, collect__source="random")
    analysis = Analysis(load_results([plain, late])[0])
    assert analysis.measures[str(plain.path)] == {"final": 4, "best": 8, "area": (0 + 4 + 6 + 4) / 4}
    assert analysis.measures[str(late.path)] == {"final": 4, "best": 8, "area": (0 + 0 + 4 + 6) / 4}


def test_arms_are_named_by_what_tells_them_apart_and_a_repeated_seed_counts_once():
    runs = [
        run_scoring([1], preset="paper", game=game, synthetic__weight=w)
        for game in ("pong", "boxing")
        for w in (0.1, 0.2)
    ]
    runs += [run_scoring([1], preset="paper", method="none", threads=threads) for threads in (1, 2)]
    results, left_out, _ = load_results(runs)
    assert {result.arm for result in results} == {
        "deceiver synthetic.weight=0.1",
        "deceiver synthetic.weight=0.2",
        "none",
    }
    assert left_out == {"pong-4": "it repeats the settings and seed of pong-3"}


def test_a_run_whose_last_evaluation_came_early_is_left_out():
    run = run_scoring([1, 2], steps=500)
    assert load_results([run]) == ([], {run.name: "its final weights were not evaluated"}, [])


def test_a_report_gives_verdicts_tables_and_one_self_contained_page(tmp_path, runs_folder):
    for seed in range(5):
        for game in ("pong", "boxing"):
            run_scoring([0, 10 + seed, 6 + seed], game=game, seed=seed, method="none")
            run_scoring([0, 5, (20 if game == "pong" else 6.5) + seed], game=game, seed=seed)
    (runs_folder / "pong-1").rename(runs_folder / "=<script>x")
    (runs_folder / "<b>broken").mkdir()
    report = write_report(runs_named([]), tmp_path / "out")
    assert report.verdicts[:2] == [
        "boxing (sticky actions 0): deceiver against none: no clear difference.",
        "pong (sticky actions 0): deceiver is better than none.",
    ]
    page = report.page.read_text()
    assert "<script>" not in page
    assert "&lt;b&gt;broken: its status is damaged" in page
    assert {source[:15] for source in re.findall(r'src="([^"]*)', page)} == {"data:image/png;"}
    assert "'=<script>x" in {row["run"] for row in rows(tmp_path / "out" / "runs.csv")}
    table = {(row["game"], row["method"]): row for row in rows(tmp_path / "out" / "table1.csv")}
    assert [table["pong", "none"][key] for key in ("paper", "ours", "our_steps")] == ["20.78", "6.0", "200"]
    assert table["boxing", "flip"]["ours"] == ""


def test_a_report_replaces_files_only_when_forced_and_deletes_only_its_own(tmp_path):
    pong, boxing = (run_scoring([1], game=game) for game in ("pong", "boxing"))
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(InputError, match=r"index\.html exists"):
        write_report([pong], tmp_path)
    (tmp_path / "index.html").rename(tmp_path / "notes.html")
    write_report([pong], tmp_path)
    (tmp_path / "index.html").unlink()
    with pytest.raises(InputError, match="--force"):
        write_report([boxing], tmp_path)
    write_report([boxing], tmp_path, force=True)
    assert {path.name for path in tmp_path.glob("*-curves.png")} == {"boxing-curves.png"}
    assert (tmp_path / "notes.html").read_text() == "mine"


def test_a_run_is_charged_the_time_of_generators_that_it_adopted(smoke_copy: RunFolder):
    own = load_results([smoke_copy])[0][0].seconds[-1]
    state = smoke_copy.state()
    state.results |= {"generators_from": "another", "mixing_from": 1500}
    smoke_copy.write_json("state.json", state)
    assert load_results([smoke_copy])[0][0].seconds[-1] == own + Outputs(smoke_copy).report().seconds > own
    state.results["mixing_from"] = 3000  # the evaluation at that step came before the generators
    smoke_copy.write_json("state.json", state)
    assert load_results([smoke_copy])[0][0].seconds[-1] == own


def test_metrics_export_to_tensorboard_once_however_often_asked(tmp_path):
    from tensorboardX.proto.event_pb2 import Event

    run = run_scoring([3, 7])
    damaged = run_scoring([1])
    (damaged.path / "manifest.json").write_text("")
    for _ in range(2):
        export_tensorboard([damaged, run], tmp_path, force=True)
    with pytest.raises(InputError, match="--force"):
        export_tensorboard([run], tmp_path)
    with pytest.raises(InputError, match="cannot be exported"):
        export_tensorboard([run], run.config_path)
    (file,) = (tmp_path / run.name).iterdir()
    data, found = file.read_bytes(), []
    while data:  # a record is its length, a checksum, the event and a checksum
        length = int.from_bytes(data[:8], "little")
        event, data = Event.FromString(data[12 : 12 + length]), data[16 + length :]
        found += [
            (event.step, value.simple_value) for value in event.summary.value if value.tag == "eval/score"
        ]
    assert found == [(100, 3), (200, 7)]


@pytest.mark.parametrize("game", ["mine:../../Up-v0", "../../<i>$\\frac$"])
def test_a_strangers_game_names_no_file_outside_the_report(game, smoke_copy, tmp_path):
    smoke_copy.write_config(replace(smoke_copy.config(RunConfig), game=game))
    report = write_report([smoke_copy], out := tmp_path / "a" / "b" / "out")
    assert {path.parent for path in tmp_path.rglob("*.png")} == {out}
    assert "<i>" not in report.page.read_text()
    assert [row["game"] for row in rows(out / "runs.csv")] == [game]
    assert int(rows(out / "labels.csv")[0]["clips"]) == Outputs(smoke_copy).held_out().rewarded.sum()


def arms_of(runs):
    return [result.arm for result in load_results(runs).results]


def groups_of(runs):
    return [group.label for group in grouped([read_entry(run) for run in runs])]


def test_a_mean_curve_is_not_cut_to_the_run_with_the_fewest_evaluations():
    runs = [run_scoring([1, 2, 3, 4]), run_scoring([10, 20], every=200, seed=1)]
    steps, scores = mean_curve(load_results(runs).results, "steps")
    assert steps.tolist() == [100, 200, 300, 400]
    np.testing.assert_array_equal(scores, [[1, 2, 3, 4], [np.nan, 10, 15, 20]])


def test_a_setting_that_differs_between_games_makes_two_arms_unless_the_preset_sets_it():
    alike = [run_scoring([1], preset="paper", game=game) for game in ("pong", "boxing")]
    assert len({run.settings()["synthetic.threshold"] for run in alike}) == 2
    assert [s.runs for s in findings_of(alike).atari.summaries] == [1, 1, 2]
    unlike = [
        run_scoring([1], game="pong", agent__gamma=0.5),
        run_scoring([1], game="boxing", agent__gamma=0.6),
    ]
    assert [(s.task.game, s.arm) for s in findings_of(unlike).atari.summaries] == [
        ("boxing", "deceiver agent.gamma=0.6"),
        ("pong", "deceiver agent.gamma=0.5"),
    ]


def test_a_run_whose_weight_changed_on_a_resume_is_no_seed_of_the_others():
    changed = run_scoring([1], seed=1, notes=["On a resume, synthetic.weight changed from 0.5 to 0.1."])
    runs = [run_scoring([1]), changed]
    assert arms_of(runs) == ["deceiver", "deceiver synthetic.weight.earlier=0.5"]
    assert len(groups_of(runs)) == 2


def test_runs_that_counted_differently_are_not_pooled_and_the_verdict_says_so():
    runs = [run_scoring([1], method="none"), run_scoring([1]), run_scoring([1], seed=1, apart=30)]
    assert [verdict.partition(": ")[2] for verdict in findings_of(runs).verdicts] == [
        "deceiver against none: too few seeds to tell.",
        "deceiver predictor.held_out_play=extra against none: too few seeds to tell. "
        "They are not level: 130 counted steps against 100.",
    ]
    assert len(groups_of(runs)) == 3


@pytest.mark.parametrize("method", ["deceiver", "oversample"])
def test_a_run_without_samples_is_no_arm_of_its_method_and_the_verdict_owns_up(method):
    none = run_scoring([5], method="none", reported={"synthetic": {"kept": 0}})
    empty, *full = (
        run_scoring([10 * kept], method=method, seed=kept, reported={"synthetic": {"kept": kept}})
        for kept in (0, 1, 2)
    )
    standings = standings_of([none, empty, *full])
    assert [(s.arm, s.runs, s.value) for s in standings.scores if s.arm != "none"] == [(method, 2, 15)]
    assert list(standings.left_out) == [empty.name]
    assert standings.verdicts[0].endswith(f"1 of 3 runs of {method}, which got no samples, may bias it.")
    assert groups_of([none, empty, *full]) == ["pong-1", "pong-2 (no samples)", "pong-3 (×2)"]
    standings = standings_of([none, empty])
    assert [score.arm for score in standings.scores] == ["none"]
    assert standings.verdicts[0].endswith(f"{method} has no result, since none of its runs got samples.")


def test_all_games_weighs_each_game_the_same():
    runs = [run_scoring([0, 1], game="pong", seed=seed) for seed in range(9)]
    runs += [run_scoring([1, 0], game="boxing", seed=seed) for seed in range(3)]
    overall = standings_of(runs).scores[-1]
    assert (overall.task, overall.value, overall.low) == ("all games (sticky actions 0)", 0.5, 0.5)


def test_scores_with_and_without_sticky_actions_are_of_two_tasks(tmp_path):
    games = {"games": 10, "distinct_games": 3}
    runs = [
        run_scoring([19], method="none", reported=games),
        run_scoring([1], method="none", emulator__sticky_actions=0.25),
        run_scoring([7], method="flip", game="boxing", emulator__sticky_actions=0.25),
        run_scoring([8], method="none", game="boxing", emulator__sticky_actions=0.25),
    ]
    report = write_report(runs, out := tmp_path / "out")
    assert [(r["game"], r["sticky_actions"], r["arm"], r["runs"]) for r in rows(out / "summary.csv")] == [
        ("pong", "0.0", "none", "1"),
        ("boxing", "0.25", "flip", "1"),
        ("boxing", "0.25", "none", "1"),
        ("pong", "0.25", "none", "1"),
        ("all games", "0.25", "none", "2"),
    ]
    assert report.verdicts == ["boxing (sticky actions 0.25): flip against none: too few seeds to tell."]
    assert {(row["game"], row["ours"]) for row in rows(out / "table1.csv")} == {("pong", "9.5"), ("pong", "")}
    assert all("sticky_actions" in rows(path)[0] for path in out.glob("*.csv"))
    assert len(list(out.glob("pong-*-curves.png"))) == 2
    assert "3 of 10" in report.page.read_text()


def test_an_edited_game_is_another_task_and_counts_once_among_all_games():
    runs = [run_scoring([1], game="mine:A-v0", seed=n, inputs={"game": f"v{n}"}) for n in (1, 2)]
    assert len(groups_of(runs)) == 2
    assert [(s.task, s.runs) for s in standings_of([*runs, run_scoring([1])]).scores] == [
        ("mine:A-v0 (sticky actions 0, code v1)", 1),
        ("mine:A-v0 (sticky actions 0, code v2)", 1),
        ("pong (sticky actions 0)", 1),
        ("all games (sticky actions 0)", 2),
    ]


def test_the_command_checks_its_folder_before_it_writes_anything(deceiver, tmp_path):
    run_scoring([1])
    (out := tmp_path / "out").mkdir()
    (out / "index.html").write_text("mine")
    assert "--force" in deceiver("report", "--out", out, "--tensorboard", status=2).stderr
    assert [path.name for path in out.iterdir()] == ["index.html"]
    deceiver("report", "--out", out, "--tensorboard", "--force")
    assert "Deceiver report" in (out / "index.html").read_text()


@pytest.mark.parametrize(("game", "arms"), [("pong", 1), ("CarRacing-v3", 2)])
def test_a_run_that_saw_its_game_in_grey_is_no_seed_of_those_that_saw_colours(game, arms):
    old, new = (run_scoring([1], game=game, method="none", seed=seed) for seed in (0, 1))
    old.write_json("manifest.json", replace(old.manifest(), format=1))
    assert len(set(arms_of([old, new]))) == len(groups_of([old, new])) == arms
