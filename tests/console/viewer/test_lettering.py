import pygame
import pytest

from deceiver.console.viewer.lettering import line

WHITE = (255, 255, 255)


@pytest.mark.parametrize("bold", [False, True])
def test_lines_share_a_baseline_whatever_their_tallest_letter(bold):
    bottoms = {line(text, 18, bold, WHITE, 999).get_bounding_rect(200).bottom for text in ("xz", "Hd", "ÉÅ")}
    assert max(bottoms) - min(bottoms) <= 1


def test_a_long_line_is_cut_to_its_room():
    assert 80 < line("word " * 2000, 14, False, WHITE, 100).get_width() <= 101


def test_text_is_still_drawn_after_other_code_has_quit_pygame():
    line("before", 14, False, WHITE, 999)
    pygame.quit()
    assert line("and after", 14, False, WHITE, 999).get_bounding_rect().width > 40
