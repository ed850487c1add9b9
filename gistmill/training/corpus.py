"""Reading a corpus: records that carry a reference summary, raw or in a prepared folder."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from gistmill.corpora.domains import guess_domain
from gistmill.corpora.duplicates import Sketch
from gistmill.corpora.splitting import split
from gistmill.document import Document
from gistmill.errors import DocumentError, SetupError
from gistmill.files import read_entry
from gistmill.inputs import Columns, Entry, file_entries

SPLITS = ("train", "dev", "test")
REPORT_FILE = "report.json"
_SITE = re.compile(r"(?:[\w-]+\.)+[a-zA-Z]{2,}")

Report = Callable[[str], None]


@dataclass(frozen=True)
class Example:
    document: Document
    reference: str
    domain: str
    corpus: str
    """The file that it came from."""


@dataclass(frozen=True)
class Splits:
    train: list[Example]
    dev: list[Example]


def split_file(folder: Path, name: str) -> Path:
    return folder / f"{name}.jsonl"


def is_prepared(path: Path) -> bool:
    return (path / REPORT_FILE).is_file() and split_file(path, "train").is_file()


class Corpus:
    """The records of one file, or of one split of a prepared folder."""

    def __init__(self, path: Path, columns: Columns, split: str = "train") -> None:
        if is_prepared(path):
            path, columns = split_file(path, split), Columns(domain="domain")
        elif path.is_dir():
            raise SetupError(
                f"{path} is a folder that `gistmill prepare` did not make; name the files in it"
            )
        self.path = path
        self._columns = replace(columns, needs_summary=True)
        self.unusable: list[str] = []
        """Why records were left out."""
        self._used = self._upside_down = 0

    def entries(self) -> Iterator[Entry]:
        """Those with a text and a reference. Raises SetupError if there is none."""
        for entry in file_entries(self.path, self._columns):
            if not isinstance(entry, Entry):
                continue
            if isinstance(entry.content, DocumentError):
                self.unusable.append(entry.content.message)
            elif entry.line is None:
                self.unusable.append("it is a plain document, with no reference summary")
            elif not entry.reference:
                self.unusable.append(f"line {entry.line} has no reference summary")
            else:
                self._used += 1
                self._upside_down += len(entry.reference.encode()) > len(entry.content.data)
                yield replace(entry, domain=self._tag(entry.domain or ""))
        self._require(self._used)

    def __iter__(self) -> Iterator[Example]:
        count = 0
        for entry in self.entries():
            try:
                document = replace(read_entry(entry), id=entry.id, source=entry.source)
            except DocumentError as error:
                self.unusable.append(f"line {entry.line}: {error.message}")
                continue
            count += 1
            domain = entry.domain or guess_domain(document)
            yield Example(document, entry.reference or "", domain, str(self.path))
        self._require(count)

    def report_faults(self, report: Report) -> None:
        if 2 * self._upside_down > self._used:
            report(
                f"Warning: most summaries in {self.path} are longer than their texts. "
                "Are --text-column and --summary-column the right way round?"
            )
        if self.unusable and self._used:
            count = f"{len(self.unusable):,} record{'s' * (len(self.unusable) > 1)}"
            report(f"Left out {count} of {self.path}; the first because {self.unusable[0]}")

    def _tag(self, domain: str) -> str | None:
        # In crawled news, a column of this name holds the site.
        is_site = _SITE.fullmatch(domain) and not self._columns.domain
        return None if is_site else domain.casefold() or None

    def _require(self, count: int) -> None:
        if not count:
            cause = self.unusable[0] if self.unusable else "it holds no records"
            many = f"none of its {len(self.unusable):,} records is usable; "
            raise SetupError(f"cannot use {self.path}: {many * (len(self.unusable) > 1)}{cause}")


def open_splits(
    paths: Iterable[Path], columns: Columns, held_back: float = 0.1, report: Report = lambda _: None
) -> Splits:
    """A prepared folder gives its own train and dev. Of raw files, a share is held back."""

    def read(corpus: Corpus) -> list[Example]:
        examples = list(corpus)
        corpus.report_faults(report)
        return examples

    splits, raw = Splits([], []), []
    for path in paths:
        if not is_prepared(path):
            raw += read(Corpus(path, columns))
            continue
        splits.train.extend(read(Corpus(path, columns)))
        if split_file(path, "dev").stat().st_size:
            splits.dev.extend(read(Corpus(path, columns, "dev")))
    if raw:
        rest = hold_back(raw, held_back)
        splits.train.extend(rest.train)
        splits.dev.extend(rest.dev)
    return splits


def hold_back(examples: list[Example], share: float) -> Splits:
    """Both parts keep the order given."""
    if not share:
        return Splits(examples, [])
    sketches = [Sketch.of(example.document, example.reference) for example in examples]
    strata = [(e.corpus, e.domain, e.document.language) for e in examples]
    splits = Splits([], [])
    for example, part in zip(examples, split(sketches, strata, (1 - share, share)), strict=True):
        (splits.dev if part else splits.train).append(example)
    return splits
