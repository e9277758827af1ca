import numpy as np
import pytest

from deceiver.core.errors import InputError
from deceiver.core.games.emulator import Emulator
from deceiver.core.games.names import find_game, game_names
from deceiver.core.games.settings import EmulatorSettings, Setup
from deceiver.core.methods.clips.collection import Collector, RandomCollection
from deceiver.core.methods.config import run_config
from deceiver.core.methods.deceiver.held_out import HeldOutPlay, Recorded, equivalent, likeness
from deceiver.core.training.evaluation import findings, play_episodes
from deceiver.core.training.play import Play
from deceiver.core.views.opening import open_viewed


@pytest.mark.parametrize(
    "spelling",
    [
        "space_invaders",
        "Space Invaders",
        "space-invaders",
        "ALE/SpaceInvaders-v5",
        "ale_py:ALE/SpaceInvaders-v5",
        "SpaceInvadersNoFrameskip-v4",
    ],
)
def test_every_spelling_is_one_game(spelling):
    assert find_game(spelling) == "space_invaders"


def test_an_unknown_game_gets_the_nearest_names():
    with pytest.raises(InputError, match=r"'boxin'[\s\S]*boxing"):
        find_game("boxin")
    assert {"pong", "riverraid"} <= set(game_names())
    assert "warlords" not in game_names()


def test_frames_are_skipped_once_whatever_the_id():
    """A bout lasts 7,141 frames after the reset."""
    game = Emulator(run_config({"game": "ALE/Boxing-v5"}).game, EmulatorSettings(noop_max=0))
    game.reset(0)
    while not game.step(0).terminated:
        pass
    assert game.steps == 1786


def play(game, actions):
    return [(step.frame.tobytes(), *step[1:]) for step in map(game.step, actions)]


@pytest.mark.parametrize("name", ["pong", "boxing", "ms_pacman", "riverraid", "qbert", "tetris"])
def test_a_restored_game_goes_on_exactly_even_with_sticky_actions(name):
    first, second = (Emulator(name, EmulatorSettings(sticky_actions=0.25)) for _ in range(2))
    actions = np.random.default_rng(0).integers(len(first.action_names), size=300).tolist()
    first.reset(1)
    play(first, actions[:150])
    second.restore(first.state())
    assert play(second, actions[150:]) == play(first, actions[150:])
    assert np.array_equal(second.reset(), first.reset())


@pytest.mark.parametrize("name", ["qbert", "tetris", "tic_tac_toe_3d", "miniature_golf", "pitfall2"])
def test_games_that_a_clone_does_not_capture_come_back_at_every_step(name, check_restoring):
    check_restoring(name, steps=30)


def test_a_seeded_game_owes_nothing_to_the_one_before():
    used, fresh = (Emulator("breakout", EmulatorSettings()) for _ in range(2))
    used.reset(5)
    play(used, [1, 2, 3] * 50)
    assert np.array_equal(used.reset(1), fresh.reset(1))
    assert play(used, [1, 2] * 50) == play(fresh, [1, 2] * 50)
    assert used.score == fresh.score


class Always:
    def __init__(self, action, actions):
        self.row, self.actions = np.eye(actions)[action], actions

    def values(self, states):
        return np.tile(self.row, (len(states), 1))


def test_evaluation_ends_on_a_game_that_waits_for_fire():
    config = run_config({"game": "breakout", "eval.episodes": 1, "eval.epsilon": 0})
    (episode,) = play_episodes(Always(0, 4), config, 1)
    assert not episode.truncated
    assert episode.steps < 3000


def test_evaluation_scores_whole_games_raw_and_clipped():
    """Standing still and firing, with all three lives: an invader is worth 5 to 30 points."""
    still = {"eval.epsilon": 0, "emulator.noop_max": 0, "emulator.sticky_actions": 0}
    config = run_config({"game": "space_invaders", "eval.episodes": 2}, still)
    game = Emulator(config.game, config.emulator)
    game.reset(0)
    rewards = []
    while not game._ale.game_over():
        rewards.append(game.step(1).reward)
    assert game._ale.lives() == 0
    whole = (sum(rewards), np.count_nonzero(rewards), len(rewards), False)
    assert play_episodes(Always(1, 6), config, 1) == [(*whole, None), (*whole, 0)]
    assert whole[0] >= 5 * whole[1] > 0


class Tracking:
    """Its action depends on all that it sees, so two games that part never meet again."""

    actions = 6

    def values(self, states):
        return np.eye(6)[states[:, -1].sum(axis=(1, 2)) % 6]


@pytest.mark.parametrize(("sticky", "distinct"), [(0, 1), (0.25, 4)])
def test_games_that_repeat_one_another_are_counted_once(sticky, distinct):
    brief = {"eval.epsilon": 0, "emulator.noop_max": 0, "emulator.max_episode_steps": 200}
    config = run_config({"eval.episodes": 4, "emulator.sticky_actions": sticky}, brief)
    assert findings(play_episodes(Tracking(), config, 1), config)[2:5] == (sticky, 4, distinct)


