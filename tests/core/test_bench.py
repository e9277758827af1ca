import os
from importlib import import_module
from pathlib import Path

from deceiver.console.cli.bench import PARTS, WHOLE_RUNS
from deceiver.core.bench.own import new_training, train
from deceiver.core.bench.peer import peer_dqn, settled
from deceiver.core.bench.rows import cost, rate
from deceiver.core.bench.whole_run import run_until
from deceiver.core.methods.config import run_config


def test_every_part_is_offered_and_exists():
    folder = Path(import_module("deceiver.core.bench").__file__).parent
    modules = [import_module(f"deceiver.core.bench.{file.stem}") for file in folder.glob("[!_]*.py")]
    parts = [module.__name__.rpartition(".")[2] for module in modules if hasattr(module, "measure")]
    assert sorted(part.replace("_", "-") for part in parts) == sorted(PARTS + WHOLE_RUNS)


def test_a_ratio_above_one_is_always_better():
    assert rate("", 6, "steps/s", 3).ratio == cost("", 3, "s", 6).ratio == 2


def test_the_peer_has_as_many_weights_and_updates_as_we_do():
    config = settled("space_invaders", {"agent.warmup_steps": 40, "agent.replay_size": 1000, "threads": 1})
    ours, theirs = new_training(config), peer_dqn(config).learn(60)
    train(ours, 20)
    assert (ours.done, ours.updates) == (theirs.num_timesteps, theirs._n_updates) == (60, 5)
    sizes = [sorted(w.numel() for w in net.parameters()) for net in (ours.learner.network, theirs.q_net)]
    assert sizes[0] == sizes[1]


def test_a_benchmark_s_run_stops_when_told_and_stays_out_of_the_user_s_folder(tmp_path):
    config, before = run_config({"preset": "smoke", "method": "none", "steps": 10**6}), dict(os.environ)
    run = run_until(config, lambda state: state.stage == "agent", str(tmp_path / "own"))
    assert (run.path.parent, run.state().status, dict(os.environ)) == (tmp_path / "own", "stopped", before)
