import numpy as np
import pytest
import torch

from deceiver.core.errors import InputError, JobError
from deceiver.core.games.emulator import Emulator
from deceiver.core.jobs import execute
from deceiver.core.methods.clips.outputs import HeldOut, Outputs, Samples
from deceiver.core.methods.config import run_config
from deceiver.core.methods.deceiver import held_out
from deceiver.core.methods.deceiver.denoising import emerging_clips
from deceiver.core.methods.deceiver.method import Deceiver
from deceiver.core.methods.deceiver.rounds import Round
from deceiver.core.methods.deceiver.sharing import adopt_generators
from deceiver.core.methods.deceiver.synthetic import generated_buffer
from deceiver.core.methods.launch import create_training_run, needs_of
from deceiver.core.methods.names import METHODS
from deceiver.core.runs.files import save_tree
from deceiver.core.runs.metrics import read_metrics
from deceiver.core.runs.session import Session
from deceiver.core.training import job
from deceiver.core.training.evaluation import Outcome

TINY = {
    **{"game": "boxing", "preset": "smoke", "threads": 1, "device": "cpu", "eval.every_steps": 0},
    **{"steps": 160, "emulator.games": 1, "agent.warmup_steps": 100, "agent.update_every_steps": 8},
}
GENERATING = TINY | {
    **{"collect.source": "random", "predictor.samples": 1000, "collect.budget_steps": 1200},
    **{"predictor.updates": 4, "predictor.held_out_steps": 60, "synthetic.count": 8},
    **{
        "diffusion.shared_updates": 3,
        "diffusion.updates": 3,
        "diffusion.batch_size": 2,
        "diffusion.width": 8,
    },
}


def finished(*layers):
    execute(run := create_training_run(run_config(*layers)))
    assert run.state().status == "finished"
    return run


def sha(run):
    return run.summary()["weights_sha256"]


def test_a_smoke_run_goes_through_every_stage(smoke_run):
    summary, outputs = smoke_run.summary(), Outputs(smoke_run)
    samples, real = outputs.samples(), outputs.real()
    assert summary["env_steps"] == 3000
    assert outputs.held_out().played.sum() == 100 + 2 * (8 + 2 * 18)  # held-out play and two probes
    assert summary["updates"] == (3000 - 500) // 16
    assert 32 <= summary["synthetic"]["kept"] < summary["synthetic"]["generated"] == 64
    assert samples.clips.shape == (64, 5, 101, 10)
    assert summary["view"] == "sprites" and -20 < summary["score_random"] < 20
    assert summary["score_normalised"] == pytest.approx((summary["score"] - 0.1) / 12)
    assert np.array_equal(real.signs[samples.nearest], samples.signs)
    assert not real.held_out[samples.nearest].any()
    assert set(outputs.report().quality) == {"positive", "negative"}
    metrics = read_metrics(smoke_run.metrics_path)
    assert {"td_error/real", "diffusion/negative/loss", "predictor/accuracy", "collect/positive_clips"} < set(
        metrics
    )
    assert metrics["td_error/synthetic"].steps[0] > 1500
    assert list(metrics["eval/score"].values) == [summary["score"]]


def test_every_method_changes_what_is_learnt_and_one_seed_gives_one_result():
    clips = {"steps": 700, "agent.warmup_steps": 660, "collect.source": "random", "collect.budget_steps": 400}
    results = {
        method: sha(finished(TINY, {"method": method}))
        for method in set(METHODS) - {"deceiver", "oversample"}
    }
    assert len(set(results.values())) == 6
    assert sha(finished(TINY, {"method": "shift"})) == results["shift"]
    assert sha(finished(TINY, {"method": "none", "seed": 1})) != results["none"]
    oversampled = finished(TINY, clips, {"method": "oversample"})
    assert oversampled.summary()["synthetic"]["kept"] > 0
    assert oversampled.summary()["env_steps"] == 700 + 400
    assert sha(oversampled) != sha(finished(TINY, clips, {"method": "none"}))


