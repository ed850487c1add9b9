"""Right-to-left text, rebuilt from where its glyphs lie.

PDF writers store Arabic in drawing order, in reading order or in a mixture, and PDFium's attempt
to undo that suits only some of them. Positions are the one thing that they all get right.
"""

import unicodedata
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter

import numpy as np
import regex

from gistmill.readers.pdf.textlayer import LINE_END_HYPHEN, TextLayer, Words

_RIGHT = r"[\p{bc=AL}\p{bc=R}]"
_RIGHT_RUN = regex.compile(rf"{_RIGHT}+")
_LEFT_RUN = regex.compile(r"\p{bc=L}+")
_NUMBER = r"\d+(?:[.,:/٫٬]\d+)*"
_LATIN = r"[\p{bc=L}0-9¹²³⁰-₉+#]"
_LEFT_TO_RIGHT = regex.compile(
    rf"(?:{_NUMBER})?\p{{bc=L}}(?:[^\p{{bc=AL}}\p{{bc=R}}\p{{bc=AN}}]*{_LATIN})?"
    rf"|{_NUMBER}[%٪]?"
)
_EMBEDDED = regex.compile(rf"\p{{M}}*{_RIGHT}(?:\P{{bc=L}}*{_RIGHT})?")
_LAM_ALEF = regex.compile("ل[اأإآ]")
_BRACKET_PAIRS = ["()", "[]", "«»"]
_BRACKET = regex.compile(r"(?<!\S)([(\[«)\]»])(?=\w)|(?<=[\w.؟!%])[(\[«)\]»](?![\w])")
_OPENING = {bracket: pair[0] for pair in _BRACKET_PAIRS for bracket in pair}
_CLOSING = {bracket: pair[1] for pair in _BRACKET_PAIRS for bracket in pair}
_STRETCH = regex.compile(r"(?<=\p{L}\p{M}*)ـ+(?=\p{L})")
# Word processors put the space after a Latin word on its wrong side.
_LATIN_THEN_ARABIC = regex.compile(r"(?<=[A-Za-z])(?=[ء-ي])")
_INNER_MARKS = frozenset("\u064b\u064c\u064d\u0651\u0652")  # nunation, shadda and sukun
_ROW_SLACK = 6.0  # points by which joined letters climb from the baseline
_WORD_GAP = 0.15  # of the font size


@dataclass(slots=True)
class _Glyph:
    letters: str
    left: float
    right: float
    baseline: float
    character: int
    marks: str = ""
    is_inner: bool = False
    """It has a mark that the first letter of a word never has."""


def has_right_to_left(text: str) -> bool:
    return not text.isascii() and _RIGHT_RUN.search(text) is not None


def is_right_to_left(text: str) -> bool:
    """Latin names and terms are common in Arabic, so less than half the letters will do."""
    right, left = (sum(map(len, run.findall(text))) for run in (_RIGHT_RUN, _LEFT_RUN))
    return 2 * right > left


def logical_order(visual: str, page_reads_leftwards: bool) -> str:
    """A line as it is typed, from its characters as they lie from left to right."""
    if page_reads_leftwards:
        reads_leftwards = has_right_to_left(visual) or not _LEFT_RUN.search(visual)
    else:
        reads_leftwards = is_right_to_left(visual)
    if reads_leftwards:
        text = _LATIN_THEN_ARABIC.sub(" ", _reverse(visual))
    else:
        text = _EMBEDDED.sub(lambda run: _reverse(run[0]), visual)
    return _STRETCH.sub("", text)


def _reverse(visual: str) -> str:
    text = _LEFT_TO_RIGHT.sub(lambda run: run[0][::-1], visual)[::-1]
    # Writers disagree on whether a bracket is named for its shape or its meaning.
    return _BRACKET.sub(lambda found: (_OPENING if found[1] else _CLOSING)[found[0]], text)


def positioned_words(layer: TextLayer) -> Words:
    spellings: list[str] = []
    places: list[tuple[int, float, float, float, float]] = []
    for row, size in _rows(layer):
        for word in _row_words(row, size):
            spellings.append("".join([(glyph.letters + glyph.marks)[::-1] for glyph in word]))
            first = word[0]
            places.append((first.character, first.left, word[-1].right, first.baseline, size))
    lengths = np.array([len(spelling) for spelling in spellings], np.intp)
    ends = np.cumsum(lengths + 1) - 1
    characters, *measures = np.array(places).reshape(-1, 5).T
    return Words(" ".join(spellings), ends - lengths, ends, characters.astype(np.intp), *measures)


