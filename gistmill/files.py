"""Reading documents from files."""

import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from gistmill.document import Document
from gistmill.errors import DocumentError
from gistmill.inputs import Columns, Entry, file_entries


def read(path: str | os.PathLike[str], *, language: str | None = None) -> Document:
    """Raises DocumentError, whose message names the file and the cause."""
    found = list(islice(read_all(path, language=language), 2))
    if len(found) != 1:
        message = f"{path}: it does not hold exactly one document; use read_all"
        error = DocumentError("not_one_document", message)
        error.id = error.source = str(path)
        raise error
    if isinstance(found[0], DocumentError):
        raise found[0]
    return found[0]


def read_all(
    path: str | os.PathLike[str],
    *,
    language: str | None = None,
    id_column: str | None = None,
    title_column: str | None = None,
    text_column: str | None = None,
) -> Iterator[Document | DocumentError]:
    """Each document of a record file or an archive, or in its place the reason why not."""
    for entry in file_entries(Path(path), Columns(id_column, title_column, text_column)):
        if isinstance(entry, Entry):
            try:
                yield replace(read_entry(entry, language), id=entry.id, source=entry.source)
            except DocumentError as error:
                named = DocumentError(error.code, f"{entry.source}: {error}")
                named.id, named.source = entry.id, entry.source
                yield named


def read_entry(entry: Entry, language: str | None = None) -> Document:
    if isinstance(entry.content, DocumentError):
        raise entry.content
    return entry.content.read(language)
