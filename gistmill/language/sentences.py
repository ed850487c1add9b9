"""Splitting a paragraph into sentences, as exact spans of it."""

from collections.abc import Iterator
from itertools import pairwise

import regex
import sentencex

from gistmill.document import Span

MAX_SENTENCE_WORDS = 120
_PIECE_WORDS = 30
_MAX_WORD_CHARACTERS = 80

SENTENCE_END = regex.compile(r"(?r)[\p{Sentence_Terminal}…] ?[\"”’'»)\]]*")
_LETTER = regex.compile(r"\p{L}")
_WORD = regex.compile(rf"\S{{1,{_MAX_WORD_CHARACTERS}}}")
_CLAUSE_END = tuple(".!?؟;؛:,،")
_STOP_BEFORE_CAPITAL = regex.compile(r"[\p{Ll}\p{Lo}]{3}[.!?؟][\"”’)]?\s+(?=[\"“]?[\p{Lu}\p{Lo}])")
# The splitter stops after these, and the sentence goes on.
_FALSE_END = regex.compile(
    r"""(?r)(?: \bet\ al\ ?\.\s*\[[^\]]*\]       # Okoro et al. [2019]
      | (?:^|[\s("«])[وفلب]?[داأص]\.            # Arabic titles: doctor, professor; and "page"
      | ^\s*(?:\d+(?:\.\d+)*|\p{L}|[IVXivx]+)\.  # the number of a list item
    )\s*$""",
    regex.VERBOSE,
)
_INSIDE_INITIALS = regex.compile(r"(?<=\b\p{Lu}\.)\p{Lu}\.")
_INSIDE_DECIMAL = regex.compile(r"(?<=[\s\p{Sc}]\d{1,3} ?\. )\d")  # "2. 5", as tokenizers write it
_OPENING_QUOTE = regex.compile(r'(?r)(?<=\s)["“]')  # which the splitter leaves behind
_CLOSING_QUOTE = regex.compile(r'(?<=\S)["”](?=\s)|”')


def split_sentences(paragraph: str, language: str) -> Iterator[Span]:
    """Spans without outer white space that together hold every other character."""
    # To the splitter, line breaks are structure; inside a paragraph they are only wrapping.
    flat = paragraph.replace("\n", " ").replace("\r", " ")
    cuts = [0]
    for found in sentencex.get_sentence_boundaries(language, flat)[1:]:
        at = found["start_index"]
        if opening := _OPENING_QUOTE.match(flat, cuts[-1], at):
            at = opening.start()
        elif closing := _CLOSING_QUOTE.match(flat, at):
            at = closing.end()
        if _starts_sentence(flat, cuts[-1], at, found["text"]):
            cuts.append(at)
    for start, end in pairwise([*cuts, len(flat)]):
        if end - start > 2 * MAX_SENTENCE_WORDS and _is_overlong(flat[start:end]):
            yield from _break_up(flat, start, end)
        else:
            yield from _trimmed(flat, start, end)


def _starts_sentence(text: str, previous: int, at: int, sentence: str) -> bool:
    if not _LETTER.search(sentence) or not _LETTER.search(text, previous, at):
        return False
    if _INSIDE_INITIALS.match(text, at) or _INSIDE_DECIMAL.match(text, at):
        return False
    before = text[max(previous, at - 60) : at]
    return not _FALSE_END.match(before)


def _is_overlong(sentence: str) -> bool:
    return len(sentence) > 15 * MAX_SENTENCE_WORDS or len(sentence.split()) > MAX_SENTENCE_WORDS


def _trimmed(text: str, start: int, end: int) -> Iterator[Span]:
    piece = text[start:end]
    if stripped := piece.strip():
        start += len(piece) - len(piece.lstrip())
        yield Span(start, start + len(stripped))


def _break_up(text: str, start: int, end: int) -> Iterator[Span]:
    """Split a long quotation at its inner stops, and what is still too long into clauses."""
    stops = [stop.end() for stop in _STOP_BEFORE_CAPITAL.finditer(text, start, end)]
    for left, right in pairwise([start, *stops, end]):
        if _is_overlong(text[left:right]):
            yield from _clauses(text, left, right)
        else:
            yield from _trimmed(text, left, right)


def _clauses(text: str, start: int, end: int) -> Iterator[Span]:
    words = [word.span() for word in _WORD.finditer(text, start, end)]
    first = 0
    while first < len(words):
        last = len(words) - 1
        if last - first >= 1.5 * _PIECE_WORDS:
            reach = range(first + _PIECE_WORDS // 2, first + _PIECE_WORDS * 4 // 3)
            ends = (i for i in reversed(reach) if text.endswith(_CLAUSE_END, *words[i]))
            last = next(ends, first + _PIECE_WORDS - 1)
        yield Span(words[first][0], words[last][1])
        first = last + 1
