import shutil
from functools import partial

import numpy as np
import pytest

from deceiver.core.errors import InputError, JobError
from deceiver.core.jobs import execute
from deceiver.core.mario.deep import job
from deceiver.core.mario.deep.edge import edge_windows, finish_rates
from deceiver.core.mario.deep.pilot import Brain, DeepPilot, load_brain
from deceiver.core.mario.deep.practice import Games
from deceiver.core.mario.deep.run import DeepConfig, Material, Practice, create_deep_run, deep_config
from deceiver.core.mario.deep.stream import Stream
from deceiver.core.mario.design.gan import load_gan
from deceiver.core.mario.design.run import GanConfig, create_gan_run
from deceiver.core.mario.engine.centred import SIZE
from deceiver.core.mario.evaluation import evaluate
from deceiver.core.mario.generate import generate
from deceiver.core.mario.level_files import BUNDLED_LEVELS
from deceiver.core.mario.levels.text import format_level
from deceiver.core.mario.players import find_player
from deceiver.core.mario.solver import solve
from deceiver.core.reports.report import write_report
from deceiver.core.reports.standings import standings_of
from deceiver.core.settings import resolve
from deceiver.core.sweeps.grid import load_sweep
from deceiver.core.sweeps.study import plan_study

SPRINT, JUMP = 6, 8
SMALL = {
    "agent.width": 32,
    "agent.batch_size": 32,
    "agent.replay_rows": 64,
    "play.games": 32,
    "eval.times": 1,
}


def always(action):
    return Brain([(np.zeros((SIZE, 9), np.float32), np.eye(9, dtype=np.float32)[action])], 3)


@pytest.fixture
def new_run(sketch, tmp_path):
    def make(floor="X" * 12 + "----" + "X" * 8, **settings):
        (path := tmp_path / f"{floor}.txt").write_text(format_level(sketch(floor)))
        places = {"levels": str(path), "eval.levels": str(path)}
        return create_deep_run(deep_config(SMALL | places | {"steps": 2000} | settings))

    return make


def test_it_learns_to_cross_a_gap_and_plays_as_it_was_evaluated(new_run, sketch):
    execute(run := new_run(steps=25_000, **{"eval.episodes": 5, "agent.learning_rate": 0.003}))
    assert run.state().results["finish_rate"] == 1
    assert evaluate(find_player(run.name), sketch("X" * 12 + "----" + "X" * 8), 5).finish_rate == 1


def test_the_bundled_agent_finishes_most_generated_levels():
    levels = [generate(seed).level for seed in range(10)]
    assert sum(evaluate(find_player("deep"), level).finish_rate for level in levels) >= 7


def test_a_resumed_run_ends_as_an_unbroken_one(new_run, stop_partway, monkeypatch):
    monkeypatch.setattr(job, "FRESH_EVERY_STEPS", 2000)
    whole, broken = (new_run(source="real+gan", steps=5000) for _ in range(2))
    execute(whole)
    config, material = broken.config(DeepConfig), job.material_of(broken)
    stop_partway(broken, lambda session: job.Training(session, config, material), 100)
    execute(broken)
    assert "train: at 3,200 of" in broken.log_path.read_text()
    assert broken.state().results == whole.state().results


def test_a_level_that_cannot_be_finished_is_told_and_ends(new_run):
    execute(run := new_run("X" * 10 + "-" * 20 + "X" * 10))
    assert "a gap of 20" in run.state().notes[0]


def test_diverging_weights_fail_the_run(new_run):
    with pytest.raises(JobError, match=r"diverged.*\n.*agent\.learning_rate below 1"):
        execute(new_run(steps=20_000, **{"agent.learning_rate": 1, "agent.weight_decay": 0}))


def test_standing_still_is_cut_short_in_training_and_in_play(sketch):
    games = Games(Practice(games=8, on_route=0), [sketch("X" * 40)], 0)
    stuck = [games.step(np.full(8, JUMP)).stuck.all() for _ in range(40)]
    assert stuck == [False] * 39 + [True]  # four seconds, at three ticks a step
    walled = sketch(*["--X"] * 13, "X" * 40)
    assert evaluate(partial(DeepPilot, always(JUMP)), walled).ends[0].how == "stuck"


def test_a_death_costs_one_and_is_played_again_from_before_it(sketch):
    games = Games(Practice(games=8, retry=1, tile_reward=0, idle_cost=0), [sketch("X" * 60 + "-" * 40)], 0)
    games.envs.reset(seed=0)
    while not (step := games.step(np.full(8, SPRINT))).died.any():
        assert not step.rewards.any()
    assert step.rewards.tolist() == [-1] * 8
    states = games.envs.episodes.states
    assert (states["vx"] > 9).all() and (states["x"] < 62 * 16).all() and len(set(states["x"])) > 1


