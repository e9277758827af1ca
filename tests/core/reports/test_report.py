import csv
import re

import pytest
from msgspec.structs import replace

from deceiver.core.atari.config import AtariConfig, atari_config
from deceiver.core.atari.outputs import Outputs
from deceiver.core.errors import InputError
from deceiver.core.reports.analysis import Analysis
from deceiver.core.reports.report import export_tensorboard, write_report
from deceiver.core.reports.results import load_results, runs_named
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.session import Session
from deceiver.core.runs.store import create_run


def run_scoring(scores, *, apart=0, **settings):
    """A real run folder, whose job only logs an evaluation every 100 steps."""
    config = atari_config(
        {"steps": 100 * len(scores)}, {key.replace("__", "."): v for key, v in settings.items()}
    )
    run = create_run("atari", config, seed=config.seed, stem=config.game)

    def job(session):
        for number, score in enumerate(scores, 1):
            values = {"score": score, "score_clipped": score / 2, "env_steps": 100 * number + apart}
            session.log(100 * number, {f"eval/{name}": value for name, value in values.items()})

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
    results, left_out = load_results(runs)
    assert {result.arm for result in results} == {
        "deceiver synthetic.weight=0.1",
        "deceiver synthetic.weight=0.2",
        "none",
    }
    assert left_out == {"pong-4": "it repeats the settings and seed of pong-3"}


def test_a_run_whose_last_evaluation_came_early_is_left_out():
    run = run_scoring([1, 2], steps=500)
    assert load_results([run]) == ([], {run.name: "its final weights were not evaluated"})


def test_a_report_gives_verdicts_tables_and_one_self_contained_page(tmp_path, runs_folder):
    for seed in range(5):
        for game in ("pong", "boxing"):
            run_scoring([0, 10 + seed, 6 + seed], game=game, seed=seed, method="none")
            run_scoring([0, 5, (20 if game == "pong" else 6.5) + seed], game=game, seed=seed)
    (runs_folder / "pong-1").rename(runs_folder / "=<script>x")
    (runs_folder / "<b>broken").mkdir()
    report = write_report(runs_named([]), tmp_path / "out")
    assert report.verdicts[:2] == [
        "boxing: deceiver against none: no clear difference.",
        "pong: deceiver is better than none.",
    ]
    page = report.page.read_text()
    assert "<script>" not in page
    assert "&lt;b&gt;broken: its status is damaged" in page
    assert {source[:15] for source in re.findall(r'src="([^"]*)', page)} == {"data:image/png;"}
    assert "'=<script>x" in {row["run"] for row in rows(tmp_path / "out" / "runs.csv")}
    table = {(row["game"], row["method"]): row for row in rows(tmp_path / "out" / "table1.csv")}
    assert [table["pong", "none"][key] for key in ("paper", "ours", "our_steps")] == ["20.78", "6.0", "200"]
    assert table["boxing", "flip"]["ours"] == ""


def test_a_report_replaces_its_own_files_and_no_others(tmp_path):
    pong, boxing = (run_scoring([1], game=game) for game in ("pong", "boxing"))
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(InputError, match=r"index\.html exists"):
        write_report([pong], tmp_path)
    (tmp_path / "index.html").rename(tmp_path / "notes.html")
    write_report([pong], tmp_path)
    write_report([boxing], tmp_path)
    assert {path.name for path in tmp_path.glob("*-curves.png")} == {"boxing-curves.png"}
    assert (tmp_path / "notes.html").read_text() == "mine"


def test_a_run_is_charged_the_time_of_generators_that_it_adopted(smoke_copy: RunFolder):
    own = load_results([smoke_copy])[0][0].seconds[-1]
    state = smoke_copy.state()
    state.results["generators_from"] = "another"
    smoke_copy.write_json("state.json", state)
    assert load_results([smoke_copy])[0][0].seconds[-1] == own + Outputs(smoke_copy).report().seconds > own


def test_metrics_export_to_tensorboard_once_however_often_asked(tmp_path):
    from tensorboardX.proto.event_pb2 import Event

    run = run_scoring([3, 7])
    damaged = run_scoring([1])
    (damaged.path / "manifest.json").write_text("")
    for _ in range(2):
        export_tensorboard([damaged, run], tmp_path)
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
    smoke_copy.write_config(replace(smoke_copy.config(AtariConfig), game=game))
    report = write_report([smoke_copy], out := tmp_path / "a" / "b" / "out")
    assert {path.parent for path in tmp_path.rglob("*.png")} == {out}
    assert "<i>" not in report.page.read_text()
    assert [row["game"] for row in rows(out / "runs.csv")] == [game]
    assert int(rows(out / "labels.csv")[0]["clips"]) == Outputs(smoke_copy).held_out().rewarded.sum()