def test_a_game_that_idle_frames_only_delay_is_a_repeat():
    config = run_config({"eval.episodes": 4, "eval.epsilon": 0, "emulator.noop_max": 8})
    episodes = play_episodes(Always(0, 6), config, 1)
    assert any(e.repeats is not None and episodes[e.repeats].steps != e.steps for e in episodes)


@pytest.mark.parametrize(
    ("game", "preset", "sticky"),
    [
        ("pong", "quick", 0.25),
        ("pong", "smoke", 0.25),
        ("pong", "full", 0.25),
        ("pong", "paper", 0),
        ("ALE/Pong-v5", "paper", 0.25),
        ("PongNoFrameskip-v4", "quick", 0),
        ("Pong-v4", "quick", 0),
        ("mario", "quick", 0),
        ("mine:Catch-v5", "quick", 0),
    ],
)
def test_sticky_actions_follow_the_id_then_the_preset_unless_they_are_set(game, preset, sticky):
    chosen = {"game": game, "preset": preset}
    assert run_config(chosen).emulator.sticky_actions == sticky
    assert run_config({"emulator.sticky_actions": 0.1}, chosen).emulator.sticky_actions == 0.1


def test_a_cut_episode_is_not_terminal_and_rewards_are_clipped_for_learning():
    config = run_config(
        {"game": "space_invaders", "view": "pixels"}, {"emulator.games": 1, "emulator.max_episode_steps": 200}
    )
    session = Play(config, 1000, "training")
    collector = Collector(config, session)
    metrics = [session.step(np.array([1])) | collector.after_step() for _ in range(201)]
    replay = session.replay
    assert metrics[199]["score"] >= 5 * replay.rewards.sum() > 0
    assert set(replay.rewards) == {0, 1}
    assert not replay.terminal.any()
    assert (replay.after[200], replay.before[201]) == (200, 201)
    assert len(collector.real_clips().clips) == replay.rewards.sum()


@pytest.mark.parametrize(("game", "steps"), [("montezuma_revenge", 1000), ("pong", 1200)])
def test_collection_gives_up_on_a_missing_sign_and_keeps_to_its_budget(game, steps):
    changes = {"collect.budget_steps": 1200, "collect.patience_steps": 500, "predictor.samples": 1000}
    collection = RandomCollection(run_config({"game": game, "preset": "paper"}, changes))
    list(collection.run())
    assert collection.done == steps


def test_the_emulator_confirms_actions_that_look_alike_and_no_others():
    game, checker = (open_viewed(Setup("pong", EmulatorSettings(sticky_actions=0))) for _ in range(2))
    game.reset(0)
    play(game, [0] * 30)
    before, names = game.state(), game.game.action_names
    truth = [Recorded(before, None, action, game.step(action)) for action in (names.index("RIGHT"), 3, 0)]
    assert {name for i, name in enumerate(names) if equivalent(checker, truth, i)} == {
        "RIGHT",
        "RIGHTFIRE",
    }


def test_held_out_play_tells_wrong_labels_from_equivalent_ones():
    config = run_config({"game": "pong", "predictor.held_out_steps": 120})

    def measured(label):
        loop = HeldOutPlay(
            config,
            lambda clips: np.tile(np.eye(6)[label], (len(clips), 1)),
            lambda states, rng: rng.choice([2, 3], 1),  # RIGHT and LEFT
            seed=0,
            marks_event=lambda reward, terminal: reward != 0,
        )
        list(loop.run())
        return loop.result

    right, right_fire = measured(2), measured(4)
    assert right_fire.at(0.5).accuracy == 0
    assert 0.4 < right.at(0.5).accuracy <= right_fire.at(0.5).confirmed < 1
    assert right.confusion()[:, 2].sum() == 120


def test_pongs_six_actions_pool_into_three():
    alike, steps = likeness(run_config({"game": "pong", "predictor.held_out_steps": 800}), seed=0)
    assert [set(np.flatnonzero(row > 0.9)) for row in alike[[0, 2, 3]]] == [{0, 1}, {2, 4}, {3, 5}]
    assert steps == 20 * (8 + 2 * 6)


def test_a_long_clip_starts_at_the_action_that_it_is_labelled_with():
    config = run_config({"game": "boxing", "emulator.games": 1, "collect.clip_steps": 3})
    session, rng = Play(config, 1000, "training"), np.random.default_rng(0)
    actions = rng.integers(18, size=600)
    collector = Collector(config, session)
    for action in actions:
        session.step(action[None])
        collector.after_step()
    real, replay = collector.real_clips(), session.replay
    ends = np.concatenate([np.flatnonzero(replay.rewards == sign) for sign in (1, -1)])
    assert len(ends) > 5
    # Frame i is the result of action i − 1.
    assert np.array_equal(real.clips, replay.frames[ends[:, None] + np.arange(-6, 1)])
    assert np.array_equal(real.actions, actions[ends - 3])
    assert np.array_equal(real.rewards, replay.rewards[ends[:, None] + np.arange(-2, 1)])
