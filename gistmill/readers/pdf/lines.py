"""From a page's words to its lines, cut where a gutter or a table's column divides them."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import pairwise, takewhile
from typing import NamedTuple

import numpy as np

from gistmill.readers.pdf import arabic
from gistmill.readers.pdf.layout import BULLET, ENUMERATOR, Line, Page, Rule, Style
from gistmill.readers.pdf.spelling import plain_spelling
from gistmill.readers.pdf.textlayer import LINE_END_HYPHEN, TextLayer, Words
from gistmill.readers.pdf.words import plain_words

# In heights of the text.
_NARROWEST_GUTTER = 0.65
_WIDEST_SPACE = 3.0
_WIDEST_TAB = 4.5
_LABEL = re.compile(rf"{BULLET}|[b-z]|{ENUMERATOR}|(?:\d{{1,2}}|[A-Z])(?:\.\d{{1,2}})*\.?")


class _Piece(NamedTuple):
    """Words `first` to `last` inclusive, with no wide gap between them."""

    first: int
    last: int
    start: float
    end: float
    height: float
    space: float
    """The gap between its first two words, if it has two."""
    has_label: bool = False


def page_lines(layer: TextLayer, number: int) -> Page:
    has_arabic = arabic.has_right_to_left(layer.text)
    is_mirrored = has_arabic and arabic.is_right_to_left(layer.text)
    words = arabic.positioned_words(layer) if has_arabic else plain_words(layer)
    if not len(words.starts):
        return Page(number, layer.height, [])
    starts, ends = words.starts.tolist(), words.ends.tolist()

    def spell(piece: _Piece) -> str:
        text = words.text[starts[piece.first] : ends[piece.last]].replace(LINE_END_HYPHEN, "-")
        return plain_spelling(arabic.logical_order(text, is_mirrored) if has_arabic else text)

    pieces = list(_line_pieces(_rows(words, is_mirrored), spell))
    # The first word is passed over where it may be a bullet or a number in a font of its own.
    samples = np.array(
        [(p.first + (p.last - p.first > 3), (p.first + p.last + 1) // 2, p.last) for p in pieces]
    )
    styles = layer.styles(words.characters[samples.ravel()])
    baselines = np.sort(words.baseline[samples])[:, 1].tolist()
    lines: list[Line] = []
    for index, (piece, baseline) in enumerate(zip(pieces, baselines, strict=True)):
        style = _line_style(styles[3 * index : 3 * index + 3], piece.height)
        if style and 0 <= baseline <= layer.height and (text := spell(piece)):
            line = Line(text, piece.start, piece.end, baseline, style, number, piece.has_label)
            if not (lines and _absorb(lines[-1], line)):
                lines.append(line)
    rules = layer.rules()
    if is_mirrored:
        rules = [Rule(y, -end, -start) for y, start, end in rules]
    return Page(number, layer.height, lines, rules, layer.is_invisible())


def _absorb(line: Line, rest: Line) -> bool:
    """Mends a line that a stacked index, a fraction or an overprinted word broke."""
    size = max(line.style.size, rest.style.size)
    is_level = abs(rest.baseline - line.baseline) < 0.7 * min(size, 14)
    if not (is_level and line.start - 1 < rest.start < line.end + 0.6 * size):
        return False
    if len(rest.text) > len(line.text):
        line.baseline, line.style = rest.baseline, rest.style
    if rest.text != line.text:
        line.text += " " + rest.text
    line.end = max(line.end, rest.end)
    return True


def _rows(words: Words, is_mirrored: bool) -> list[list[_Piece]]:
    """Words drawn in succession on one baseline, cut at every wide gap, in reading direction."""
    height = np.maximum(words.height, max(1.0, np.sort(words.height)[len(words.height) // 2]))
    scale = np.maximum(height[1:], height[:-1])
    gaps = words.left[1:] - words.right[:-1]
    goes_back = (words.left[1:] <= words.left[:-1]) & (gaps < -scale)
    is_new_row = (np.abs(np.diff(words.baseline)) > 0.6 * scale) | goes_back
    cuts = np.flatnonzero(is_new_row | (gaps > _NARROWEST_GUTTER * scale))
    first, last = np.append(0, cuts + 1), np.append(cuts, len(height) - 1)
    start, end = words.left[first], words.right[last]
    if is_mirrored:
        start, end = -end, -start
    spaces = np.where(last > first, np.append(gaps, 0)[first], 0)
    columns = (first, last, start, end, height[first], spaces)
    pieces = list(map(_Piece, *(column.tolist() for column in columns)))
    breaks = [0, *(np.flatnonzero(is_new_row[cuts]) + 1).tolist(), len(pieces)]
    return [pieces[a:b][:: -1 if is_mirrored else 1] for a, b in pairwise(breaks)]


def _line_pieces(rows: list[list[_Piece]], spell: Callable[[_Piece], str]) -> Iterator[_Piece]:
    """One piece for each line."""
    labels = [spell(row[0]) if len(row) > 1 else "" for row in rows]
    if _are_line_numbers(labels):
        rows = [row[label.isdecimal() :] for row, label in zip(rows, labels, strict=True)]
        labels = [""] * len(rows)
    tab_stops = Counter(round(piece.start) for row in rows for piece in row[1:])
    for index, (row, label) in enumerate(zip(rows, labels, strict=True)):
        line = row[0]
        for at, piece in enumerate(row[1:], 1):
            is_label = at == 1 and bool(_LABEL.fullmatch(label)) and not _is_word_space(row, at)
            if is_label:
                divides = piece.start - line.end > _WIDEST_TAB * piece.height
            else:
                divides = _divides(rows, index, at, tab_stops)
            if divides:
                yield line
                line = piece
            else:
                line = line._replace(
                    first=min(line.first, piece.first),
                    last=max(line.last, piece.last),
                    end=piece.end,
                    has_label=line.has_label or is_label,
                )
        yield line


def _divides(rows: list[list[_Piece]], index: int, at: int, tab_stops: Counter[int]) -> bool:
    """Whether the gap before a piece parts columns. The narrower, the more rows must share it."""
    row = rows[index]
    before, piece = row[at - 1], row[at]
    gap = (piece.start - before.end) / piece.height
    if gap < _WIDEST_SPACE and _is_word_space(row, at):
        return False
    if _is_justified(row, rows[max(0, index - 8) : index + 9]):
        return False
    if gap > _WIDEST_SPACE or (gap > 1.5 and tab_stops[round(piece.start)] > 2):
        return True
    above, below = rows[max(0, index - 2) : index][::-1], rows[index + 1 : index + 3]
    sharing = sum(
        len(list(takewhile(lambda other: _has_gap(other, before.end, piece), side)))
        for side in (above, below)
    )
    return sharing >= (1 if gap > 1.5 else 2)


def _are_line_numbers(labels: list[str]) -> bool:
    numbers = [int(label) for label in labels if label.isdecimal() and len(label) < 6]
    steps = sum(b == a + 1 for a, b in pairwise(numbers))
    return steps >= max(8, 0.7 * len(labels))


def _is_word_space(row: list[_Piece], at: int) -> bool:
    """Justified text has wide spaces too, but all those of a line are alike."""
    gap = row[at].start - row[at - 1].end
    spaces = [row[at].space]
    for lone, other in ((at - 1, at - 1), (at, at + 1)):
        if 0 < other < len(row) and row[lone].first == row[lone].last:
            spaces.append(row[other].start - row[other - 1].end)
    return any(abs(space - gap) < 0.15 * gap for space in spaces)


def _is_justified(row: list[_Piece], neighbours: list[list[_Piece]]) -> bool:
    """Whether a few words are spread to the width of a narrow column."""
    start, end = row[0].start, row[-1].end
    size = row[0].height
    return end - start < 20 * size and any(
        len(other) == 1 and -1 < start - other[0].start < 2 * size and abs(other[0].end - end) < 1
        for other in neighbours
    )


def _has_gap(row: list[_Piece], end: float, piece: _Piece) -> bool:
    """Whether the gap between `end` and a piece goes on in another row."""
    return any(
        min(b.start, piece.start) - max(a.end, end) > _NARROWEST_GUTTER * piece.height
        for a, b in pairwise(row)
    )


def _line_style(samples: list[Style | None], height: float) -> Style | None:
    """What the line's start, middle and end have in common."""
    first, middle, last = samples
    if not (first and middle and last):
        return None
    if first is last is middle:
        style = first
    else:
        usual = first if first.font == last.font else middle
        style = Style(
            sorted((first.size, middle.size, last.size))[1],
            usual.font,
            first.bold and middle.bold and last.bold,
            first.italic and middle.italic and last.italic,
            first.monospaced and middle.monospaced and last.monospaced,
        )
    # Bitmap fonts state their size in units of their own.
    return style if 2 < style.size < 8 * height else style._replace(size=round(height))
