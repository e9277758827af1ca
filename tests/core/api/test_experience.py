import os
import signal

import numpy as np
import pytest
import torch
from gymnasium import spaces

import deceiver
from deceiver import Augmenter, Experience, InputError
from deceiver.core.training.loop import Training

CLIPS = np.arange(2 * 6, dtype=np.uint8).reshape(2, 6, 1, 1)
WHOLE = {"clips": CLIPS, "actions": [3, 1], "rewards": [[1, 2], [0, -4]], "terminal": [False, True]}
STEPS = {
    "states": CLIPS[:, :4],
    "next_states": CLIPS[:, 1:5],
    "actions": [[3], [1]],
    "rewards": [1, 0],
    "terminal": [0, 1],
}


def test_a_saved_clip_gives_its_discounted_return(tmp_path):
    Experience(**WHOLE).save(tmp_path / "file.npz")
    batch = Experience.load(tmp_path / "file.npz").draw(30, np.random.default_rng(0), gamma=0.5)
    rows = zip(batch.states[:, 0, 0, 0], batch.next_states[:, 0, 0, 0], *batch[1:4], strict=True)
    assert set(rows) == {(0, 2, 3, 2, 0.25), (6, 8, 1, -2, 0)}


def test_a_file_of_single_steps_becomes_clips(tmp_path):
    np.savez(tmp_path / "file.npz", **STEPS)
    loaded = Experience.load(tmp_path / "file.npz")
    assert np.array_equal(loaded.clips, CLIPS[:, :5])
    assert (loaded.actions.tolist(), loaded.terminal.tolist()) == ([3, 1], [False, True])


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        (WHOLE | {"clips": CLIPS / 255}, "clips is float64"),
        (WHOLE | {"clips": CLIPS[:, :4]}, "5 to 20 grey frames"),
        (WHOLE | {"actions": [0.5, 1]}, "whole numbers"),
        (WHOLE | {"actions": [-1, 1]}, "whole numbers"),
        (WHOLE | {"rewards": [1, 2]}, r"rewards has the shape \(2,\)"),
        (WHOLE | {"rewards": [[1, np.nan], [0, 0]]}, "finite numbers"),
        (WHOLE | {"terminal": np.array([None, None])}, "cannot be read as an .npz"),
        (STEPS | {"next_states": CLIPS[:, 2:]}, "moved on by one frame"),
        ({"states": CLIPS}, "no array called actions"),
    ],
)
def test_a_wrong_file_gets_its_cause(arrays, cause, tmp_path):
    np.savez(tmp_path / "file.npz", **arrays)
    with pytest.raises(InputError, match=cause):
        Experience.load(tmp_path / "file.npz")


def test_a_cut_or_altered_file_is_refused_or_read_whole(tmp_path):
    Experience(**WHOLE).save(path := tmp_path / "file.npz")
    whole, refused = path.read_bytes(), 0
    for place in range(0, len(whole), 3):
        for content in (whole[:place], whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :]):
            path.write_bytes(content)
            try:
                assert Experience.load(path).rewards.tolist() == WHOLE["rewards"]
            except InputError:
                refused += 1
    assert refused > len(whole) // 3


def test_an_augmenter_says_what_it_lacks():
    with pytest.raises(InputError, match="Call fit first"):
        Augmenter().draw(1)
    with pytest.raises(InputError, match="too few distinct clips"):
        Augmenter().fit(Experience(**WHOLE))
    with pytest.raises(InputError, match=r"agent\.gamma cannot change"):
        Augmenter(settings={"agent.gamma": 0.5})


