import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from deceiver.core.errors import InputError
from deceiver.core.mario.level_files import read_level, read_levels, write_new_file
from deceiver.core.mario.levels.level import Level
from deceiver.core.mario.levels.structure import repair
from deceiver.core.mario.levels.text import Format, as_vglc, format_level, parse_level
from deceiver.core.mario.levels.tiles import Tile

CLEAN = "----------\n--?Q-E--o-\n-----<>-B-\n-E-S-[]-b-\nXXXX-XXXXX\n"


def saved(tmp_path, content, name="level.txt"):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return tmp_path / name


def test_the_corpus_s_symbols():
    tiles = parse_level(CLEAN).tiles
    assert tiles[1, 2:6].tolist() == [Tile.MUSHROOM_BLOCK, Tile.COIN_BLOCK, Tile.EMPTY, Tile.EMPTY]
    assert tiles[2, 5:9].tolist() == [Tile.PLANT_PIPE, Tile.PIPE_TOP_RIGHT, Tile.EMPTY, Tile.CANNON]
    assert tiles[3, 1] == Tile.GOOMBA
    assert format_level(parse_level(CLEAN)) == CLEAN


def test_the_framework_s_pipes_and_cannons_take_their_parts_from_their_neighbours():
    level = parse_level("--g------\n--ttTT-*-\nM-ttTT-*F\nXXXXXXXXX")
    assert format_level(level) == "--E-E----\n--<><>-B-\n--[][]-b-\nXXXXXXXXX\n"
    assert level.tiles[0, 2] == Tile.GOOMBA
    assert (level.start, level.finish_column) == ((2, 0), 8)


def test_the_framework_s_format_is_16_rows_with_marks():
    rows = format_level(parse_level(CLEAN), Format.FRAMEWORK).splitlines()
    assert rows == ["-" * 10] * 12 + ["--?Q----o-", "-----TT-B-", "Mg-S-[]-bF", "XXXX-XXXXX"]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", " \t\n"),
        CLEAN.replace("\n", "\u00a0\n  "),
        "\n\n" + CLEAN.replace("\n", "\n\n"),
        CLEAN.rstrip(),
        *[
            f"{title}\n{CLEAN}"
            for title in (
                *("World 1-1", "1-1", "SMB", "My level 1", "--- Höhle ---", "# a\n# b\n", "# --ooo--"),
                *("Castle", "Story", "v2", "洞窟", "--- 1-1 ---", "super_mario_bros_world_1_level_1"),
                *("My first level\n--------------\n", "Cave\n----", "Cave\n==========", "Cave\n***"),
                *("My level 1\n----------\n", "====\nCave\n====", "##########\n#  Cave  #\n##########"),
                "Cave\n====\nby me\n-----",
            )
        ],
        *[f"\ufeffHöhle\r\n{CLEAN}".encode(encoding) for encoding in ("utf-16-le", "utf-16-be")],
        *[f"{title}\n{CLEAN}".encode("cp1252") for title in ("Höhle – “1”", "Été")],
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, content):
    assert format_level(read_level(saved(tmp_path, content))) == CLEAN


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("S", "Z"), "level.txt, line 4, column 4: unknown symbol 'Z'"),
        ("Title\n\n  " + CLEAN.replace("-", "é", 1), "line 3, column 3: unknown symbol 'é'"),
        (CLEAN.replace("X", "x"), "did you mean 'X'"),
        (CLEAN.replace("B-", "B"), "line 3, column 10: this row has 9 columns and the others have 10"),
        ("-" + CLEAN, "line 1, column 11: this row has 11 columns"),
        (CLEAN[3:], "line 1, column 8: this row has 7 columns"),
        (CLEAN + "The end\n", "line 6, column 2: unknown symbol 'h'"),
        ("M--M\nXXXX", "line 1, column 4: a second 'M'"),
        ("F--M\nXXXX", "line 1, column 4: Mario starts at or past the finish"),
        ("XXXX\nXXXX", "solid throughout"),
        ("", "holds no rows"),
        ("XXXXXXXX", "1 rows by 8 columns"),
        (CLEAN * 5, "25 rows"),
        (CLEAN.encode("utf-16-le"), "line 1, column 2: unknown symbol .*\nSave the level as plain UTF-8"),
        (CLEAN.replace("S", "é").encode("cp1252"), "line 4, column 4: unknown symbol .*\nSave the level"),
        ("-" * 20_001 + "\n" + "X" * 20_001, "2 rows by 20,001 columns"),
        (b"-" * 5_000_000, "larger than any level"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) and value.isprintable() else "",
)
def test_a_bad_file_gets_its_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read_level(saved(tmp_path, content))


