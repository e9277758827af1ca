import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import deceiver
from deceiver.core.errors import InputError, JobError
from deceiver.core.games.environment import Environment
from deceiver.core.games.names import find_game, short_name
from deceiver.core.games.opening import open_game
from deceiver.core.games.settings import EmulatorSettings, Setup
from deceiver.core.imports import IMPORTS
from deceiver.core.methods.clips.collection import Collector
from deceiver.core.methods.clips.harvest import Harvests
from deceiver.core.methods.clips.settings import CollectSettings
from deceiver.core.methods.config import run_config
from deceiver.core.methods.deceiver.sharing import shares_generators
from deceiver.core.methods.launch import create_training_run
from deceiver.core.training.play import Play
from deceiver.core.views.fit import GREY
from deceiver.core.views.pixels import Pixels

WITHOUT_GENERATORS = {"agent.warmup_steps": 40, "agent.update_every_steps": 4, "threads": 1}


class Corridor(gymnasium.Env):
    """Action 6 walks right. Each step costs `scale` / 100, and the sixth cell pays `scale`."""

    action_space = spaces.Discrete(2, start=5)
    observation_space = spaces.Box(0.0, 1.0, (3, 20, 30))

    def __init__(self, scale=1.0, seeded=True):
        self.scale, self.seeded = scale, seeded

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed if self.seeded else None)
        self.cell, self.wall = 0, self.np_random.random((3, 20, 30), np.float32) / 4
        return self.picture(), {}

    def step(self, action):
        assert self.action_space.contains(action)
        self.cell += action == 6
        return self.picture(), self.scale if self.cell == 5 else -self.scale / 100, self.cell == 5, False, {}

    def picture(self):
        picture = self.wall.copy()
        picture[:, :, 5 * self.cell : 5 * self.cell + 5] = 1
        return picture


for name, options in {"": {}, "Rich": {"scale": 1024.0}, "Wild": {"seeded": False}}.items():
    gymnasium.register(f"Test/Corridor{name}-v0", Corridor, kwargs=options, max_episode_steps=12)


@pytest.mark.parametrize(
    ("space", "pixel", "grey"),
    [
        (spaces.Box(0, 255, (9, 7), np.uint8), 200, 200),
        (spaces.Box(0, 255, (9, 7, 1), np.uint8), 200, 200),
        (spaces.Box(0, 255, (9, 7, 3), np.uint8), [255, 0, 0], 76),
        (spaces.Box(0, 255, (3, 9, 7), np.uint8), [[[0]], [[255]], [[0]]], 150),
        (spaces.Box(-1.0, 1.0, (9, 7)), 0.2, 153),
        (spaces.Box(0, 255, (4, 9, 7), np.uint8), 200, 200),
        (spaces.Box(0, 1, (9, 7, 4), np.bool_), [0, 1, 0, 0], 51),
    ],
)
def test_any_layout_and_range_of_pixels_becomes_grey_bytes(space, pixel, grey):
    frame = Pixels("game", space, GREY).frame(np.broadcast_to(pixel, space.shape).astype(space.dtype))
    assert (frame.shape, frame.dtype, set(frame.ravel())) == ((84, 84), np.uint8, {grey})


@pytest.mark.parametrize(
    ("attribute", "space", "named"),
    [
        ("observation_space", spaces.Box(0, 255, (4, 9, 9, 3), np.uint8), r"\(4, 9, 9, 3\)[\s\S]*FrameStack"),
        ("observation_space", spaces.Box(-np.inf, np.inf, (9, 9)), "from -inf to inf"),
        ("observation_space", spaces.Dict({"image": spaces.Discrete(2)}), "kind Dict"),
        (
            "observation_space",
            spaces.Dict({"eye": spaces.Box(0, 1, (9, 9))}),
            r"TransformObservation.*\['eye'\]",
        ),
        ("action_space", spaces.Box(0.0, 1.0, (2,)), "actions Box"),
        ("action_space", spaces.MultiDiscrete([2, 2]), "actions MultiDiscrete"),
    ],
)
def test_what_is_unsupported_is_named(attribute, space, named):
    setattr(env := Corridor(), attribute, space)
    with pytest.raises(InputError, match=named):
        Pixels("mine", Environment("mine", env, EmulatorSettings()).space, GREY)


