"""Whether a page's text layer says what the page shows."""

import re
from enum import Enum

from gistmill.readers.pdf.layout import Page

_JUNK = re.compile("[\x01-\x08\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]")
_MISDECODED_WORD = re.compile(r"[\xc0-\xff]{3}")
_SPELT_WORD = re.compile(r"\b(?=[a-z]{0,3}[aeiouy])[a-z]{2,}\b|\b[A-Z][a-z]*[aeiouy][a-z]*\b")
# The article opens a word and ta marbuta closes one, never the other way round.
_FORWARDS = re.compile(r"\bال\w\w|\wة\b")
_BACKWARDS = re.compile(r"\w\wلا\b|\bة\w")


class Defect(Enum):
    """Each value is the code of the failure when no page can be read."""

    SCANNED = "no_text_layer"
    GARBLED = "garbled_text"
    REVERSED = "reversed_text"
    DAMAGED = "malformed"


def is_garbled(text: str, is_unmapped: bool) -> bool:
    """Without a map, the font's own codes come out, which in old TeX files are right anyway."""
    sample = text[:: len(text) // 500 + 1]
    if len(_JUNK.findall(sample)) + sample.count("\0") > 0.3 * len(sample):
        return True
    opening = text[:1000]
    if 3 * len(_MISDECODED_WORD.findall(opening)) > 0.4 * len(opening):
        return True
    return is_unmapped and sum(map(len, _SPELT_WORD.findall(text))) < 0.2 * len(text)


def is_reversed(page: Page) -> bool:
    text = " ".join([line.text for line in page.lines])
    if "ل" not in text:
        return False
    return len(_BACKWARDS.findall(text)) > max(1, 2 * len(_FORWARDS.findall(text)))