@pytest.mark.parametrize("heading", ["", "Cave\n", "Cave\n====\n\n"])
@pytest.mark.parametrize(
    "row",
    [
        *("---xxxx---", "xxxxxxxxxx", "--sqe--o--", "---ZZZZ---", "..........", "--é-------"),
        *("--oooooo-", "ooooooooo", "o-o-o-o-o", "SQS?SES-o", "--o", "?Q?", "xxx", "--SQE--o---"),
        *("---  o ---", "---------- the sky", "1 ----------"),
    ],
)
def test_a_bad_top_row_is_named_and_never_dropped_as_a_title(heading, row):
    number = heading.count("\n") + 1
    with pytest.raises(InputError, match=f"line {number}, column") as caught:
        parse_level(f"{heading}{row}\n{CLEAN}")
    assert "start it with '# '" in caught.value.remedy


def test_a_row_of_words_below_the_sky_is_no_title():
    with pytest.raises(InputError, match="line 2, column 1: unknown symbol 'H'"):
        parse_level(f"----------\nHere be it\n{CLEAN}")


def test_a_short_row_of_sky_is_no_underline():
    with pytest.raises(InputError, match="line 2, column 10: this row has 9 columns"):
        parse_level(f"Cave\n{CLEAN[1:]}")


@pytest.mark.parametrize("symbol", "MFk#")
def test_a_symbol_elsewhere_leaves_plants_as_they_are(symbol):
    rows = ["-E--E--g-", "-<>-tt-<>", f"-[]{symbol}tt-[]", "XXXXXXXXX"]
    tiles = parse_level("\n".join(rows)).tiles
    assert tiles[:2, [1, 4, 7]].tolist() == [
        [Tile.EMPTY, Tile.GOOMBA, Tile.GOOMBA],
        [Tile.PLANT_PIPE, Tile.PIPE_TOP_LEFT, Tile.PIPE_TOP_LEFT],
    ]


def test_the_largest_level_reads_as_utf_16(tmp_path):
    text = ("-" * 20_000 + "\r\n") * 23 + "X" * 20_000 + "\r\n"
    assert read_level(saved(tmp_path, text.encode("utf-16"))).tiles.shape == (24, 20_000)


def test_every_bad_file_of_a_folder_is_named(tmp_path):
    saved(tmp_path, CLEAN, "A.TXT")
    saved(tmp_path, "not a level", "README.md")
    saved(tmp_path, b"\xff", "._A.txt")
    assert [level.name for level in read_levels(tmp_path)] == ["A"]
    saved(tmp_path, CLEAN + "Z", "b.txt")
    saved(tmp_path, "", "c.txt")
    with pytest.raises(InputError, match=r"b\.txt, line 6.*\n.*c\.txt holds no rows"):
        read_levels(tmp_path)


def test_a_missing_file_and_an_empty_folder_are_named(tmp_path):
    with pytest.raises(InputError, match=r"nothing\.txt: No such file"):
        read_levels(tmp_path / "nothing.txt")
    with pytest.raises(InputError, match="holds no level"):
        read_levels(tmp_path)


def test_writing_never_replaces_a_file(tmp_path):
    path = saved(tmp_path, "mine")
    with pytest.raises(InputError, match="File exists"):
        write_new_file(path, CLEAN.encode())
    assert path.read_text() == "mine"


@pytest.mark.parametrize(
    ("rows", "start"),
    [
        (["--XX", "--XX"], (11, 2)),
        (["XX", "", "", "XXXX"], (12, 0)),
        (["SSSS", *["S"] * 10, "XXXX"], (12, 1)),  # not on the roof
        (["SS--", "-S--", "XXXX"], (10, 0)),  # not in a sealed pocket
    ],
)
def test_where_mario_starts(sketch, rows, start):
    assert sketch(*rows).start == start


def test_the_checkpoint_and_the_widest_gap(sketch):
    level = sketch("------XX--XXX----XXX-----")
    assert (level.checkpoint, level.widest_gap) == ((12, 17), (13, 4))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(arrays(np.uint8, (16, 12), elements=st.integers(0, len(Tile) - 1)))
def test_what_is_written_reads_back(tiles):
    tiles[-2:, [0, -1]] = [[Tile.EMPTY], [Tile.GROUND]]
    level = Level(repair(tiles))
    assert (parse_level(format_level(level, Format.FRAMEWORK)).tiles == level.tiles).all()
    assert (parse_level(format_level(level)).tiles == as_vglc(level.tiles)).all()


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.text("-XXStT*E<>MF zé\r", min_size=3, max_size=6), max_size=5))
def test_any_text_is_a_level_or_gets_a_message(lines):
    try:
        level = parse_level("\n".join(lines), "fuzz")
    except InputError as error:
        assert error.cause.startswith("fuzz")
    else:
        assert level.start.column < level.finish_column
