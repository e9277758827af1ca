"""Tell the heading of a level file from its top rows. What could be either is a row, so it gets checked."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_MOSTLY = 0.75
_COMMENT = re.compile(r"#(\s|$)")
_RULE = re.compile(r"([-=_~*#])\1+")
_WORD = re.compile(r"[^\W_]+")
_LABEL = re.compile(r"#?\w+([-.:]\w+)*[.:!]?")
_REPEAT = re.compile(r"(\D)\1\1")
_FOREIGN_LETTER = re.compile(r"[^\W\x00-\x7f]|\ufffd")


class Line(NamedTuple):
    """One that is not blank, without the spaces around it."""

    number: int
    indent: int
    text: str

    def place(self, source: str, index: int) -> str:
        return f"{source}, line {self.number}, column {self.indent + index + 1}"


def heading_length(lines: Sequence[Line], width: int, symbols: str) -> int:
    """How many of the first lines are titles, or rules drawn above and below them."""
    overline = ""
    for index, line in enumerate(lines):
        if _is_title(line.text, width, symbols):
            continue
        if not _RULE.fullmatch(line.text) or index + 1 == len(lines):
            return index
        if not overline and line.text != "-" * width and _is_title(lines[index + 1].text, width, symbols):
            overline = line.text
        elif not (index and (line.text == overline or _is_underline(lines, index, width, symbols))):
            return index
        else:
            overline = ""
    return len(lines)


def _is_underline(lines: Sequence[Line], index: int, width: int, symbols: str) -> bool:
    """A rule of tile symbols must fit its title better than the level, or be set off by a blank line."""
    title, rule, below = lines[index - 1 : index + 2]
    if _RULE.fullmatch(title.text) or rule.number > title.number + 1:
        return False
    length = len(rule.text)
    fits_title = abs(length - len(title.text)) < abs(length - width)
    is_set_off = below.number > rule.number + 1 and lines[-1].number == lines[-2].number + 1
    return rule.text[0] not in symbols or (fits_title and length != width) or is_set_off


def _is_title(text: str, width: int, symbols: str) -> bool:
    if _COMMENT.match(text):
        return True
    parts, either_case = text.split(), symbols + symbols.swapcase()
    for part in parts:
        is_row_shaped = len(part) == width or (len(parts) == 1 and "--" in part)
        if is_row_shaped and _share(part, either_case) >= _MOSTLY:
            return False
    words = _WORD.findall(f"{text} {''.join(parts)}")  # short ones count together
    return (
        bool(_FOREIGN_LETTER.search(text))
        or any(_is_varied(word) and _share(word, symbols) < 1 for word in words)
        or any(_is_label(part, either_case) and len(part) < _MOSTLY * width for part in parts)
    )


def _is_label(part: str, symbols: str) -> bool:
    """Such as `1-1` or `SMB`, which tile symbols can spell too."""
    if not _LABEL.fullmatch(part) or 2 * len(set(part)) <= len(part):
        return False
    return _is_varied(part) or any(map(str.isdigit, part)) or not _share(part, symbols)


def _is_varied(text: str) -> bool:
    """As words are. Rows repeat a few symbols."""
    return len(set(filter(str.isalnum, text))) >= 3 and not _REPEAT.search(text)


def _share(text: str, symbols: str) -> float:
    return sum(character in symbols for character in text) / len(text)
