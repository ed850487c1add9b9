"""What lies where on a page.

Lengths are in points. y grows downwards and x in the direction of reading: a right-to-left page
is mirrored, so that nothing after extraction needs to know its direction.
"""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from gistmill.outline import Kind

BULLET = r"[-•‣▪◦●○■□►▶➢✓✔·∙*–—\ue000-\uf8ff]"
ENUMERATOR = r"\(?(?:\d{1,3}|[^\W\d]|[ivx]{2,4}|[IVX]{2,4}) ?[.)-]|\[\w{1,8}\]"
DOT_LEADER = re.compile(r"\.(?: ?\.){4}(?: ?(?:\d+|[ivx]+)\b|(?: ?\.){3})")
_SENTENCE_END = re.compile(r"[.!?؟…:。][\"”’'»)\]]*(?: ?\[[\d, –-]+\])?$")


class Style(NamedTuple):
    size: float
    font: str = ""
    bold: bool = False
    italic: bool = False
    monospaced: bool = False


@dataclass(slots=True, eq=False)
class Line:
    """Words on one baseline, within one column or table cell."""

    text: str
    start: float
    end: float
    baseline: float
    style: Style
    page: int
    has_label: bool = False
    """It starts with a bullet or number that is set off from the text."""
    is_cell: bool = False
    is_note: bool = False

    @property
    def top(self) -> float:
        return self.baseline - 0.75 * self.style.size

    def shares_column(self, other: "Line") -> bool:
        return self.start < other.end and other.start < self.end


class Rule(NamedTuple):
    """A horizontal stroke."""

    y: float
    start: float
    end: float


@dataclass(slots=True)
class Page:
    number: int
    height: float
    lines: list[Line]
    rules: list[Rule] = field(default_factory=list)
    is_recognized: bool = False
    """Read by OCR, ours or a scanner's, which orders the lines but only guesses at their type."""


@dataclass(slots=True, eq=False)
class Paragraph:
    lines: list[Line]
    text: str
    style: Style
    is_open: bool = False
    """Its last line fills the column, so it may go on elsewhere."""
    is_indented: bool = False
    kind: Kind = Kind.PROSE
    level: int = 0
    """A heading's depth; 0 while unknown."""

    @property
    def page(self) -> int:
        return self.lines[0].page


class Bookmark(NamedTuple):
    title: str
    level: int
    page: int


def ends_sentence(text: str) -> bool:
    return _SENTENCE_END.search(text[-24:]) is not None


def same_size(a: float, b: float) -> bool:
    return abs(a - b) <= 0.06 * a
