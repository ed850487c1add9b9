"""From a page's words to its lines, cut where a gutter or a table's column divides them."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import pairwise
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
    return Page(number, layer.height, lines, rules)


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
        if len(row) == 1:
            yield row[0]
            continue
        neighbours = rows[max(0, index - 1) : index] + rows[index + 1 : index + 2]
        line = row[0]
        for at, piece in enumerate(row[1:], 1):
            gap = piece.start - line.end
            is_space = _is_word_space(row, at)
            is_label = at == 1 and not is_space and _LABEL.fullmatch(label) is not None
            if is_label:
                divides = gap > _WIDEST_TAB * piece.height
            elif gap > _WIDEST_SPACE * piece.height:
                divides = not _is_justified(row, neighbours)
            else:
                is_tab = not is_space and tab_stops[round(piece.start)] > 1
                divides = is_tab or _is_gutter(line.end, piece, neighbours)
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


def _are_line_numbers(labels: list[str]) -> bool:
    numbers = [int(label) for label in labels if label.isdecimal() and len(label) < 6]
    steps = sum(b == a + 1 for a, b in pairwise(numbers))
    return steps >= max(8, 0.7 * len(labels))


def _is_word_space(row: list[_Piece], at: int) -> bool:
    """Justified text has wide spaces too, but all those of a line are alike."""
    gap = row[at].start - row[at - 1].end
    others = [row[i].start - row[i - 1].end for i in (at - 1, at + 1) if 0 < i < len(row)]
    return any(abs(space - gap) < 0.15 * gap for space in [*others, row[at].space])


def _is_justified(row: list[_Piece], neighbours: list[list[_Piece]]) -> bool:
    """Whether a few words are spread to the width of a narrow column."""
    start, end = row[0].start, row[-1].end
    return end - start < 20 * row[0].height and any(
        len(other) == 1 and abs(other[0].start - start) < 1 and abs(other[0].end - end) < 1
        for other in neighbours
    )


def _is_gutter(end: float, piece: _Piece, neighbours: list[list[_Piece]]) -> bool:
    """Whether the gap before a run of words goes on in the row above or below."""
    return piece.last > piece.first and any(
        min(b.start, piece.start) - max(a.end, end) > _NARROWEST_GUTTER * piece.height
        and b.last > b.first
        for other in neighbours
        for a, b in pairwise(other)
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
