"""From screens to sprites: runs of pixels make pieces of one colour, and touching pieces make a sprite."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from deceiver.agents.compiled import compiled
from deceiver.agents.sprites.layout import COLOURS, WIDTH

Screen = NDArray[np.uint8]  # (height, WIDTH) colours
Table = NDArray[np.int32]
Colours = NDArray[np.bool_]  # which of them

ROW, FIRST, LAST, HUE, PIECE = range(5)  # a run's columns
# Those of a piece and of a sprite. OWN is the area in the player's colour, BACK the frames since it
# showed, and WHOLE a piece's sprite.
COLOUR, AREA, SUM_X, SUM_Y, LEFT, RIGHT, TOP, BOTTOM, OWN, BACK, WHOLE = range(11)
MOST_RUNS, MOST_PIECES = 4096, 160
BAND = 8  # rows that are taken together in what is known of a colour

_LONGEST_RUN, _LONGEST_SIDE, _LARGEST_AREA = 48, 64, 800  # anything larger is terrain
_BORDER = 20  # pixels at a screen's side, which are often black, as sprites may be
_TEXTURE, _LEAST_SPECK = 2400, 50  # the area of a colour's pieces, and the least that each counts for
_GAP = 2  # pixels that may lie between two parts of a piece
_GROUND_REACH = 16  # pixels within which a run in the terrain's colour is a hole in a sprite
_BALL = 12  # pixels. A ball often has the colour of the wall that it touches.
_HIDDEN = 8  # pixels of a sprite that another may cover, and so part it
_STRIPE = 3  # rows
_FLICKER_REACH = 6  # pixels that a piece may move in a frame and still be taken for itself


@compiled
def _root(parents: Table, item: int) -> int:
    while parents[item] != item:
        parents[item] = parents[parents[item]]
        item = parents[item]
    return item


@compiled
def _differs(words: Any, others: Any, y: int) -> bool:
    found = np.uint64(0)
    for word in range(WIDTH // 8):
        found |= words[y, word] ^ others[y, word]
    return bool(found)


@compiled
def _find_runs(
    screen: Screen, background: Screen, shown: Screen, own: Colours, runs: Table, spread: Table, latest: bool
) -> int:
    """Those that are short and are not the background's, in the rows that differ from `shown` too.

    The others are terrain, whose pixels are added to `spread`, by band of rows and colour.
    """
    words, usual, others = screen.view(np.uint64), background.view(np.uint64), shown.view(np.uint64)
    count = 0
    for y in range(len(screen)):
        if count > MOST_RUNS - WIDTH or not (_differs(words, others, y) and _differs(words, usual, y)):
            continue
        x, ground, ground_end, begun = 0, -1, 0, count
        while x < WIDTH:
            colour, first = screen[y, x], x
            word = np.uint64(colour) * np.uint64(0x0101010101010101)
            while x < WIDTH and screen[y, np.uint64(x)] == colour:
                x += 1
                while x % 8 == 0 and x < WIDTH and words[y, np.uint64(x // 8)] == word:
                    x += 8
            last, terrain = x - 1, x - first > _LONGEST_RUN
            if own[colour] and not terrain:  # it may lean on a wall of its own colour
                while first < last and background[y, first] == colour:
                    first += 1
                while first < last and background[y, last] == colour:
                    last -= 1
            inside = first
            while inside <= last and not terrain:
                terrain, inside = background[y, np.uint64(inside)] == colour, inside + 1
            if terrain and not own[colour]:
                if latest and (0 < first <= last < WIDTH - 1 or x - first > _BORDER):
                    spread[y // BAND + 1, colour] += x - first
                for run in range(begun, count):
                    if runs[run, HUE] == colour and first - runs[run, LAST] <= _GROUND_REACH:
                        runs[run, PIECE] = -1
                ground, ground_end, begun = int(colour), x, count
            elif not terrain and (colour != ground or first - ground_end >= _GROUND_REACH):
                runs[count, ROW], runs[count, FIRST], runs[count, LAST] = y, first, last
                runs[count, HUE], runs[count, PIECE] = colour, 0
                count += 1
    return count


@compiled
def _absorb(whole: Table, one: int, parts: Table, other: int) -> None:
    for column in (AREA, SUM_X, SUM_Y, OWN):
        whole[one, column] += parts[other, column]
    for column in (LEFT, TOP):
        whole[one, column] = min(whole[one, column], parts[other, column])
    for column in (RIGHT, BOTTOM):
        whole[one, column] = max(whole[one, column], parts[other, column])


@compiled
def _connect(runs: Table, count: int) -> Table:
    """The pieces that the runs make, whatever their size. Each run is told its own."""
    parents, oldest = np.empty(count, np.int32), 0
    for run in range(count):
        parents[run] = run
        while runs[oldest, ROW] < runs[run, ROW] - 1 - _GAP:
            oldest += 1
        colour, first, last = runs[run, HUE], runs[run, FIRST] - 1 - _GAP, runs[run, LAST] + 1 + _GAP
        for other in range(oldest, run if runs[run, PIECE] == 0 else 0):
            alike = (runs[other, HUE] == colour) & (runs[other, PIECE] == 0)
            if alike & (runs[other, LAST] >= first) & (runs[other, FIRST] <= last):
                one, two = _root(parents, run), _root(parents, other)
                parents[max(one, two)] = min(one, two)
    pieces, found = np.empty((count + 1, WHOLE + 1), np.int32), 0
    for run in range(count):
        if runs[run, PIECE] < 0:
            continue
        y, first, last = runs[run, ROW], runs[run, FIRST], runs[run, LAST]
        new, length = pieces[found], last - first + 1
        new[COLOUR], new[AREA], new[OWN] = runs[run, HUE], length, 0
        new[SUM_X], new[SUM_Y] = length * (first + last) // 2, length * y
        new[LEFT], new[RIGHT], new[TOP], new[BOTTOM] = first, last, y, y
        top = _root(parents, run)
        runs[run, PIECE] = found if top == run else runs[top, PIECE]
        if top == run:
            found += 1
        else:
            _absorb(pieces, runs[run, PIECE], pieces, found)
    return pieces[:found]


@compiled
def _near(these: Table, one: int, those: Table, other: int, gap: int) -> bool:
    across = max(these[one, LEFT] - those[other, RIGHT], those[other, LEFT] - these[one, RIGHT])
    down = max(these[one, TOP] - those[other, BOTTOM], those[other, TOP] - these[one, BOTTOM])
    return bool(max(across, down) <= gap + 1)


@compiled
def _count_about(screen: Screen, piece: Table, margin: int) -> int:
    """The pixels of its colour in its box and a margin."""
    count, colour = 0, piece[COLOUR]
    for y in range(max(0, piece[TOP] - margin), min(len(screen), piece[BOTTOM] + margin + 1)):
        for x in range(max(0, piece[LEFT] - margin), min(WIDTH, piece[RIGHT] + margin + 1)):
            count += screen[y, np.uint64(x)] == colour
    return count


@compiled
def _is_terrain(piece: Table, screen: Screen, spread: Table, alike: Table) -> bool:
    """A texture's many pieces are, as is one whose colour covers much of its rows or goes on beside it."""
    if alike[piece[COLOUR]] > _TEXTURE:
        return True
    if piece[AREA] <= _BALL:
        return False
    for band in range(piece[TOP] // BAND, piece[BOTTOM] // BAND + 3):
        if spread[band, piece[COLOUR]] > BAND * _BORDER:
            return True
    return bool(_count_about(screen, piece, 1) > piece[AREA] + 2)


@compiled
def cut(screens: Screen, background: Screen, own: Colours, runs: Table) -> tuple[Table, int]:
    """The pieces of the last of `screens`, and those that only an earlier one shows, since games flicker.

    The last screen's runs are left in `runs`, and their count is returned. Terrain's have no piece.
    """
    pieces, found, count = np.empty((MOST_PIECES, WHOLE + 1), np.int32), 0, 0
    earlier, spread = np.empty_like(runs), np.zeros((len(background) // BAND + 3, COLOURS), np.int32)
    for back in range(len(screens)):
        screen, shown = screens[-1 - back], screens[-back] if back else background
        length = _find_runs(screen, background, shown, own, earlier if back else runs, spread, not back)
        parts, known, alike = _connect(earlier if back else runs, length), found, np.zeros(COLOURS, np.int32)
        for part in range(len(parts)):
            alike[parts[part, COLOUR]] += min(max(parts[part, AREA], _LEAST_SPECK), _LARGEST_AREA)
        for part in range(len(parts)):
            side = max(parts[part, RIGHT] - parts[part, LEFT], parts[part, BOTTOM] - parts[part, TOP])
            keep = side < _LONGEST_SIDE and parts[part, AREA] <= _LARGEST_AREA and found < MOST_PIECES
            keep &= own[parts[part, COLOUR]] or not _is_terrain(parts[part], screen, spread, alike)
            for piece in range(known if keep else 0):
                if pieces[piece, COLOUR] == parts[part, COLOUR]:
                    keep &= not _near(pieces, piece, parts, part, back * _FLICKER_REACH)
            if keep and back:  # terrain that has moved on is still about
                keep = not _count_about(screens[-1], parts[part], 2)
            parts[part, BACK], parts[part, WHOLE] = back, found if keep else -1
            for column in range(WHOLE + 1 if keep else 0):
                pieces[found, column] = parts[part, column]
            found += keep
        if not back:
            count = length
            for run in range(count):
                if runs[run, PIECE] >= 0:
                    runs[run, PIECE] = parts[runs[run, PIECE], WHOLE]
    return pieces[:found], count


@compiled
def _are_stripes(pieces: Table, one: int, other: int) -> bool:
    """Many sprites have a colour for each row, and change them."""
    heights = pieces[one, BOTTOM] - pieces[one, TOP], pieces[other, BOTTOM] - pieces[other, TOP]
    shift = abs(pieces[one, LEFT] + pieces[one, RIGHT] - pieces[other, LEFT] - pieces[other, RIGHT]) // 2
    return bool(max(heights) < _STRIPE and pieces[one, TOP] != pieces[other, TOP] and shift <= 6)


@compiled
def _unite(parents: Table, pieces: Table, one: int, other: int) -> None:
    first, second = _root(parents, one), _root(parents, other)
    parents[first] = parents[second] = first if pieces[first, AREA] > pieces[second, AREA] else second


@compiled
def _groups(pieces: Table, kin: Colours, worn: Colours) -> Table:
    """Each piece's parent. What the player wears is joined first, and nothing else is joined to that."""
    count = len(pieces)
    parents, covers = np.arange(count).astype(np.int32), np.full(count, -1)
    pairs, paired, mine = np.empty((4 * count, 2), np.int64), 0, np.zeros(count, np.bool_)
    for one in range(count):
        for other in range(one):
            first, second = pieces[one, COLOUR], pieces[other, COLOUR]
            if first != second and _near(pieces, one, pieces, other, 1):
                if worn[first] and worn[second]:
                    _unite(parents, pieces, one, other)
                elif (kin[first, second] or _are_stripes(pieces, one, other)) and paired < len(pairs):
                    pairs[paired, 0], pairs[paired, 1], paired = one, other, paired + 1
                else:
                    covers[one], covers[other] = other, one
    for one in range(count):
        mine[_root(parents, one)] |= pieces[one, OWN] > 0
    for one, other in pairs[:paired]:
        if not (mine[_root(parents, one)] or mine[_root(parents, other)]):
            _unite(parents, pieces, one, other)
    for one in range(count):
        for other in range(one if covers[one] >= 0 else 0):
            parted = covers[one] == covers[other] and pieces[one, COLOUR] == pieces[other, COLOUR]
            if parted and _near(pieces, one, pieces, other, _HIDDEN):
                _unite(parents, pieces, one, other)
    return parents


@compiled
def join(pieces: Table, kin: Colours, own: Colours, worn: Colours) -> Table:
    """The sprites that touching pieces make if their colours are `kin`. Each piece is told its own."""
    for piece in pieces:
        piece[OWN] = piece[AREA] * own[piece[COLOUR]]
    parents = _groups(pieces, kin, worn)
    sprites, found = np.empty_like(pieces), 0
    for piece in range(len(pieces)):
        if parents[piece] == piece:
            pieces[piece, WHOLE] = found
            for column in range(WHOLE + 1):
                sprites[found, column] = pieces[piece, column]
            found += 1
    for piece in range(len(pieces)):
        if parents[piece] != piece:
            pieces[piece, WHOLE] = pieces[_root(parents, piece), WHOLE]
            _absorb(sprites, pieces[piece, WHOLE], pieces, piece)
    return sprites[:found]


@compiled
def count_touches(pieces: Table, before: Table, touches: NDArray[np.int64]) -> None:
    """Add to (colour, colour) the pieces of the first that touch one of the second. Each touches itself.

    Those that are just as they were `before` are left out, since a player may stand by a wall for long.
    """
    counted = np.full(len(touches), -1)
    for one in range(len(pieces)):
        still = False
        for old in range(len(before)):
            still |= (before[old, SUM_X] == pieces[one, SUM_X]) & (before[old, SUM_Y] == pieces[one, SUM_Y])
        for other in range(0 if still else len(pieces)):
            if counted[pieces[other, COLOUR]] != one and _near(pieces, one, pieces, other, 1):
                counted[pieces[other, COLOUR]] = one
                touches[pieces[one, COLOUR], pieces[other, COLOUR]] += 1
