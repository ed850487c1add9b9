"""Undoing what typesetting does to words: ligatures, shaped letters, accents and hyphens."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import pairwise

from gistmill.document import PageStart
from gistmill.readers.pdf.layout import Line

# Only these are folded: NFKC over everything would turn m² into m2.
_SHAPED = re.compile("[\ufb00-\ufdef\ufdf2\ufe70-\ufefc]+")
_INVISIBLE = re.compile("[\0\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff\ufffd]|\xad(?!$)")
_ACCENTS = dict(zip("´¨ˆ˜ˇ˘˚", "\u0301\u0308\u0302\u0303\u030c\u0306\u030a", strict=True))
_LOOSE_ACCENT = re.compile(f"([{''.join(_ACCENTS)}])([aeiouyncgzrAEIOUCSZı])")
_HYPHENS = ("-", "\u2010")
_PUNCTUATION = ".,;:!?()[]\"'“”‘’"
_COMPOUND_START = re.compile(
    r"well|self|ill|non|half|cross|high|low|long|short|large|small|full|open|real|so|all|best"
    r"|one|two|three|four|five|first|second|third|twenty|thirty|forty|fifty"
)
_COMPOUND_END = re.compile(
    r"based|known|driven|related|specific|oriented|term|scale|level|free|making|made|owned|old"
    r"|aware|friendly|year|time|up|off|of|to|the|and"
)
_SUFFIX = re.compile(r"e[rd]s?|est|ing?s?|ly|ness|ish|ened|teen(th)?|ty|cal?\w*|cial\w*|lut\w+")


def plain_spelling(text: str) -> str:
    if not text.isascii():
        text = _SHAPED.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text)
        text = _LOOSE_ACCENT.sub(_accented, _INVISIBLE.sub("", text))
    return " ".join(text.replace("\0", "").split())


def _accented(found: re.Match[str]) -> str:
    return unicodedata.normalize("NFC", found[2].replace("ı", "i") + _ACCENTS[found[1]])


class LineJoiner:
    """Joins lines, judging each line-end hyphen by how the document spells words elsewhere."""

    def __init__(self, lines: Iterable[Line]) -> None:
        texts = [line.text for line in lines]
        breaks = [(a, b) for a, b in pairwise(texts) if a.endswith(_HYPHENS)]
        # Joined at the hyphen, the halves of a broken word do not pass for words themselves.
        whole = "\n".join(texts).replace("-\n", "\0").lower() if breaks else ""
        self._words = {word.strip(_PUNCTUATION) for word in set(whole.split())}
        halves = [_halves(a, b) for a, b in breaks]
        broken = sum(head + tail in self._words for head, tail in halves)
        compounds = sum(f"{head}-{tail}" in self._words for head, tail in halves)
        self._breaks_words = broken > 0 or compounds < 2

    def join(self, lines: list[Line]) -> tuple[str, list[PageStart]]:
        pieces = [lines[0].text]
        pages = [PageStart(0, lines[0].page)]
        length = 0
        for line in lines[1:]:
            pieces[-1] = self._ending(pieces[-1], line.text)
            length += len(pieces[-1])
            if line.page != pages[-1].page:
                pages.append(PageStart(length, line.page))
            pieces.append(line.text)
        return "".join(pieces).replace("\xad", "-"), pages

    def _ending(self, line: str, following: str) -> str:
        last = line[-1]
        if last not in "-\u2010\xad–—/" or line[-2:-1] in ("", " "):
            return line + " "
        if last == "\xad":
            return line[:-1]
        if last not in _HYPHENS:
            return line
        head, tail = _halves(line, following)
        if head + tail in self._words and f"{head}-{tail}" not in self._words:
            return line[:-1]
        if tail in ("and", "or") and following[len(tail) :].startswith(" "):  # pre- and post-war
            return line + " "
        is_one_case = line[-2].islower() and following[0].islower()
        return line[:-1] if is_one_case and not self._is_compound(head, tail) else line

    def _is_compound(self, head: str, tail: str) -> bool:
        if not self._breaks_words or f"{head}-{tail}" in self._words:
            return True
        if _SUFFIX.fullmatch(tail.partition("-")[0]):
            return False
        if "-" in head + tail:  # typesetters break a compound at its hyphens
            return True
        if _COMPOUND_START.fullmatch(head) or (len(head) > 2 and _COMPOUND_END.fullmatch(tail)):
            return True
        return all(len(half) > 3 and half in self._words for half in (head, tail))


def _halves(line: str, following: str) -> tuple[str, str]:
    head, tail = line[:-1].rpartition(" ")[2], following.partition(" ")[0]
    return head.lower().strip(_PUNCTUATION), tail.lower().strip(_PUNCTUATION)