def test_the_stream_gives_playable_levels_and_as_many_real_ones(sketch):
    real = [sketch("X" * 30), sketch("X" * 31)]
    stream = Stream(DeepConfig(source="real+gan"), Material(real, [], load_gan()))
    stream.refresh(0, load_brain)
    generated = [level for level in stream.levels if level not in real]
    assert 2 * len(generated) == len(stream.levels)
    assert all(solve(level).solved for level in generated)
    assert len(set(Stream(DeepConfig(source="one-real"), Material(real, [], load_gan())).levels)) == 1


def test_edge_windows_are_harder_than_the_gan_s_own_and_can_be_finished(sketch):
    gan, brain, rng = load_gan(), load_brain(), np.random.default_rng(0)
    flat, pit = sketch("X" * 28).tiles, sketch("XX" + "-" * 24 + "XX").tiles
    assert finish_rates(np.array([flat, pit]), always(SPRINT), rng)[0].tolist() == [1, 0]
    usual = finish_rates(gan.sample(64, rng), brain, rng)[0]
    edge = finish_rates(edge_windows(gan, brain, rng)[0], brain, rng)[0]
    assert 0.3 < edge.mean() < usual.mean() - 0.1


def test_deep_runs_are_reported_against_real_levels_and_a_repeat_counts_once(new_run, tmp_path):
    runs = [new_run(source=source, steps=100) for source in ("real", "one-real", "real")]
    for run in runs:
        execute(run)
    report = write_report(runs, tmp_path / "report")
    assert [(row["arm"], row["progress"]) for row in report.tables["mario-deep-summary"]] == [
        ("one-real", pytest.approx(runs[1].state().results["score"])),
        ("real", pytest.approx(runs[0].state().results["score"])),
    ]
    assert report.verdicts == standings_of(runs).verdicts
    assert "one-real against real: too few seeds to tell." in report.verdicts[0]
    assert list(report.left_out) == [runs[2].name]


def test_a_damaged_run_is_not_taken_for_a_missing_one(new_run):
    (new_run().path / "manifest.json").write_text("{")
    with pytest.raises(InputError, match=r"manifest\.json"):
        find_player("deep-1")


def test_the_study_holds_out_a_quarter_and_plans_without_writing(runs_folder):
    plan = plan_study()
    assert (len(plan.training), len(plan.tests), len(plan.sweep.members)) == (12, 4, 25)
    assert len({member.config.steps for member in plan.sweep.members}) == 1
    assert not runs_folder.exists()


def test_the_study_refuses_test_levels_that_have_been_seen(tmp_path):
    for side, name in (("train", "canyon"), ("test", "meadow")):
        (tmp_path / side).mkdir()
        shutil.copy(BUNDLED_LEVELS / f"{name}.txt", tmp_path / side / "level.txt")
    with pytest.raises(InputError, match="also among the training levels"):
        plan_study(None, tmp_path / "test")
    execute(gan := create_gan_run(resolve(GanConfig, {"corpus": str(tmp_path), "gan.steps": 1})))
    with pytest.raises(InputError, match=f"that {gan.name} was trained on"):
        plan_study(tmp_path / "train", tmp_path / "test", gan.name)


@pytest.mark.parametrize(
    ("source", "test", "message"),
    [
        ("real", "", "deceiver mario study"),
        ("real", BUNDLED_LEVELS / "meadow.txt", "also among the training levels"),
        ("gan", BUNDLED_LEVELS / "meadow.txt", "that the bundled GAN was trained on"),
    ],
)
def test_the_study_is_checked_as_a_plain_sweep_too(source, test, message):
    with pytest.raises(InputError, match=message):
        load_sweep("mario-study", {"source": source, "eval.levels": [str(test)]})


def test_the_study_trains_its_gan_runs_and_then_has_nothing_left_to_do(deceiver):
    settings = SMALL | {"gan.steps": 1, "source": "real", "seed": 0, "steps": 100, "eval.episodes": 1}
    command = ["mario", "study", "--json", *(f"--set={key}={value}" for key, value in settings.items())]
    result = deceiver(*command).json()
    assert result["complete"] and result["summary"][0]["game"] == "Mario, tested on 4 levels"
    assert deceiver(*command, "--dry-run").json()["runs_left"] == 0
    assert [member.run.state().status for member in load_sweep("mario-study").members] == ["finished"]
