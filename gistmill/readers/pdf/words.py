"""Words of a page without right-to-left text, where PDFium's own order and spaces are sound."""

import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from gistmill.readers.marks import RAISED
from gistmill.readers.pdf.textlayer import LINE_END_HYPHEN, Floats, Indices, TextLayer, Words

ERASED = "\0"
# What TeX's ligatures come out as when a font has no Unicode map, in its two usual encodings.
_TEX_LIGATURES = dict(zip("\x0b\x0c\x0e\x0f\x1b\x1c\x1d\x1e\x1f↵", "ﬀﬁﬃﬄﬀﬁﬂﬃﬄﬀ", strict=True))
_TEX_LIGATURE = re.compile(f"[{''.join(_TEX_LIGATURES)}](?:(?=[a-z])|(?<=[A-Za-z].))")
# PDFium moves an accent that was drawn apart from its letter further along the line.
_STRAY_ACCENT = re.compile(r"[´`¨ˆ˜ˇ˘˚](?<!\S.)(?!\S)")
_NUMBER = re.compile(r"\d{1,3}(?:[,–-]\d{1,3})*(?![\w%])")
# Two letters may be a unit or a variable, whose exponent must stay.
_BEFORE_NOTE_MARK = re.compile(
    r"(?:[a-z]{3}|[A-Z]{3}|[^\W\d][.,;:”)]+|\d{4}[.,)]+)(?=(?:\r\n| )?\Z)"
)
_POWER = re.compile(r"(?<![\w.])(?:\d{1,4}|[A-Za-zµμ]{1,2})(?:\r\n)?[−–-]?\d{1,3}\b")


def plain_words(layer: TextLayer) -> Words:
    text = _TEX_LIGATURE.sub(lambda code: _TEX_LIGATURES[code[0]], layer.text)
    codes = np.frombuffer(_STRAY_ACCENT.sub(" ", text).encode("utf-32-le"), "<u4").copy()
    is_ink = np.concatenate(([False], (codes > 32) & (codes != 0xA0), [False]))
    is_joined = is_ink[:-1] & is_ink[1:]
    is_joined[1:] &= codes != ord(LINE_END_HYPHEN)
    starts = np.flatnonzero(is_ink[1:] & ~is_joined)
    ends = np.flatnonzero(is_ink[:-1] & ~is_joined)
    left, baseline, right, height, strays = _measure(layer, starts, ends)
    if strays.any():
        cuts = _line_breaks_within(layer, starts[strays], ends[strays])
        starts, ends = np.union1d(starts, cuts), np.union1d(ends, cuts)
        left, baseline, right, height, _ = _measure(layer, starts, ends)

    # PDFium breaks the line around a raised or lowered character, even inside a word.
    touching = np.abs(left[1:] - right[:-1]) < 0.12 * height[:-1]
    for word in np.flatnonzero(touching & (codes[ends[:-1]] == ord("\r"))):
        codes[ends[word] : starts[word + 1]] = ord(ERASED)
    for index in _exponents(layer):
        codes[index] = ord(layer.text[index].translate(RAISED))
    for start, end in _note_marks(layer):
        codes[start:end] = ord(ERASED)
    text = codes.tobytes().decode("utf-32-le")
    return Words(text, starts, ends, starts, left, right, baseline, height)


def _measure(
    layer: TextLayer, starts: Indices, ends: Indices
) -> tuple[Floats, Floats, Floats, Floats, NDArray[np.bool_]]:
    """Left edges, baselines, right edges, heights, and which words end on a lower line."""
    left, baseline = layer.origins(starts)
    _, top, right, bottom = layer.boxes(ends - 1).T
    return (
        left,
        baseline,
        right,
        bottom - top,
        (top > baseline) & (right < left + 3 * (bottom - top)),
    )


def _line_breaks_within(layer: TextLayer, starts: Indices, ends: Indices) -> Indices:
    """PDFium sees no break after a line of one character."""
    inner = np.concatenate([np.arange(a + 1, b) for a, b in zip(starts, ends, strict=True)])
    (x_before, y_before), (x, y) = layer.origins(inner - 1), layer.origins(inner)
    cuts: Indices = inner[(y - y_before > 6) & (x <= x_before + 1)]
    return cuts


def _exponents(layer: TextLayer) -> Iterator[int]:
    """The raised characters after a number or a unit. Left level, 10⁶ would read as 106."""
    spans = np.array([power.span() for power in _POWER.finditer(layer.text)], np.intp)
    if not len(spans):
        return
    (x_base, y_base), (x, y) = layer.origins(spans[:, 0]), layer.origins(spans[:, 1] - 1)
    for at in np.flatnonzero(_is_raised(y_base - y) & (x > x_base) & (x < x_base + 45)):
        characters = np.arange(*spans[at])
        yield from characters[_is_raised(y_base[at] - layer.origins(characters)[1])].tolist()


def _is_raised(rise: Floats) -> NDArray[np.bool_]:
    return (rise > 1.5) & (rise < 7)


def _note_marks(layer: TextLayer) -> list[tuple[int, int]]:
    """Raised numbers that refer to notes. Left in, they would hide the ends of sentences."""
    text = layer.text
    found = [
        (before.end() - 1, *number.span())
        for number in _NUMBER.finditer(text)
        if (before := _BEFORE_NOTE_MARK.search(text, max(0, number.start() - 8), number.start()))
    ]
    if not found:
        return []
    previous, first, _ = np.array(found).T
    (x_before, y_before), (x, y) = layer.origins(previous), layer.origins(first)
    is_raised = _is_raised(y_before - y) & (x > x_before) & (x < x_before + 12)
    return [(at + 1, end) for (at, _, end), raised in zip(found, is_raised, strict=True) if raised]
