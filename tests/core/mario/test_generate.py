import json

import numpy as np
import pytest
from PIL import Image

from deceiver.core.errors import InputError, JobError
from deceiver.core.mario.assess import assess
from deceiver.core.mario.design.gan import LevelGan, load_gan
from deceiver.core.mario.design.run import read_corpus
from deceiver.core.mario.design.segments import SegmentSearch
from deceiver.core.mario.export import export
from deceiver.core.mario.game import Game
from deceiver.core.mario.generate import generate
from deceiver.core.mario.level_files import read_level
from deceiver.core.mario.levels.structure import broken
from deceiver.core.mario.levels.text import Format, format_level
from deceiver.core.mario.levels.tiles import Tile
from deceiver.core.mario.request import Request, parse_difficulty
from deceiver.core.mario.state import Status


def relabelled(tile_for):
    """The bundled GAN, with other tiles for some of its symbols."""
    gan = load_gan()
    return LevelGan(gan.weights, np.array([tile_for.get(t, t) for t in gan.alphabet], np.uint8), gan.rows)


def replayed(path):
    game = Game(read_level(path))
    game.act([int(digit) for digit in json.loads(path.with_suffix(".json").read_text())["actions"]])
    return game


def test_default_levels_are_whole_unlike_each_other_and_as_busy_as_promised():
    made = [generate(seed) for seed in range(8)]
    texts = [format_level(generated.level) for generated in made]
    assert len(set(texts)) == 8
    assert not any(broken(generated.level.tiles).any() for generated in made)
    assert np.mean([text.split()[-1].count("X-") for text in texts]) >= 4
    assert np.mean([text.count("E") for text in texts]) >= 10
    assert np.mean([text.count("<>") for text in texts]) >= 2


def test_a_seed_makes_the_same_level_again_in_either_format():
    first, again = generate(3), generate(3, text_format=Format.FRAMEWORK)
    assert (again.level.tiles[2:] == first.level.tiles).all()


@pytest.mark.parametrize("width", [16, 29, 1000])
def test_any_width(width):
    generated = generate(0, Request(width))
    assert (generated.level.columns, generated.proof.end.status) == (width, Status.FINISHED)


def test_a_segment_is_found_after_a_stretch_that_begins_in_a_trap(sketch):
    before = sketch(*["----X"] * 7, "X" * 50).tiles
    search = SegmentSearch(load_gan(), before, 25, is_last=True, goals={}, vglc_only=True)
    search.run("cma", 64, np.random.default_rng(0))
    assert search.best.cost == 0


def test_numbers_that_are_asked_for_are_in_the_text():
    generated = generate(0, Request(100, gaps=5, enemies=4, coins=6, pipes=0))
    text = format_level(generated.level)
    assert (text.split()[-1].count("X-"), text.count("E"), text.count("o"), text.count("<")) == (5, 4, 6, 0)
    assert not generated.misses


def test_jumps_and_difficulty_can_be_asked_for():
    assert generate(0, Request(100, jumps=12)).proof.end.state.jumps == 12
    for difficulty in (0.1, 0.9):
        assert generate(0, Request(100, difficulty)).got["difficulty"] == pytest.approx(difficulty, abs=0.05)


def test_a_request_out_of_reach_still_gives_a_proved_level_and_says_what_it_misses():
    generated = generate(0, Request(40, pipes=20, gaps=0), budget=64)
    assert "pipes" in generated.misses
    assert generated.proof.end.status == Status.FINISHED


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"width": 15}, "15 columns wide"),
        ({"width": 20_001}, "16 to 20,000"),
        ({"gaps": 101}, "101 gaps cannot be met in 200 columns"),
        ({"coins": -1}, "-1 coins"),
        ({"difficulty": float("nan")}, "cannot be nan"),
    ],
)
def test_an_impossible_request_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        Request(**settings)


def test_difficulty_by_name():
    assert (parse_difficulty(" Hard"), parse_difficulty("0.3")) == (0.8, 0.3)
    with pytest.raises(InputError, match="easy, medium, hard"):
        parse_difficulty("brutal")


def test_a_gan_that_makes_only_a_floor_is_noticed():
    gan = relabelled({tile: Tile.EMPTY for tile in Tile if tile != Tile.GROUND})
    assert generate(0, Request(100), gan, budget=16).is_bare
    assert not generate(0, Request(100)).is_bare


@pytest.mark.parametrize("only", [Tile.EMPTY, Tile.GROUND])
def test_a_gan_that_makes_nothing_playable_hands_out_nothing(only):
    with pytest.raises(JobError, match="no playable level"):
        generate(0, Request(40), relabelled(dict.fromkeys(Tile, only)), budget=16)


@pytest.mark.parametrize("text_format", Format)
def test_the_proof_holds_for_the_file_as_it_is_written(tmp_path, text_format):
    gan = relabelled({Tile.GOOMBA: Tile.WINGED_SPINY, Tile.BRICK: Tile.PLATFORM})
    path = export(generate(1, Request(100), gan, text_format=text_format), tmp_path, picture=False)
    assert ("Y" in path.read_text()) is (text_format == Format.FRAMEWORK)
    assert replayed(path).status == Status.FINISHED


def test_export_writes_a_picture_and_keeps_other_files(tmp_path):
    generated = generate(5, Request(30))
    (tmp_path / "level-5.png").write_text("mine")
    path = export(generated, tmp_path)
    assert export(generated, tmp_path) == path == tmp_path / "level-5-2.txt"
    assert (tmp_path / "level-5.png").read_text() == "mine"
    with Image.open(path.with_suffix(".png")) as picture:
        assert picture.size == (30 * 16, 14 * 16)


def test_the_assessment_finds_copies_and_scores_both_searches(monkeypatch):
    monkeypatch.setattr("deceiver.core.mario.assess.UNSEARCHED_BUDGET", 20_000)
    report = assess(load_gan(), [generate(0).level.tiles, *read_corpus(None)], 2)
    assert report["searched"]["copied_windows"] == pytest.approx(0.5, abs=0.02)
    assert (report["searched"]["playable"], report["searched"]["with_broken_parts"]) == (1, 0)
    assert [row["method"] for row in report["search"]] == ["cma", "random"] * 2
    assert report["search"][2]["mean_latents"] != report["search"][3]["mean_latents"]
