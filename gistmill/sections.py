"""A document's main sections or chapters, each as a document that can be summarized."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import TypeVar

import numpy as np

from gistmill.document import Document, Section, Span
from gistmill.prose import Prose

_LONGEST_WORDS = (
    15_000  # a longer section is a part or a volume, and its chapters are the main ones
)
_WRAPPER_SHARE = 0.9  # a section that holds more of the text than this is only its title
_MIN_LEAD_IN_WORDS = 100  # less, before the first heading or subheading, is a byline or an epigraph

Placed = TypeVar("Placed", Span, Section)


@dataclass(frozen=True)
class MainSection:
    heading: str | None
    span: Span
    first: int
    """The index of its first sentence in the whole document."""
    document: Document
    """It has the whole text, so that offsets hold, and only its own structure."""


def main_sections(prose: Prose) -> list[MainSection]:
    """In reading order. Empty if no heading divides the prose."""
    document = prose.document
    words_before = np.concatenate([[0], np.cumsum(prose.words)])

    def words(span: Span | Section) -> int:
        first, last = (_count_before(document.sentences, at) for at in (span.start, span.end))
        return int(words_before[last] - words_before[first])

    def divide(parent: Section) -> Iterator[Section]:
        inner = _within(document.sections, parent)
        children = [s for s in inner if s.level == parent.level + 1 and words(s)]
        most = min(_LONGEST_WORDS, _WRAPPER_SHARE * words_before[-1])
        if not children or words(parent) <= most:
            yield parent
            return
        for section in [replace(parent, end=children[0].start), *children]:
            if section.level > parent.level and section.heading:
                yield from divide(section)
            elif words(section) >= _MIN_LEAD_IN_WORDS:
                yield section

    whole = replace(document.sections[0], heading="", level=0, start=0, end=len(document.text))
    found = list(divide(whole))
    if len(found) < 2:
        return []
    return [_apart(document, section) for section in found]


def _apart(document: Document, section: Section) -> MainSection:
    own = replace(
        document,
        title=section.heading or document.title,
        sections=_within(document.sections, section),
        paragraphs=_within(document.paragraphs, section),
        sentences=_within(document.sentences, section),
        chunks=_within(document.chunks, section),
    )
    first = _count_before(document.sentences, section.start)
    return MainSection(section.heading or None, Span(section.start, section.end), first, own)


def _within(placed: list[Placed], section: Section) -> list[Placed]:
    return placed[_count_before(placed, section.start) : _count_before(placed, section.end)]


def _count_before(placed: Sequence[Span | Section], offset: int) -> int:
    return bisect_left(placed, offset, key=attrgetter("start"))
