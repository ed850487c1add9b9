"""What comes out of an input."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from gistmill.errors import DocumentError
from gistmill.readers import Content


@dataclass(frozen=True, slots=True)
class Entry:
    """One document, or the reason why it could not be had."""

    id: str
    """A record's id, else "<source>:<line>"; for any other document its source."""
    source: str
    """The file as given, a member such as "a.zip/dir/b.pdf", a URL, or "-"."""
    content: Content | DocumentError
    path: Path | None = None
    """An absolute path, set only if reading it gives exactly the content's bytes."""
    line: int | None = None
    """The line on which a record starts."""
    reference: str | None = None
    """A record's own summary, for training and evaluation only."""
    domain: str | None = None
    """A record's own tag for its kind of text, likewise."""


@dataclass(frozen=True, slots=True)
class Skipped:
    """A file in a folder or an archive that is not a document."""

    source: str
    reason: str


Entries = Iterator[Entry | Skipped]


def at_least_one(entries: Entries, source: str, container: str) -> Entries:
    """A folder or an archive that gives nothing must not pass for a success."""
    has_documents = False
    for entry in entries:
        has_documents = has_documents or isinstance(entry, Entry)
        yield entry
    if not has_documents:
        yield failure(source, DocumentError("empty", f"the {container} holds no documents"))


def failure(source: str, error: DocumentError | OSError) -> Entry:
    if isinstance(error, FileNotFoundError | NotADirectoryError):
        error = DocumentError("not_found", "there is no such file or folder; check the path")
    elif isinstance(error, OSError):
        cause = (error.strerror or str(error)).lower()
        error = DocumentError("unreadable", f"it cannot be read: {cause}")
    # A fresh error, since a traceback would keep the frames' buffers alive.
    return Entry(source, source, DocumentError(error.code, error.message))
