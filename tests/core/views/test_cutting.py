"""Screens that are drawn here, whose sprites are known."""

import cv2
import numpy as np
import pytest

from deceiver.agents.sprites.layout import AGE, AREA, COLOUR, FINE, FULL, STILL, X, Y, sprite_parts
from deceiver.core.views.sprites import cutting
from deceiver.core.views.sprites.drawing import Painter, boxes
from deceiver.core.views.sprites.eye import Eye
from deceiver.core.views.sprites.first_steps import atari_palette
from deceiver.core.views.sprites.fitting import fit_scene
from deceiver.core.views.sprites.sightings import Opening

GROUND, WALL, HAT, COAT, BIRD = 3, 20, 40, 41, 60
NAMES, WAYS = ["NOOP", "LEFT", "RIGHT"], [0, -2, 2]


def field(*things):
    """Each thing is a colour, a left column, a top row, a width and a height."""
    screen = np.full((210, 160), GROUND, np.uint8)
    screen[190:] = WALL
    for colour, left, top, width, height in things:
        screen[top : top + height, left : left + width] = colour
    return screen


def walker(x, top=170):
    return (HAT, x, top, 8, 4), (COAT, x, top + 4, 8, 10)


def opening(ways=WAYS):
    """The walker mostly leans on the left edge. A bird flies by, and a life's icon looks like the walker."""
    rng, x, screens = np.random.default_rng(0), 0, []
    actions = rng.choice(3, 100, p=(0.2, 0.5, 0.3)).repeat(4)
    for step, action in enumerate(actions):
        x = np.clip(x + ways[action], 0, 30)
        icon = walker(100, 4) if step % 200 < 80 else ()
        screens.append(field(*walker(x), *icon, (BIRD, 3 * step % 150, 60, 6, 6))[None])
    return Opening(screens, actions, np.arange(len(actions)) == 0)


@pytest.fixture(scope="module")
def scene():
    return fit_scene(opening(), NAMES, atari_palette(), (210, 160))


def seen(scene, *steps):
    """The last step's frame. Each step is a list of screens."""
    eye = Eye(scene)
    return sprite_parts([eye.see(np.array(screens), 0) for screens in steps][-1])


def corners(sprites):
    return boxes(sprites[sprites[:, AGE] > 0]).tolist()


@pytest.mark.parametrize("seed", range(20))
def test_pieces_are_the_connected_areas_of_each_colour_with_small_gaps_bridged(seed):
    rng = np.random.default_rng(seed)
    things = np.c_[rng.integers(50, 53, 25), rng.integers(0, 155, (25, 2)), rng.integers(1, 4, (25, 2))]
    screen, runs = field(*things), np.empty((cutting.MOST_RUNS, 5), np.int32)
    pieces, _ = cutting.cut(screen[None], field(), np.ones(128, np.bool_), runs)
    expected = []
    for colour in range(50, 53):
        count, labels = cv2.connectedComponents(
            cv2.dilate((screen == colour).view(np.uint8), np.ones((3, 3)))
        )
        for label in range(1, count):
            rows, columns = np.nonzero((labels == label) & (screen == colour))
            expected.append([colour, len(rows), columns.min(), columns.max(), rows.min(), rows.max()])
    found = pieces[
        :, [cutting.COLOUR, cutting.AREA, cutting.LEFT, cutting.RIGHT, cutting.TOP, cutting.BOTTOM]
    ]
    assert sorted(found.tolist()) == sorted(expected)


def test_a_player_that_mostly_rests_is_not_background_and_its_icon_is_not_the_player(scene):
    assert np.array_equal(scene.background[150:], field()[150:])
    sprites = seen(scene, [field(*walker(100, 4), *walker(0))]).sprites
    assert corners(sprites) == [[0, 170, 7, 183]]
    assert sprites[0, [COLOUR, X, Y, AREA]].tolist() == [COAT, 3.5 * FINE, 176.5 * FINE, 8 * 14]


def test_the_player_is_found_by_actions_that_have_no_names():
    found = fit_scene(opening([2, -2, 0]), ["0", "1", "2"], atari_palette(), (210, 160))
    assert found.looks[:, cutting.COLOUR].tolist() == [COAT]
    assert found.pushes[0, 0] > found.pushes[2, 0] > found.pushes[1, 0]


def test_a_sprite_keeps_its_slot_while_others_come_and_go(scene):
    birds = [(BIRD, 20, 60, 6, 6)], [(BIRD, 23, 60, 6, 6), (BIRD, 90, 60, 6, 6)], [(BIRD, 93, 60, 6, 6)]
    sprites = seen(scene, *([field(*walker(10), *some)] for some in birds)).sprites
    assert sprites[:3, [AGE, STILL]].tolist() == [[3, 2], [0, 0], [2, 0]]
    assert boxes(sprites[2]).tolist() == [93, 60, 98, 65]


def test_a_sprite_that_flickers_is_seen_once_and_at_its_latest_place(scene):
    screens = [field(*walker(10), *[(BIRD, 20 + frame, 60, 6, 6)] * (frame % 2 == 0)) for frame in range(4)]
    assert corners(seen(scene, screens).sprites) == [[10, 170, 17, 183], [22, 60, 27, 65]]


def test_a_sprite_that_touches_the_player_stays_apart_and_one_that_is_crossed_stays_whole(scene):
    sprites = seen(scene, [field((BIRD, 6, 172, 16, 6), *walker(10))]).sprites
    assert corners(sprites) == [[10, 170, 17, 183], [6, 172, 21, 177]]


def test_a_player_out_of_sight_keeps_its_place(scene):
    sprites = seen(scene, [field(*walker(20))], [field()]).sprites
    assert sprites[0, [AGE, X]].tolist() == [0, 23.5 * FINE]


def test_a_new_room_goes_into_the_maps_and_not_into_the_slots(scene):
    room = [(90, 0, 0, 160, 190), (91, 80, 30, 80, 30)]
    sprites, _, near, far = seen(scene, [field(*room, *walker(70))])
    assert corners(sprites) == [[70, 170, 77, 183]]
    assert (far[0, :12] == FULL).all() and not far[0, 13].any()
    assert np.argwhere(far[1] == 91).tolist() == [[row, column] for row in (2, 3) for column in range(10, 20)]
    # The player's ground goes on above it, and the wall starts 14 rows below its middle.
    assert not near[0, :7].any() and (near[0, 8:] == FULL).all()


def test_stars_leave_room_for_what_is_further_away(scene):
    def sky(step):
        stars = [(70 + n, 4 * n + step, 120 + n % 5 * 9, 1, 1) for n in range(30)]
        return [field(*walker(10), *stars, (BIRD, 140 + step, 60, 6, 6))]

    assert [141, 60, 146, 65] in corners(seen(scene, sky(0), sky(1)).sprites)


def test_noise_overflows_nothing(scene):
    noise = np.random.default_rng(0).integers(128, size=(3, 4, 210, 160), dtype=np.uint8)
    corner = boxes(seen(scene, *noise).sprites)
    assert corner.min() >= 0 and corner[:, 2].max() < 160 and corner[:, 3].max() < 210


def test_a_frame_with_no_stamps_is_drawn_as_boxes(scene):
    screen = field((BIRD, 20, 60, 6, 6))
    picture = Painter(scene).pictures(Eye(scene).see(screen[None], 0))
    assert np.array_equal(picture, atari_palette()[screen])