def test_an_unsupported_environment_gets_no_run(runs_folder):
    with pytest.raises(InputError, match="Pendulum-v1 has the actions Box"):
        deceiver.run("Pendulum-v1")
    assert not runs_folder.exists()


def test_a_reward_that_is_no_number_fails_the_run():
    game = Environment("mine", Corridor(np.nan), EmulatorSettings())
    game.reset(0)
    with pytest.raises(JobError, match="mine gave the reward nan"):
        game.step(0)


def test_the_scale_of_rewards_changes_the_score_and_not_what_is_learnt():
    plain, rich = (
        deceiver.run(game, preset="smoke", method="oversample", steps=200, settings=WITHOUT_GENERATORS)
        for game in ("Test/Corridor-v0", "Test/CorridorRich-v0")
    )
    assert plain.name == "Test-Corridor-v0-1"
    assert rich.summary()["weights_sha256"] == plain.summary()["weights_sha256"]
    assert rich.score == 1024 * plain.score != 0
    assert rich.samples("real").rewards.max() == 1024


def test_a_time_limit_is_not_terminal():
    play = Play(run_config({"game": "Test/Corridor-v0", "emulator.games": 1}), 99, "")
    for action in [0] * 12 + [1] * 5:
        play.step(np.array([action]))
    assert np.flatnonzero(play.replay.terminal).tolist() == [1 + 12 + 5]


@pytest.mark.parametrize(
    ("game", "exact"), [("Test/Corridor-v0", True), ("Test/CorridorWild-v0", False), ("mario", True)]
)
def test_a_game_comes_back_exactly_or_begins_a_new_episode(game, exact):
    config = run_config({"game": game, "emulator.games": 1, "emulator.sticky_actions": 0.3})
    first, second = (Play(config, 99, purpose) for purpose in "ab")
    for action in (1, 0, 1):
        first.step(np.array([action]))
    second.replay.frames[:] = first.replay.frames
    second.restore(first.state())
    for play in (first, second):
        for _ in range(15):
            play.step(np.array([1]))
    assert second.restarted != exact
    assert np.array_equal(first.replay.frames, second.replay.frames) == exact


def test_mario_pays_for_each_tenth_of_a_fresh_level_and_charges_for_a_death():
    game = open_game(Setup("mario", EmulatorSettings(sticky_actions=0)))
    starts, forward = [], game.action_names.index("SPRINT FORWARD")
    for seed in range(3):
        starts.append(game.reset(seed).tobytes())
        steps = [game.step(forward)]
        while not any(steps[-1][2:]):
            steps.append(game.step(forward))
        assert sum(step.reward for step in steps[:-1]) in range(int(game._env.game.progress * 10) + 1)[-2:]
        assert steps[-1].reward == -steps[-1].terminated
    assert len(set(starts)) == 3


def test_the_newest_distinct_clips_are_harvested_until_their_reward_proves_a_wage():
    harvests = Harvests(CollectSettings(clips_per_sign=2, held_out_share=0.5), (84, 84))
    for number, reward in [(0, 1), (1, 1), (1, 1), (2, 1), (3, 0.01), (4, 1)]:
        harvests[1].add(np.full((5, 84, 84), number, np.uint8), number, [reward], False)
    real = harvests.real_clips(None, 0)
    assert (real.actions.tolist(), real.held_out.tolist()) == ([2, 3, 4], [True, False, False])
    for size in [0.01] * 30 + [1]:
        harvests.see(size, False)
    assert harvests.numbers(1).tolist() == [2, 4]


