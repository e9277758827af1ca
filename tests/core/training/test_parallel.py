import gc
import signal

import numpy as np
import psutil
import pytest
import torch

from deceiver.agents.mixing import ClipBuffer
from deceiver.core.compute import Compute, set_up_compute
from deceiver.core.errors import JobError
from deceiver.core.methods.config import run_config
from deceiver.core.training import loop as training_module
from deceiver.core.training.evaluation import play_episodes
from deceiver.core.training.loop import Training
from deceiver.core.training.method import Method
from deceiver.core.training.parallel import open_groups
from deceiver.core.training.weights import weights_sha256

SHORT = {
    "preset": "smoke",
    "method": "none",
    "steps": 1200,
    "agent.warmup_steps": 0,
    "agent.replay_size": 1000,
}
CONFIG = run_config(SHORT, {"game": "boxing", "emulator.games": 3, "emulator.max_episode_steps": 70})
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")


def trained(config=CONFIG, device="cpu", resume_from=None, until=None):
    """With synthetic clips of which every other is kept."""
    training, rng = (
        Training(config, set_up_compute(device, "float32", 1), Method(config)),
        np.random.default_rng(0),
    )
    clips = rng.integers(256, size=(6, 5, 84, 84), dtype=np.uint8)
    ones = np.ones(6, np.float32)
    training.method.samples = ClipBuffer(clips, np.arange(6), ones, ones / 2, np.array([1, 3, 5]))
    training.method.share = 0.1
    if resume_from:
        training.play.replay.frames[:] = resume_from.play.replay.frames
        training.restore(resume_from.state())
    for _ in training.run():
        if training.done == until:
            break
    return training


@pytest.fixture(scope="module")
def weights():
    training = trained()
    assert training.updates == 1200 // 16
    return weights_sha256(training.learner.network)


def test_games_in_other_processes_give_the_same_agent_across_a_resume(weights, monkeypatch):
    monkeypatch.setattr(training_module, "while_learning", lambda *_, cuda: 2)
    training = trained(resume_from=trained(until=300))
    assert training.play.processes == 2
    assert weights_sha256(training.learner.network) == weights


def test_frames_held_on_the_device_give_the_same_agent_across_a_resume(weights, monkeypatch):
    monkeypatch.setattr(Compute, "has_room_on_gpu", lambda *_: True)
    training = trained(resume_from=trained(until=1050))  # by when the ring has wrapped
    assert training.resident and weights_sha256(training.learner.network) == weights


@pytest.mark.cuda
@needs_cuda
def test_a_cuda_graph_gives_the_same_agent_as_single_kernels_across_a_resume():
    config = run_config(SHORT, {"game": "boxing", "emulator.games": 3, "steps": 300})
    graphed = run_config(SHORT, {"game": "boxing", "emulator.games": 3, "steps": 300, "cuda_graph": True})
    plain, captured = trained(config, "cuda"), trained(graphed, "cuda", trained(graphed, "cuda", until=150))
    assert plain.resident
    for ours, theirs in zip(
        captured.learner.network.parameters(), plain.learner.network.parameters(), strict=True
    ):
        assert torch.allclose(ours, theirs, atol=1e-4)


class ByPixels:
    actions = 18

    def values(self, states):
        return np.eye(18)[states.sum(axis=(1, 2, 3)) % 18]


def test_an_evaluation_plays_the_same_games_on_any_number_of_threads():
    changes = {"eval.episodes": 5, "eval.epsilon": 0.3, "emulator.max_episode_steps": 250}
    config = run_config({"game": "boxing"}, changes)
    alone = play_episodes(ByPixels(), config, 1)
    assert len(set(alone)) > 2 and play_episodes(ByPixels(), config, 2) == alone


def test_a_bank_s_process_outlasts_slurm_s_signal_and_is_missed_when_killed():
    before = set(psutil.Process().children())
    (group,) = open_groups(CONFIG, 1, 1)
    (process,) = set(psutil.Process().children()) - before
    for number in (signal.SIGTERM, signal.SIGUSR2, signal.SIGINT):
        group.send("reset", {0: (1,)})
        assert group.receive()[0].shape == (84, 84)
        process.send_signal(number)
    process.kill()
    with pytest.raises(JobError, match="ended with status -9"):
        group.send("state", {0: ()})
        group.receive()


def test_a_bank_s_process_ends_with_the_bank():
    before = set(psutil.Process().children())
    groups = open_groups(CONFIG, 2, 8)
    assert len(set(psutil.Process().children()) - before) == len(groups) == 2
    groups[0].close()
    assert len(set(psutil.Process().children()) - before) == 1
    del groups
    gc.collect()
    assert set(psutil.Process().children()) <= before


def test_a_bank_s_process_has_this_one_s_path_and_may_print_as_it_starts(tmp_path, monkeypatch):
    mark = tmp_path / "started"
    (tmp_path / "sitecustomize.py").write_text(
        f"print('hello', end='', flush=True); open({str(mark)!r}, 'w')"
    )
    monkeypatch.syspath_prepend(tmp_path)
    (group,) = open_groups(CONFIG, 1, 1)
    group.send("traits", {0: ()})
    assert len(group.receive()[0][0]) == 18 and mark.exists()
