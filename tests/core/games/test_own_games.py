"""Games as people write them: any colours, ranges, channels and rewards."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.wrappers import FrameStackObservation, GrayscaleObservation

import deceiver
from deceiver.agents.augmentations import AUGMENTATIONS, augment
from deceiver.core.games.opening import open_game
from deceiver.core.methods.clips.harvest import RewardSizes
from deceiver.core.methods.config import run_config
from deceiver.core.training.showing import Showing
from deceiver.core.views.opening import open_viewed
from deceiver.core.views.pixels import Pixels, fit_for, fit_pixels


class Doors(gymnasium.Env):
    """A mark stands at one of two doors for four steps. The last action must be that door."""

    action_space = spaces.Discrete(2)

    def __init__(self, wall=(0, 0, 0), mark=(255, 255, 255), dtype=np.uint8, extra=(0, 0, 0)):
        self.observation_space = spaces.Box(0, 255, (6, 6, len(wall)), dtype)
        self.wall, self.mark, self.extra = wall, mark, extra

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.door, self.row = self.np_random.integers(2), 0
        return self.picture(), {}

    def step(self, action):
        self.row += 1
        reward = (10 if action == self.door else -10) if self.row == 4 else self.extra[self.row - 1]
        return self.picture(), reward, self.row == 4, False, {}

    def picture(self):
        picture = np.full(self.observation_space.shape, self.wall, self.observation_space.dtype)
        picture[self.row, 1 + 3 * self.door] = self.mark
        return picture


LOOKS = {
    "EquallyBright": {"wall": (0, 130, 0), "mark": (255, 0, 0)},
    "Codes": {"wall": (1, 0, 0), "mark": (2, 0, 1)},
    "UpToOne": {"wall": (0.1,) * 3, "mark": (0.4,) * 3, "dtype": np.float32},
    "CodesBesideAPicture": {"wall": (200, 1), "mark": (200, 2)},
    "Planes": {"wall": (255, 0, 0, 0, 0, 0, 0), "mark": (0, 0, 0, 0, 0, 0, 255)},
}
PAY = {"Wage": {"extra": (0.01,) * 3}, "Coin": {"extra": (0, 1, 0)}}
for name, options in (LOOKS | PAY).items():
    gymnasium.register(f"Test/Doors{name}-v0", Doors, kwargs=options)
gymnasium.register("Test/DoorsStacked-v0", lambda: FrameStackObservation(GrayscaleObservation(Doors()), 4))
gymnasium.register("Test/DoorsHurried-v0", Doors, max_episode_steps=3)

BRISK = {"agent.warmup_steps": 50, "agent.epsilon_steps": 200, "agent.update_every_steps": 4, "threads": 1}


@pytest.mark.parametrize("look", [*LOOKS, "Stacked"])
def test_the_agent_learns_whatever_the_game_looks_like(look):
    settings = BRISK | {"eval.episodes": 12, "eval.epsilon": 0, "agent.target_every_steps": 50}
    run = deceiver.run(f"Test/Doors{look}-v0", preset="smoke", method="none", steps=600, settings=settings)
    summary = run.summary()
    assert (run.score, summary["env_steps"], summary["updates"]) == (10, 600, 137)
    assert (summary["games"], summary["distinct_games"]) == (12, 2)
    assert run.evaluate() == [10] * 12
    showing = Showing(run.folder)
    assert np.ptp(showing.episode.stack[-1]) > 40


@pytest.mark.parametrize("channels", [2, 3, 4, 7, 16])
def test_no_two_channels_look_alike(channels):
    view = fit_for(np.zeros(channels), np.full(channels, 255), 0)
    pictures = Pixels("game", spaces.Box(0, 255, (20, 20, channels), np.uint8), view)
    frames = [pictures.frame(np.full((20, 20, channels), 255 * row)) for row in np.eye(channels)]
    apart = [np.abs(a.astype(int) - b).max() for n, a in enumerate(frames) for b in frames[:n]]
    assert min(apart) >= 127


def test_a_grey_picture_stays_as_it_is_and_costs_no_steps():
    gymnasium.register("Test/DoorsPlain-v0", Doors)
    config = run_config({"game": "Test/DoorsPlain-v0"})
    assert (fit := fit_pixels(config.game, open_game(config.setup), 0, 200)).steps == 0
    assert np.array_equal(open_viewed(config.setup, fit).reset(0), open_viewed(config.setup).reset(0))


def test_codes_that_first_appear_later_can_still_be_told_apart():
    view = fit_for(np.zeros(1), np.full(1, 2), 0)
    pictures = Pixels("game", spaces.Box(0, 255, (9, 9), np.uint8), view)
    greys = [int(pictures.frame(np.full((9, 9), code))[0, 0]) for code in (*range(12), 255)]
    assert greys[:3] == [0, 64, 128]
    assert min(np.diff(greys)) >= 1


@pytest.mark.parametrize("method", AUGMENTATIONS)
def test_an_augmentation_keeps_colours(method):
    red = np.tile(np.uint8([[170, 42], [42, 170]]), (8, 4, 42, 42))
    batch = deceiver.Batch(red.copy(), None, None, None, red.copy())
    augment(method, batch, np.random.default_rng(0), mosaic=2)
    assert ((batch.states == red) | (batch.states == 0)).all()


@pytest.mark.parametrize(("pay", "events"), [("Wage", {-10, 10}), ("Coin", {-10, 1, 10})])
def test_clips_end_in_events_however_small_and_never_in_a_wage(pay, events):
    settings = BRISK | {"agent.warmup_steps": 300, "eval.every_steps": 0}
    run = deceiver.run(
        f"Test/Doors{pay}-v0", preset="smoke", method="oversample", steps=300, settings=settings
    )
    assert set(run.samples("real").rewards[:, -1].tolist()) == events


@pytest.mark.parametrize(
    ("sizes", "events"),
    [
        ([0] * 90 + [0.01] * 8 + [100] * 2, 10),
        ([1] * 100, 0),
        ([1] * 97 + [3] * 3, 3),
        ([0.01] * 95 + [1] * 3 + [100] * 2, 5),
        ([0] * 48 + np.linspace(0.001, 0.02, 50).tolist() + [1] * 2, 2),
    ],
)
def test_what_counts_as_an_event(sizes, events):
    seen = RewardSizes()
    for size in sizes:
        seen.see(size, False)
    assert sum(size > 0 and size >= seen.least_event() for size in sizes) == events


def test_an_augmenter_passes_over_a_wage_and_takes_clips_picked_for_their_rewards():
    clips = np.arange(40, dtype=np.uint8).repeat(5).reshape(40, 5, 1, 1)

    def can_fit(rewards):
        return deceiver.Augmenter().can_fit(deceiver.Experience(clips, [0] * 40, rewards, [False] * 40))

    assert can_fit([1] * 40)
    assert not can_fit([0.01] * 38 + [-1] * 2)


def test_a_games_own_time_limit_is_reported_as_its_own(deceiver, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DECEIVER_IMPORT", "hurried")
    source = f"import runpy\nrunpy.run_path({__file__!r})"
    (tmp_path / "hurried.py").write_text(source)
    ran = deceiver("run", "hurried:Test/DoorsHurried-v0", "--preset=smoke", "--method=none", "--steps=20")
    assert "own time limit, of 3 steps" in ran.stdout
    evaluated = deceiver("eval", "--json").json()
    assert [(game["steps"], game["truncated"]) for game in evaluated["episodes"]] == [(3, True)]