def test_ids_stay_as_they_are_and_make_plain_names():
    assert [find_game(game) for game in (" my.games:Ns/Pong-v0", "CartPole-v1")] == [
        "my.games:Ns/Pong-v0",
        "CartPole-v1",
    ]
    assert [short_name(game) for game in ("my.games:Ns/Pong-v0", "a:../..")] == ["Ns-Pong-v0", "game"]
    with pytest.raises(InputError, match="nearest names: CartPole-v1"):
        find_game("cartpole-v9")


def test_a_module_that_only_a_file_names_is_not_imported(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "stranger.py").write_text("open('ran', 'w')")
    (tmp_path / "theirs.toml").write_text('game = "stranger:Game-v0"')
    config = run_config(files=[tmp_path / "theirs.toml"])
    with pytest.raises(InputError, match=f"export {IMPORTS}=stranger"):
        create_training_run(config)
    for disguised in ("stranger:Game v0", "os:stranger:Game-v0"):
        with pytest.raises(InputError, match="is not a game's id"):
            open_game(Setup(disguised, EmulatorSettings()))
    assert not (tmp_path / "ran").exists()
    monkeypatch.setenv(IMPORTS, "other, stranger")
    with pytest.raises(InputError, match="Gymnasium cannot make stranger:Game-v0"):
        create_training_run(config)
    assert (tmp_path / "ran").exists()
    assert str(tmp_path) not in sys.path


def test_importing_deceiver_loads_no_torch():
    code = "import sys, deceiver; deceiver.open_run, deceiver.Experience; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_square_grid_keeps_its_many_channels_last():
    assert Pixels("game", spaces.Box(0, 1, (8, 8, 12)), GREY).levels(np.zeros((8, 8, 12))).shape == (
        8,
        8,
        12,
    )


@pytest.mark.parametrize(
    ("outcome", "named"),
    [
        ((np.zeros((3, 20, 30)), 0, False, {}), "failed in step: ValueError: not enough values"),
        ((np.zeros((3, 20, 30)), None, False, False, {}), "failed in step: TypeError"),
        ((np.zeros((20, 30)), 0, False, False, {}), r"shape \(20, 30\), and its space has \(3, 20, 30\)"),
        ((np.full((3, 20, 30), np.nan), 0, False, False, {}), "pixels from nan"),
        ((np.full((3, 20, 30), 255), 0, False, False, {}), "pixels from 255 to 255, outside"),
    ],
)
def test_a_broken_environment_is_named_and_gets_no_run(outcome, named, monkeypatch, runs_folder):
    monkeypatch.setattr(Corridor, "step", lambda self, action: outcome)
    with pytest.raises(InputError, match=named):
        deceiver.run("Test/Corridor-v0", preset="smoke")
    assert not runs_folder.exists()


def test_a_round_with_too_few_clips_keeps_the_samples_of_the_one_before(monkeypatch):
    after_step = Collector.after_step

    def with_a_raise(collector):
        if collector.play.steps == 120:
            for harvest in collector.harvests.values():
                for _ in range(500):
                    harvest.sizes.see(100, False)
        return after_step(collector)

    monkeypatch.setattr(Collector, "after_step", with_a_raise)
    settings = WITHOUT_GENERATORS | {"collect.rounds": np.int64(2), "synthetic.weight": np.float64(0.5)}
    run = deceiver.run("Test/Corridor-v0", preset="smoke", method="oversample", steps=200, settings=settings)
    assert run.metrics()["q/synthetic"].steps[-1] == 200
    notes = "\n".join(run.summary()["notes"])
    assert "kept the samples of round 1" in notes
    assert "cut short" not in notes


def test_a_users_game_shares_no_generators_since_it_may_have_changed():
    games = ("pong", "mario", "Test/Corridor-v0")
    assert [shares_generators(run_config({"game": game})) for game in games] == [True, True, False]
