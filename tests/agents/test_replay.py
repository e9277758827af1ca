import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deceiver.agents.replay import Replay


def frame(number):
    return np.array([[number // 256, number % 256]], np.uint8)


def numbers(frames):
    return (frames[..., 0, 0].astype(int) * 256 + frames[..., 0, 1]).tolist()


def episode(replay, first, rewards, *, terminal):
    newest = replay.begin(frame(first))
    for step, reward in enumerate(rewards, 1):
        newest = replay.add(
            newest, step, reward, frame(first + step), terminal=terminal and step == len(rewards)
        )


def transition(replay, start, n_step):
    return replay.batch(replay.history(np.array([start])), n_step=n_step, gamma=0.5)


def test_an_n_step_return_discounts_each_reward():
    replay = Replay(100, (1, 2))
    episode(replay, 10, [0, 1, -1, 1, 1], terminal=False)
    batch = transition(replay, 1, n_step=3)
    assert numbers(batch.states) == [[10, 10, 10, 11]]
    assert numbers(batch.next_states) == [[11, 12, 13, 14]]
    assert (batch.actions[0], batch.returns[0], batch.discounts[0]) == (2, 1 - 0.5 + 0.25, 0.125)


@pytest.mark.parametrize(("terminal", "discount"), [(True, 0.0), (False, 0.25)])
def test_a_return_ends_with_its_episode_and_a_truncated_one_bootstraps_from_its_own_last_frame(
    terminal, discount
):
    replay = Replay(100, (1, 2))
    episode(replay, 10, [0, 0, 1], terminal=terminal)
    episode(replay, 50, [1, 1, 1], terminal=False)
    batch = transition(replay, 1, n_step=5)
    assert numbers(batch.next_states) == [[10, 11, 12, 13]]
    assert (batch.returns[0], batch.discounts[0]) == (0.5, discount)


def test_a_stack_never_reaches_into_the_episode_before():
    replay = Replay(100, (1, 2))
    episode(replay, 10, [0, 0, 0], terminal=True)
    episode(replay, 50, [0, 0], terminal=False)
    assert numbers(transition(replay, 5, n_step=1).states) == [[50, 50, 50, 51]]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.integers(-1, 1), st.sampled_from("------TC")), min_size=1, max_size=150),
    st.integers(1, 3),
    st.integers(1, 6),
)
def test_every_drawn_transition_happened_and_every_stored_one_is_drawn(events, games, n_step):
    """Against plain lists of episodes, with games interleaved and the ring wrapping round."""
    replay = Replay(40, (1, 2))

    def begin():
        return {"frames": [replay.begin(frame(replay.written))], "rewards": [], "terminal": False}

    playing = [begin() for _ in range(games)]
    episodes = list(playing)
    for step, (reward, end) in enumerate(events):
        game = playing[step % games]
        game["frames"].append(
            replay.add(game["frames"][-1], 0, reward, frame(replay.written), terminal=end == "T")
        )
        game["rewards"].append(reward)
        game["terminal"] = end == "T"
        if end != "-":
            playing[step % games] = begin()
            episodes.append(playing[step % games])

    expected = set()
    for game in episodes:
        padded = game["frames"][:1] * 3 + game["frames"]
        for t in range(len(game["rewards"])):
            rewards = game["rewards"][t : t + n_step]
            end = t + len(rewards)
            discount = 0 if game["terminal"] and end == len(game["rewards"]) else 0.5 ** len(rewards)
            gain = sum(reward * 0.5**i for i, reward in enumerate(rewards))
            if padded[t] >= replay.written - 40:
                expected.add((tuple(padded[t : t + 4]), gain, discount, tuple(padded[end : end + 4])))

    batch = replay.batch(replay.draw(800, np.random.default_rng(0)), n_step=n_step, gamma=0.5)
    columns = (
        map(tuple, numbers(batch.states)),
        batch.returns,
        batch.discounts,
        map(tuple, numbers(batch.next_states)),
    )
    assert set(zip(*columns, strict=True)) == expected
