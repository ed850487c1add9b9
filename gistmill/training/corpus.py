"""Reading a corpus: records that carry a reference summary."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from gistmill.document import Document
from gistmill.errors import DocumentError, SetupError
from gistmill.files import read_entry
from gistmill.inputs import Columns, Entry, file_entries


@dataclass(frozen=True)
class Example:
    document: Document
    reference: str


class Corpus:
    """The usable records of one file. `unusable` lists why the others were not."""

    def __init__(self, path: Path, columns: Columns) -> None:
        self.path = path
        self._columns = columns
        self.used = 0
        self.unusable: list[str] = []

    def __iter__(self) -> Iterator[Example]:
        for entry in file_entries(self.path, self._columns):
            if not isinstance(entry, Entry):
                continue
            try:
                yield _example(entry)
                self.used += 1
            except DocumentError as error:
                self.unusable.append(error.message)
        if not self.used:
            cause = self.unusable[0] if self.unusable else "it has no records"
            raise SetupError(f"cannot train on {self.path}: {cause}")


def _example(entry: Entry) -> Example:
    document = read_entry(entry)
    if not entry.reference or entry.reference.isspace():
        raise DocumentError("bad_record", 'a record has no reference in its "summary" field')
    return Example(document, entry.reference)
