"""The document model: one text, and its structure as spans of that text."""

from bisect import bisect_right
from dataclasses import dataclass
from enum import StrEnum
from operator import attrgetter
from typing import NamedTuple


class Role(StrEnum):
    """What a section does in its document."""

    ABSTRACT = "abstract"
    INTRODUCTION = "introduction"
    BACKGROUND = "background"
    METHODS = "methods"
    RESULTS = "results"
    DISCUSSION = "discussion"
    CONCLUSION = "conclusion"
    APPENDIX = "appendix"
    OTHER = "other"
    # No summary draws on the roles below.
    CONTENTS = "contents"
    ACKNOWLEDGEMENTS = "acknowledgements"
    REFERENCES = "references"

    @property
    def is_body(self) -> bool:
        return self not in (Role.CONTENTS, Role.ACKNOWLEDGEMENTS, Role.REFERENCES)


class Span(NamedTuple):
    """`text[start:end]`, in code points."""

    start: int
    end: int


class PageStart(NamedTuple):
    start: int
    page: int


@dataclass(frozen=True, slots=True)
class Note:
    """A fallback or a loss that the reader of a result should know of."""

    code: str
    message: str


@dataclass(frozen=True, slots=True)
class Section:
    """Runs from its heading to the end of its last subsection. Text before any heading has one."""

    heading: str
    level: int
    role: Role
    start: int
    end: int


@dataclass(frozen=True, slots=True, repr=False)
class Document:
    """Cleaned text with its structure. Every list is in reading order."""

    text: str
    title: str | None
    language: str
    sections: list[Section]
    paragraphs: list[Span]
    sentences: list[Span]
    """Only the prose that a summary may draw on. Never empty."""
    chunks: list[Span]
    """Runs of sentences that fit a model's window and never cross a section."""
    pages: list[PageStart]
    notes: list[Note]
    id: str | None = None
    source: str | None = None

    def __repr__(self) -> str:
        return f"<Document {self.title!r}, {self.language}, {len(self.sentences)} sentences>"

    def slice(self, span: Span) -> str:
        return self.text[span.start : span.end]

    def section_at(self, offset: int) -> Section:
        """The innermost section around an offset."""
        return self.sections[bisect_right(self.sections, offset, key=attrgetter("start")) - 1]

    def page_at(self, offset: int) -> int | None:
        index = bisect_right(self.pages, offset, key=attrgetter("start"))
        return self.pages[index - 1].page if index else None
