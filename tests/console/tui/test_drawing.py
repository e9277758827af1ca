import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deceiver.console.tui.level_art import large, small
from deceiver.console.tui.pixels import motion, picture, still
from deceiver.console.tui.plot import MARGIN, Trace, plot
from deceiver.console.tui.text import paragraph, short
from deceiver.console.tui.theme import DARK, Palette
from deceiver.core.mario.levels.tiles import Tile
from deceiver.core.runs.curves import Curve
from deceiver.core.views.artist import Artist

PALETTE = Palette(DARK.to_color_system().generate(), dark=True)


def texts(strips):
    return [strip.text for strip in strips]


def test_a_rising_line_goes_from_the_bottom_left_to_the_top_right():
    x = np.linspace(0, 10, 50)
    lines = texts(plot([Trace("", 0, Curve(x, x))], PALETTE, (MARGIN + 4, 3)))
    assert [line[MARGIN:] for line in lines[:2]] == ["  ⡠⠊", "⡠⠊  "]
    assert [line[: MARGIN - 1].strip() for line in lines[:2]] == ["10", "0"]


def test_close_ticks_get_the_figures_that_tell_them_apart():
    curve = Curve(np.array([0.0, 1]), np.array([1780.0, 1784]))
    labels = [line[: MARGIN - 1].strip() for line in texts(plot([Trace("", 0, curve)], PALETTE, (30, 7)))]
    assert [label for label in labels[:-1] if label] == ["1.784k", "1.782k", "1.78k"]


@settings(deadline=None)
@given(
    st.lists(st.tuples(st.floats(0, 1e149), st.floats(-1e149, 1e149)), min_size=1, max_size=5),
    st.tuples(st.integers(0, 40), st.integers(0, 12)),
    st.booleans(),
)
def test_any_values_can_be_plotted_at_any_size(points, size, logarithmic):
    x, y = np.array(sorted(points)).T
    trace = Trace("", 0, Curve(x, y, np.abs(y) / 2), Curve(x, -y))
    lines = plot([trace], PALETTE, size, logarithmic=logarithmic, rule=1.0)
    assert len(lines) in (0, size[1])
    assert all(line.cell_length <= size[0] for line in lines)


def test_a_cell_holds_four_pixels():
    (line,) = picture(still(np.uint8([[240, 0, 0, 0], [0, 240, 0, 0]])), columns=2, rows=1)
    assert line.text == "▚ "
    style = next(iter(line)).style
    assert (style.color.triplet, style.bgcolor.triplet) == ((240, 240, 240), (0, 0, 0))


def test_colours_that_are_equally_bright_stay_apart():
    red, blue = (240, 0, 0), (0, 0, 240)
    (line,) = picture(still(np.uint8([[red, blue], [blue, red]])), columns=1, rows=1)
    style = next(iter(line)).style
    assert (line.text, style.color.triplet, style.bgcolor.triplet) == ("▚", red, blue)


def test_only_what_changed_since_the_action_has_colour():
    ((grey, brighter, darker),) = motion(
        np.uint8([*[[[0, 0, 0]]] * 3, [[90, 0, 200]], *[[[90, 200, 0]]] * 2]), Artist()
    )
    assert grey.tolist() == [90, 90, 90]
    assert (brighter.argmax(), darker.argmax()) == (0, 2)


def test_every_tile_that_can_be_seen_differs_from_the_sky():
    tiles = np.arange(len(Tile), dtype=np.uint8)[:, None]
    for draw in (large, small):
        drawn = [draw(np.full((2, 1), tile))[0] for tile in tiles]
        like_sky = {Tile(code) for code, strip in enumerate(drawn) if strip == drawn[Tile.EMPTY]}
        assert like_sky == {Tile.EMPTY, Tile.HIDDEN_COIN, Tile.HIDDEN_LIFE}


@pytest.mark.parametrize(
    ("value", "text"), [(999.7, "1k"), (250_000, "250k"), (-1.5e6, "-1.5M"), (-0.0, "0"), (2e-5, "2e-5")]
)
def test_short_numbers(value, text):
    assert short(value) == text


def test_a_paragraph_wraps_by_cells_and_loses_nothing():
    assert texts(paragraph("ab 日本語 c\nabcdefgh", PALETTE.text, 6)) == ["ab", "日本語", "c", "abcdef", "gh"]
