"""What a reader recovers from a file: a title and blocks of text, not yet split or judged."""

from dataclasses import dataclass, field
from enum import Enum, auto

from gistmill.document import Note, PageStart


class Kind(Enum):
    PROSE = auto()
    """A paragraph or a list item."""
    HEADING = auto()
    ASIDE = auto()
    """Kept in the document's text, never summarized: a title, table, caption, listing, footnote."""


@dataclass(slots=True)
class Block:
    text: str
    kind: Kind = Kind.PROSE
    level: int = 1
    """A heading's depth, from 1. Only the order of the depths matters."""
    pages: list[PageStart] = field(default_factory=list)
    """The pages that the block lies on, with offsets into its own text, the first at 0."""
    gap: str = "\n\n"
    """The white space that follows the block in the document's text."""


@dataclass(slots=True)
class Outline:
    blocks: list[Block]
    title: str | None = None
    language: str | None = None
    """Set only where the user stated it. A file's own metadata is too often a template's."""
    notes: list[Note] = field(default_factory=list)
