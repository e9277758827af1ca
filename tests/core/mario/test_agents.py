import pytest

from deceiver.core.errors import InputError, JobError
from deceiver.core.jobs import execute
from deceiver.core.mario.death_map import death_line
from deceiver.core.mario.evaluation import evaluate, summarise
from deceiver.core.mario.game import Game
from deceiver.core.mario.learners.features import paper_view, state_features
from deceiver.core.mario.learners.job import Training
from deceiver.core.mario.learners.pilot import Pilot
from deceiver.core.mario.learners.run import AgentConfig, agent_config, create_agent_run
from deceiver.core.mario.levels.text import format_level
from deceiver.core.mario.players import PLAYERS, built_in_name, find_player
from deceiver.core.mario.state import ACTION_NAMES
from deceiver.core.reports.report import write_report
from deceiver.core.runs.metrics import read_metrics


@pytest.fixture
def new_run(sketch, tmp_path):
    def make(agent, floor="X" * 24 + "---" + "X" * 13, **settings):
        (path := tmp_path / f"{floor}.txt").write_text(format_level(sketch(floor)))
        return create_agent_run(
            agent_config({"agent": agent, "levels": str(path), "iterations": 12} | settings)
        )

    return make


def test_features_measure_the_scene(sketch):
    game = Game(sketch("S", "-", "----X", "XX-XXXXX"))
    assert state_features(paper_view(game), 0.0) == [0, 1, 1 / 4, 0, 1 / 2, 1, 1 / 2, 0, 0, 0, 0]


def test_epsilon_falls_to_its_floor():
    assert [AgentConfig().epsilon_at(i) for i in (0, 40, 80, 500)] == pytest.approx([1, 0.5255, 0.051, 0.051])


@pytest.mark.parametrize("agent", ["exact-q", "approx-q", "approx-sarsa"])
def test_a_resumed_run_ends_as_an_unbroken_one(new_run, stop_partway, agent):
    whole, broken = new_run(agent), new_run(agent)
    execute(whole)
    stop_partway(broken, lambda session: Training(session, broken.config(AgentConfig)), 6)
    execute(broken)
    assert read_metrics(broken.metrics_path)["train/ticks"].steps[0] == 7
    assert broken.state().results == whole.state().results


def test_later_iterations_start_at_the_checkpoint(new_run):
    execute(run := new_run("heuristic"))
    first, second = read_metrics(run.metrics_path)["train/ticks"].values[:2]
    assert second < 0.7 * first


def test_a_blocked_level_and_a_full_table_are_told(new_run):
    execute(run := new_run("exact-q", "X" * 10 + "-" * 20 + "X" * 10, max_states=5))
    blocked, full = run.state().notes
    assert "a gap of 20" in blocked and "full at 5 states" in full
    assert run.state().results["states"] == 5


def test_diverging_weights_fail_the_run(new_run):
    with pytest.raises(JobError, match="diverged"):
        execute(new_run("approx-sarsa", learning_rate=1))


def test_an_agent_that_stands_still_is_stuck_after_ten_seconds(sketch):
    outcome = evaluate(lambda seed: lambda game: 8, sketch("X" * 40))
    assert (outcome.ends[0].how, outcome.ends[0].ticks, death_line(outcome, 4)) == ("stuck", 300, "s...")


def test_an_untrained_learner_is_refused():
    with pytest.raises(InputError, match="deceiver mario train exact-q"):
        find_player("exact-q")


def test_runs_are_reported_evaluated_and_raced(new_run, deceiver, tmp_path):
    runs = [new_run(agent) for agent in ("exact-q", "approx-q", "heuristic")]
    for run in runs:
        execute(run)
    summary = write_report(runs, tmp_path / "report").tables["mario-summary"]
    assert [row["mean"] for row in summary] == pytest.approx(
        [r.state().results["mean_distance"] for r in runs]
    )
    assert len(list((tmp_path / "report").glob("mario-*.png"))) == 3
    level = runs[1].settings()["levels"]
    found = deceiver("mario", "eval", "approx-q", "--levels", level, "--maps", tmp_path, "--json").json()
    assert 100 * found["levels"][0]["progress"] == pytest.approx(runs[1].state().results["score"])
    assert len(list(tmp_path.glob("X*.png"))) == 1


def test_games_that_repeat_one_another_count_once(sketch):
    flat, gap = sketch("X" * 40), sketch("X" * 10 + "-" * 20 + "X" * 10)
    outcomes = [evaluate(find_player("heuristic"), level, 5) for level in (flat, sketch("X" * 40), gap)]
    summary = summarise(outcomes)
    assert (summary.games, summary.distinct_games, summary.finish_rate) == (15, 2, 0.5)
    walk, sprint = map(ACTION_NAMES.index, ("forward", "sprint forward"))
    assert evaluate(lambda seed: lambda game: (walk, sprint)[seed % 2], flat, 5).distinct_games == 2


def test_eval_counts_distinct_games_and_replaces_a_map_only_by_force(deceiver, sketch, tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.txt").write_text(format_level(sketch("X" * 40)))
    (tmp_path / "b.png").write_text("mine")
    command = ("mario", "eval", "solver", "--levels", tmp_path, "--episodes", 3, "--maps", tmp_path)
    assert "b.png exists already" in deceiver(*command, status=2).stderr
    assert [path.read_text() for path in tmp_path.glob("*.png")] == ["mine"]
    assert "over 1 distinct game of 6 played." in deceiver(*command, "--force").stdout
    assert (tmp_path / "b.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("name", ["deep", "solver", "heuristic", "you"])
def test_a_run_named_like_a_built_in_agent_and_that_agent_both_stay_reachable(new_run, name):
    execute(run := new_run("approx-q", iterations=1))
    assert built_in_name(name, "you") == name
    path = run.path.rename(run.path.with_name(name))
    with pytest.raises(InputError, match="names both a run and a built-in") as caught:
        built_in_name(name, "you")
    assert str(path) in caught.value.remedy and f"builtin:{name}" in caught.value.remedy
    assert isinstance(find_player(str(path))(), Pilot)
    assert built_in_name(f"builtin:{name}", "you") == name
    if name != "you":
        assert find_player(f"builtin:{name}") is PLAYERS[name]
        with pytest.raises(InputError, match="names both"):
            find_player(name)


def test_a_run_named_like_a_learner_is_ambiguous_once_that_learner_has_a_newer_run(new_run):
    execute(run := new_run("approx-q", iterations=1))
    run.path.rename(run.path.with_name("approx-q"))
    assert isinstance(find_player("approx-q")(), Pilot)
    execute(newer := new_run("approx-q", iterations=1))
    with pytest.raises(InputError, match=f"(?s)both a run and the newest approx-q agent.*{newer.name}"):
        find_player("approx-q")