def test_evaluating_does_not_disturb_training():
    evaluated = {"eval.every_steps": 70, "emulator.max_episode_steps": 50, "method": "none"}
    run = finished(TINY, evaluated)
    assert list(read_metrics(run.metrics_path)["eval/score"].steps) == [70, 140, 160]
    assert sha(run) == sha(finished(TINY, evaluated, {"eval.every_steps": 0}))


def test_arms_take_the_same_steps_and_updates_and_no_evaluation_waits_for_the_generators(
    monkeypatch, stopping_at
):
    level = {"collect.source": "learner", "steps": 1600, "emulator.games": 8, "eval.every_steps": 400}
    level |= {"agent.update_every_steps": 100, "emulator.max_episode_steps": 300, "collect.clip_steps": 2}
    control, taken, step = finished(GENERATING, level, {"method": "none"}), [], Emulator.step
    stopping_at("predictor", 2)
    monkeypatch.setattr(Emulator, "step", lambda game, action: taken.append(game) or step(game, action))
    monkeypatch.setattr(held_out, "equivalent", lambda *_: True)  # checks and evaluations teach nothing
    monkeypatch.setattr(job, "play_episodes", lambda *_: [Outcome(0, 0, 1, False)])
    monkeypatch.setattr(job, "random_score", lambda *_: 0)
    execute(run := create_training_run(run_config(GENERATING, level, {"predictor.pooled": False})))
    execute(run)
    assert run.summary()["synthetic"]["kept"]
    timing = taken[1600 // 5]  # after the view's steps, this game only times the stages
    assert len(taken) - taken.count(timing) == 1600
    for arm in (run, control):
        assert (arm.summary()["env_steps"], arm.summary()["updates"]) == (1600, 15)
        assert list(read_metrics(arm.metrics_path)["eval/env_steps"].values) == [400, 800, 1200, 1600]
    metrics = read_metrics(run.metrics_path)
    assert run.summary()["mixing_from"] == 800
    assert metrics["eval/score"].seconds[1] < metrics["predictor/loss"].seconds[0]


def test_qbert_stopped_and_resumed_from_the_older_checkpoint_ends_as_an_unbroken_run(stopping_at):
    qbert = {"game": "qbert", "method": "none", "steps": 300, "checkpoint.every_steps": 120}
    unbroken = finished(TINY, qbert)
    stopping_at("agent", 200)
    execute(run := create_training_run(run_config(TINY, qbert)))
    (run.checkpoints / "agent-b.safetensors").write_bytes(b"")
    execute(run)
    assert "agent: at 120 of" in run.log_path.read_text()
    assert sha(run) == sha(unbroken)


def test_an_edited_config_is_held_to_the_rules_of_a_resume(stopping_at):
    stopping_at("agent", 50)
    execute(run := create_training_run(run_config(TINY, {"method": "none"})))
    written = run.config_path.read_text()
    run.config_path.write_text(written.replace("gamma = 0.98", "gamma = 0.5"))
    with pytest.raises(InputError, match=r"agent\.gamma cannot change .* back to 0\.98 in .*config\.toml"):
        execute(run)
    assert run.summary()["config"]["agent"]["gamma"] == 0.98
    run.config_path.write_text(written.replace("weight = 0.1", "weight = 0.3"))
    execute(run)
    assert run.summary()["config"]["synthetic"]["weight"] == 0.3
    assert run.state().notes == ["Before any sample was mixed in, synthetic.weight changed from 0.1 to 0.3."]


def test_a_game_with_no_rewards_says_so_and_trains_as_none_does():
    game = {"game": "montezuma_revenge", "steps": 300}
    run = finished(TINY, game)
    assert run.summary()["synthetic"] == {"generated": 0, "kept": 0}
    assert any("synthetic buffer is empty" in note for note in run.state().notes)
    assert sha(run) == sha(finished(TINY, game, {"method": "none"}))


def test_a_game_with_one_sign_gets_one_generator():
    run = finished(GENERATING, {"game": "riverraid"})
    assert set(Outputs(run).samples().signs) == {1}
    assert any(note.startswith("No negative samples") for note in run.state().notes)


PAPER_NETWORKS = {
    **{"agent.network": "paper", "predictor.network": "paper", "diffusion.network": "paper"},
    **{"predictor.batch_size": 2, "predictor.held_out_steps": 10, "diffusion.sampling_steps": 1},
    **{"diffusion.optimizer": "adam", "diffusion.shared_updates": 0, "agent.batch_size": 4},
}


ROUNDS = {
    **{"collect.source": "learner", "collect.rounds": 2, "collect.clip_steps": 3, "steps": 2000},
    **{"agent.update_every_steps": 100, "collect.clips_per_sign": 12, "emulator.sticky_actions": 0.25},
}


@pytest.mark.parametrize("changes", [ROUNDS, PAPER_NETWORKS], ids=["rounds", "paper"])
def test_a_run_stopped_in_every_stage_ends_as_an_unbroken_one(changes, monkeypatch, tmp_path):
    unbroken = finished(GENERATING, changes)
    monkeypatch.setenv("DECEIVER_RUNS", str(tmp_path / "apart"))
    enter, stopped = Session.enter, []

    def enter_and_stop_halfway(session, name, done):
        advance = enter(session, name, done)

        def stopping(done):
            advance(done)
            for share in (0.3, 0.8):
                if (name, share) not in stopped and done >= session.stage(name).total * share:
                    stopped.append((name, share))
                    session.stop_requested = True

        return stopping

    monkeypatch.setattr(Session, "enter", enter_and_stop_halfway)
    run = create_training_run(run_config(GENERATING, changes))
    while run.state().status != "finished":
        execute(run)
    assert {name for name, _ in stopped} == {stage.name for stage in run.state().stages if stage.total}
    assert Outputs(run).report().samples_crc32 == Outputs(unbroken).report().samples_crc32
    assert run.state().results == unbroken.state().results
    if changes is ROUNDS:
        first, second = (Outputs(run, number).real() for number in (1, 2))
        spent = second.steps + Outputs(run, 1).held_out().played.sum()
        assert (first.steps <= 1000, spent, Outputs(run).samples().clips.shape[1]) == (True, 1500, 7)
        trained, kept_back = (
            {clip.tobytes() for real in (first, second) for clip in real.clips[real.held_out == held_out]}
            for held_out in (False, True)
        )
        assert kept_back and not trained & kept_back
        assert len(trained) > (~first.held_out).sum()
        assert list(read_metrics(run.metrics_path)["predictor/loss"].steps) == list(range(1, 9))


def test_a_threshold_that_keeps_nothing_fails_early_and_can_be_lowered():
    run = create_training_run(run_config(GENERATING, {"synthetic.threshold": 0.99}))
    with pytest.raises(
        JobError, match=rf"held-out play reached confidence 0.99[\s\S]*resume {run.name} --set"
    ):
        execute(run)
    assert (run.state().status, list(run.path.glob("*/preview-*"))) == ("failed", [])
    trained = Outputs(run).path("predictor").stat().st_mtime_ns
    with pytest.raises(InputError, match=r"agent\.gamma cannot change"):
        execute(run, {"agent.gamma": 0.5})
    execute(run, {"synthetic.threshold": 0})
    assert run.summary()["synthetic"] == {"generated": 8, "kept": 8, "threshold": 0}
    assert Outputs(run).path("predictor").stat().st_mtime_ns == trained


def test_a_new_threshold_or_weight_retrains_no_generator(monkeypatch, tmp_path):
    changed = {"synthetic.threshold": 0, "synthetic.weight": 0.5}
    first, second = finished(GENERATING), finished(GENERATING, changed)
    assert second.summary()["generators_from"] == first.name
    assert "predictor/loss" not in read_metrics(second.metrics_path)
    assert second.summary()["env_steps"] == first.summary()["env_steps"] == 160 + 1200 + 60 + (8 + 2 * 18)
    assert sha(second) != sha(first)
    assert "generators_from" not in finished(GENERATING, {"diffusion.updates": 2}).summary()
    monkeypatch.setenv("DECEIVER_RUNS", str(tmp_path / "apart"))
    assert sha(finished(GENERATING, changed)) == sha(second)


def test_damaged_generators_are_not_adopted(smoke_copy):
    key = Outputs(smoke_copy).report().key
    whole, careful = (create_training_run(run_config(TINY)) for _ in range(2))
    assert adopt_generators(whole, key) == smoke_copy
    np.load(Outputs(smoke_copy).clips_path, mmap_mode="r+")[3] += 1  # both runs' file
    assert adopt_generators(careful, key) is None


def test_a_finished_run_never_reports_the_score_of_earlier_weights(monkeypatch):
    run = create_training_run(
        run_config(TINY, {"method": "none", "eval.every_steps": 70, "emulator.max_episode_steps": 20})
    )
    report = Session.report

    def stop_once_scored(session, **results):
        report(session, **results)
        session.stop_requested |= results.get("score") is not None

    monkeypatch.setattr(Session, "report", stop_once_scored)
    execute(run)
    assert run.summary()["score"] is not None
    execute(run, {"eval.every_steps": 0})
    assert (run.summary()["status"], run.summary()["score"]) == ("finished", None)


def test_a_sample_has_the_return_and_the_ending_of_its_nearest_real_clip(smoke_run):
    outputs = Outputs(smoke_run)
    real = outputs.real()
    longer = real._replace(terminal=real.signs == -1, rewards=real.signs[:, None] * [1, 0, 1])
    buffer = generated_buffer(outputs.samples(), longer, run_config(TINY, {"agent.gamma": 0.5}))
    assert set(zip(buffer.returns, buffer.discounts, strict=True)) == {(1.25, 0.125), (-1.25, 0)}


def test_an_empty_or_altered_buffer_is_an_error(smoke_copy):
    outputs = Outputs(smoke_copy)
    method = Deceiver(run_config({"preset": "smoke", "synthetic.threshold": 1}))
    method.session = Session(smoke_copy)
    strict = Round(method, 1)
    with pytest.raises(JobError, match="No synthetic sample reached confidence 1 "):
        strict.buffer()
    np.load(outputs.clips_path, mmap_mode="r+")[3] += 1
    with pytest.raises(JobError, match="damaged"):
        strict.buffer()


def test_the_auto_threshold_keeps_half_of_the_less_sure_sign():
    confidence = np.float32([0.9, 0.8, 0.95, 0.51, 0.6, 0.7])
    samples = Samples(None, np.array([1, 1, 1, -1, -1, -1]), np.stack([confidence, 1 - confidence], 1), None)
    assert samples.kept("auto").tolist() == [True, True, True, False, True, True]


def test_the_auto_threshold_keeps_half_of_what_is_not_damaged():
    confidence, damaged = np.float32([0.99, 0.98, 0.97, 0.6, 0.7, 0.8, 0.51]), np.bool_([1, 1, 1, 0, 0, 0, 1])
    signs, probabilities = np.array([1, 1, 1, 1, 1, 1, -1]), np.stack([confidence, 1 - confidence], 1)
    samples = Samples(None, signs, probabilities, None, damaged=damaged)
    assert np.flatnonzero(samples.kept("auto", drop_damaged=True)).tolist() == [4, 5]
    assert samples.kept("auto").all()
    assert samples._replace(damaged=None).kept("auto", drop_damaged=True).all()
    assert samples._replace(rewards=np.ones((7, 1))).kept("auto", drop_damaged=True).all()  # a file's


def test_damaged_samples_stay_out_of_the_buffer_and_the_run_says_so(smoke_copy):
    outputs, method = Outputs(smoke_copy), Deceiver(run_config({"synthetic.threshold": 0}))
    method.session = Session(smoke_copy)
    samples = outputs.samples()
    assert outputs.report().quality["positive"].generated.damaged == pytest.approx(
        samples.damaged[samples.signs == 1].mean()
    )
    save_tree(outputs.path("labels"), outputs.read("labels") | {"damaged": np.ones(64, np.bool_)})
    with pytest.raises(JobError, match=r"(?s)All 64 .* damaged.*--set synthetic.drop_damaged=false"):
        Round(method, 1).buffer()
    sound = np.flatnonzero(outputs.samples().signs == 1)[:3]
    save_tree(outputs.path("labels"), outputs.read("labels") | {"damaged": ~np.isin(np.arange(64), sound)})
    assert Round(method, 1).buffer().kept.tolist() == sound.tolist()
    state = method.session.state
    assert state.results["synthetic"] == {"generated": 64, "kept": 3, "threshold": 0, "dropped": 61}
    assert state.notes[-2].startswith("95% of the samples are damaged")
    assert state.notes[-1] == "Every negative sample is damaged, so none is kept."


def test_the_tradeoff_counts_only_what_is_kept():
    probabilities = np.float32([[0.9, 0.1], [0.2, 0.8], [0.6, 0.4], [0.5, 0.5]])
    confirmed, rewarded = np.array([True, True, True, False]), np.array([False, True, True, True])
    equivalent = np.array([[1, 0], [1, 1], [1, 0], [0, 1]], bool)
    held_out = HeldOut(probabilities, np.array([0, 0, 0, 1]), confirmed, rewarded, equivalent, None)
    assert held_out.on_rewarded() == (3, 2, 1.0, 1.0)
    assert held_out._replace(confirmed=~rewarded, equivalent=~equivalent).on_rewarded() == (3, 2, 0.0, 0.5)
    assert held_out.at(0.7) == (0.7, 0.5, 0.5, 1.0)
    assert held_out.at(0.95) == (0.95, 0.0, None, None)


def test_fresh_clips_emerge_from_noise(pixel_run):
    steps = list(emerging_clips(pixel_run, 1, 2, seed=0))
    distance = [np.abs(clips - Outputs(pixel_run).real().background.astype(float)).mean() for clips in steps]
    assert len(steps) == pixel_run.settings()["diffusion.sampling_steps"]
    assert distance[0] > 3 * distance[-1]


@pytest.mark.parametrize(("view", "frame_bytes"), [("pixels", 84 * 84), ("sprites", 2 * 101 * 10)])
def test_a_run_too_large_for_the_machine_is_refused_before_it_has_a_folder(view, frame_bytes, runs_folder):
    config = run_config({"steps": 10**9, "agent.replay_size": 10**9, "view": view})
    assert needs_of(config).memory_bytes == pytest.approx(frame_bytes * 10**9, rel=0.05)
    with pytest.raises(InputError, match="GB of memory"):
        create_training_run(config)
    assert not runs_folder.exists()


@pytest.mark.cuda
@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
def test_the_pipeline_runs_on_cuda():
    summary = finished(GENERATING, {"device": "auto"}).summary()
    assert summary["compute"].startswith("cuda")
    assert summary["synthetic"]["kept"] >= 4


def test_a_round_that_has_begun_hides_no_samples_of_the_one_before(smoke_copy):
    (second := Outputs(smoke_copy, 2)).directory.mkdir()
    assert len(Outputs(smoke_copy).samples().clips) == 64
    second.path("labels").touch()
    assert Outputs(smoke_copy).directory.name == "generators-2"
