import numpy as np
import pytest

from deceiver.core.mario.art.sprites import sheet
from deceiver.core.mario.game import Game
from deceiver.core.mario.levels.level import Level
from deceiver.core.mario.levels.tiles import IS_HIDDEN, Tile
from deceiver.core.mario.picture import camera, frame, level_picture
from deceiver.core.mario.state import Button, Kind

FUR = (0xF9, 0x8A, 0x32)


def flat(rows=14, columns=40, **placed):
    tiles = np.zeros((rows, columns), np.uint8)
    tiles[-1] = Tile.GROUND
    for name, cell in placed.items():
        tiles[cell] = Tile[name]
    return Level(tiles)


def fur_of(picture):
    ys, xs = np.nonzero((picture == FUR).all(axis=2))
    return xs, ys


def test_every_tile_of_the_sheet_is_sixteen_pixels_square():
    assert {art.shape for art in sheet("tiles").values()} == {(16, 16)}


@pytest.mark.parametrize("tile", list(Tile)[1:])
def test_a_tile_shows_in_its_own_cell_unless_it_is_hidden(tile):
    empty, picture = level_picture(flat()), level_picture(flat(**{tile.name: (5, 10)}))
    assert picture.shape == (14 * 16, 40 * 16, 3)
    differs = (picture != empty).any(axis=2)
    assert differs[80:96, 160:176].any() != IS_HIDDEN[tile]
    differs[56:97, 152:192] = False  # an enemy or a plant may overhang it
    assert not differs.any()


def test_all_eight_enemies_look_different():
    pictures = {level_picture(flat(**{tile.name: (5, 10)})).tobytes() for tile in list(Tile)[Tile.GOOMBA :]}
    assert len(pictures) == 8


def test_every_kind_of_entity_shows_in_a_frame_and_looks_like_no_other():
    game = Game(flat())
    pictures = {frame(game).tobytes()}
    game.state.entity_count = 1
    for kind in list(Kind)[: Kind.GONE]:
        game.states["entities"][0, 0] = (100, 100, 0, kind, -1, False, 0)
        pictures.add(frame(game).tobytes())
    assert len(pictures) == 1 + Kind.GONE


@pytest.mark.parametrize(("rows", "columns"), [(2, 4), (14, 40), (16, 17), (24, 300)])
def test_a_frame_has_one_size_and_holds_mario_whatever_the_level(rows, columns):
    game = Game(flat(rows, columns))
    for _ in range(12):
        picture, (left, top) = frame(game), camera(game)
        assert (picture.shape, picture.dtype) == ((240, 256, 3), np.uint8)
        xs, ys = fur_of(picture)
        assert abs(xs.mean() + left - game.state.x) < 3
        assert game.state.y - 15 <= ys.min() + top < ys.max() + top < game.state.y
        game.act([6] * 5)


def test_the_camera_follows_mario_up_a_tall_level():
    game = Game(flat(rows=24))
    game.state.y = 32.0
    assert camera(game)[1] == 0
    assert len(fur_of(frame(game))[0])


def test_a_collected_coin_is_gone_from_the_frame():
    games = Game(flat(COIN=(12, 2))), Game(flat())
    assert (frame(games[0]) != frame(games[1])).any()
    for game in games:
        for _ in range(20):
            game.step(Button.RIGHT)
    assert games[0].state.coins == 1
    assert (frame(games[0]) == frame(games[1])).all()


def test_a_plant_that_is_down_is_hidden_by_its_pipe():
    body = {"PIPE_TOP_RIGHT": (11, 9), "PIPE_LEFT": (12, 8), "PIPE_RIGHT": (12, 9)}
    planted, bare = Game(flat(PLANT_PIPE=(11, 8), **body)), Game(flat(PIPE_TOP_LEFT=(11, 8), **body))
    shows = {}
    for _ in range(80):
        planted.step(0), bare.step(0)
        shows[planted.entities[0].y - 11 * 16] = (frame(planted) != frame(bare)).any()
    assert shows == {depth: depth < 20 for depth in range(0, 21, 2)}