def _glyphs(layer: TextLayer) -> Iterator[_Glyph]:
    """Characters that share an origin are one glyph: a ligature, or a letter with its marks."""
    text = layer.text
    characters = np.array([i for i, letter in enumerate(text) if letter >= " "], np.intp)
    x, y = layer.origins(characters)
    left, top, right, _ = layer.boxes(characters).T
    is_space = np.array([text[i].isspace() for i in characters.tolist()], bool)
    is_drawn = ~is_space | (right > left)  # PDFium's guessed spaces have no width
    right = right - layer.slants(characters) * (y - top)  # or it would lean over a space
    indices, xs, ys, rights = (a[is_drawn].tolist() for a in (characters, x, y, right))
    first = 0
    for after in range(1, len(indices) + 1):
        if after < len(indices) and xs[after] == xs[first] and ys[after] == ys[first]:
            continue
        index = indices[first]
        if after == first + 1 and not unicodedata.combining(text[index]):
            yield _Glyph(text[index], xs[first], rights[first], ys[first], index)
        else:
            parts = [(rights[at], text[indices[at]]) for at in range(first, after)]
            marks = "".join(mark for _, mark in parts if unicodedata.combining(mark))
            letters = _ligature([part for part in parts if part[1] not in marks])
            is_inner = not _INNER_MARKS.isdisjoint(marks)
            yield _Glyph(letters, xs[first], max(parts)[0], ys[first], index, marks, is_inner)
        first = after


def _ligature(parts: list[tuple[float, str]]) -> str:
    """The letters of one glyph, given with their right edges, in the order that `_Glyph` keeps."""
    stored = "".join(letter for _, letter in parts)
    if _LAM_ALEF.fullmatch(stored) or stored in ("لله", "الله"):
        return stored
    # PDFium reverses a ligature's letters along with their word.
    return "".join(letter for _, letter in sorted(parts, key=lambda part: part[0])[::-1])


def _rows(layer: TextLayer) -> Iterator[tuple[list[_Glyph], float]]:
    """Glyphs that are drawn in succession on one baseline, with their font size."""
    rows: list[list[_Glyph]] = []
    baseline = -np.inf
    for glyph in _glyphs(layer):
        if not rows or (glyph.letters.strip() and abs(glyph.baseline - baseline) > _ROW_SLACK):
            # A mark may be drawn before the letter that starts a row.
            early: list[_Glyph] = []
            while rows and len(rows[-1]) > 1 and not rows[-1][-1].letters.strip():
                y = rows[-1][-1].baseline
                if abs(y - baseline) < abs(y - glyph.baseline):
                    break
                early.insert(0, rows[-1].pop())
            rows.append(early)
            baseline = glyph.baseline
        rows[-1].append(glyph)
    middles = np.array([row[len(row) // 2].character for row in rows], np.intp)
    for row, style in zip(rows, layer.styles(middles), strict=True):
        if style:
            yield row, style.size if style.size > 3 else 10.0


def _row_words(row: list[_Glyph], size: float) -> Iterator[list[_Glyph]]:
    bases = sorted((glyph for glyph in row if glyph.letters), key=attrgetter("left"))
    letters = [glyph for glyph in bases if not glyph.letters.isspace()]
    for mark in row:
        if letters and not mark.letters:
            middle = 0.35 * mark.left + 0.65 * mark.right  # its origin lies left of its ink
            index = bisect_left(letters, middle, key=attrgetter("left"))
            letters[max(0, index - 1)].marks += mark.marks
    word: list[_Glyph] = []
    reach = -np.inf
    for glyph in bases:
        is_space = glyph.letters.isspace()
        # A letter with marks may report only its ink, which is narrower.
        widest = _WORD_GAP * size * (1.4 if word and word[-1].marks else 1)
        if word and word[-1].is_inner:
            widest = size  # browsers report only the ink of the mark
        if word and (is_space or glyph.left - reach > widest):
            yield word
            word = []
        if not is_space:
            glyph.letters = glyph.letters.replace(LINE_END_HYPHEN, "-")
            word.append(glyph)
            reach = max(reach, glyph.right)
    if word:
        yield word
