import math

import numpy as np
import pytest

from deceiver.core.mario.design.likeness import copied_share, distinct_share, mean_difference, pattern_kl
from deceiver.core.mario.levels.level import Level
from deceiver.core.mario.levels.structure import broken, count, repair
from deceiver.core.mario.levels.text import format_level


def grid(*rows):
    return np.array(rows, np.uint8)


def test_counts(sketch):
    tiles = sketch("-oo--------XX", "--TT-Q", "g-TTy--*", "XXXXXXXX-X---X").tiles
    # Two gaps, three enemies, a cannon, and two columns with no floor at all.
    assert count(tiles) == (2, 3, 2, 1, 2 + 3 + 2 + 1)


@pytest.mark.parametrize(
    "rows",
    [
        ["-<", "-["],
        ["-[]"],
        ["-<>", "-[-"],
        ["-<>", "---"],
        ["-<>", "-<>"],
        ["-><"],
        ["-b"],
        ["-B", ""],
        ["-----<"],
    ],
)
def test_a_broken_pipe_or_cannon_is_found(sketch, rows):
    tiles = sketch(*rows, "XXXXXX").tiles
    assert broken(tiles).any()
    assert not broken(repair(tiles)).any()


def test_repair_takes_away_only_what_is_broken(sketch):
    level = sketch("-<>-<--B--<>", "-[]-[]-b-b[]", "XXXX[]XXXX[]")
    assert format_level(Level(repair(level.tiles))).split()[-3:] == [
        "-<>----B--<>",
        "-[]----b--[]",
        "XXXXXXXXXX[]",
    ]


def test_pattern_kl():
    # The corpus has the symbols 0 and 1 half and half; the other has them three to one.
    expected = 0.5 * math.log(0.5 / 0.75) + 0.5 * math.log(0.5 / 0.25)
    assert pattern_kl([grid([0, 1], [0, 1])], [grid([0, 0], [0, 1])], 1) == pytest.approx(expected, abs=1e-4)
    assert pattern_kl([grid([0, 1], [0, 1])], [grid([0, 1], [0, 1])], 2) == 0
    assert pattern_kl([grid([0, 1], [0, 1])], [grid([1, 0], [1, 0])], 2) > 10


def test_copies_and_variety():
    assert copied_share([grid([1, 2, 3])], [grid([2, 3, 1, 2, 2])], 2) == 2 / 4
    assert distinct_share([grid([1, 2, 1, 2, 1])], 2) == 2 / 4
    assert mean_difference([grid([0, 0]), grid([0, 1]), grid([1, 1])]) == pytest.approx((0.5 + 1 + 0.5) / 3)