def test_the_sb3_buffer_waits_for_rewards_and_keeps_a_time_limit_from_ending_a_sample():
    with pytest.raises(InputError, match="four grey uint8 frames"):
        deceiver.SyntheticReplayBuffer(9, spaces.Box(0, 255, (3, 8, 8), np.uint8), spaces.Discrete(2))
    frames = spaces.Box(0, 255, (4, 8, 8), np.uint8)
    buffer = deceiver.SyntheticReplayBuffer(9, frames, spaces.Discrete(2), "cpu", n_envs=2, fit_after=2)
    states = np.zeros((2, 4, 8, 8))
    buffer.add(states, states, np.array([0, 1]), [1, 1], [True, True], [{"TimeLimit.truncated": True}, {}])
    assert buffer.experience().terminal.tolist() == [False, True]
    with pytest.warns(UserWarning, match="Too few rewards in 2 steps"):
        assert len(buffer.sample(10).actions) == 10


TOKEN = {"predictor.updates": 2, "diffusion.shared_updates": 0, "diffusion.updates": 1, "synthetic.count": 4}


def filled_buffer(settings, **options):
    """Forty steps of one episode, of which every third pays 1."""
    frames, augmenter = (
        spaces.Box(0, 255, (4, 8, 8), np.uint8),
        Augmenter(preset="smoke", settings=TOKEN | settings),
    )
    buffer = deceiver.SyntheticReplayBuffer(
        99, frames, spaces.Discrete(2), "cpu", augmenter=augmenter, fit_after=40, weight=0.5, **options
    )
    film = np.arange(44).repeat(64).reshape(1, 44, 8, 8)
    for n in range(40):
        buffer.add(film[:, n : n + 4], film[:, n + 1 : n + 5], np.array([n % 2]), [n % 3 == 0], [False], [{}])
    return buffer


def test_the_sb3_buffer_takes_n_steps_and_leaves_torch_as_it_was(monkeypatch):
    with pytest.raises(InputError, match="same gamma"):
        filled_buffer({}, n_steps=3)
    monkeypatch.setattr(torch.backends.cudnn, "deterministic", False)
    buffer, state = filled_buffer({"threads": 2}, n_steps=3, gamma=0.5), torch.get_rng_state()
    batch = buffer.sample(40)
    assert torch.equal(torch.get_rng_state(), state)
    assert (torch.backends.cudnn.deterministic, torch.get_num_threads()) == (False, 1)
    starts = batch.observations[:20, 0, 0, 0].tolist()
    rows = zip(starts, batch.rewards[:20, 0].tolist(), batch.discounts[:20, 0].tolist(), strict=True)
    assert {(n % 3, *rest) for n, *rest in rows if n < 38} <= {
        (0, 1, 1 / 8),
        (1, 0.25, 1 / 8),
        (2, 0.5, 1 / 8),
    }
    assert batch.discounts[20:, 0].tolist() == [0.5] * 20


def test_a_threshold_that_keeps_nothing_does_not_end_sb3s_training():
    with pytest.warns(UserWarning, match="No synthetic sample reached confidence 1 "):
        batch = filled_buffer({"synthetic.threshold": 1}).sample(10)
    assert (len(batch.actions), batch.discounts) == (10, None)


def test_a_run_and_its_agent_leave_the_callers_random_state_and_flags(monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "deterministic", False)
    state, settings = torch.get_rng_state(), {"emulator.max_episode_steps": 5}
    run = deceiver.run("pong", preset="smoke", method="none", steps=10, settings=settings)
    run.agent(), run.evaluate()
    assert torch.equal(torch.get_rng_state(), state)
    assert not torch.backends.cudnn.deterministic


def test_ctrl_c_saves_a_run_and_then_ends_the_script(monkeypatch):
    update = Training.update

    def interrupted(training):
        if training.total == 60 and not training.updates:
            os.kill(os.getpid(), signal.SIGINT)
        return update(training)

    monkeypatch.setattr(Training, "update", interrupted)
    settings = {"agent.warmup_steps": 10, "eval.every_steps": 0, "threads": 1}
    with pytest.raises(KeyboardInterrupt):
        deceiver.run("pong", preset="smoke", method="none", steps=60, settings=settings)
    assert deceiver.open_run().status == "stopped"
    assert deceiver.open_run().resume().summary()["env_steps"] == 60
