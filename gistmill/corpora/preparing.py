"""Turning raw corpora into a prepared folder: train, dev and test files, and a report."""

import json
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Any

from pydantic import BaseModel

from gistmill.corpora.domains import PROCEDURAL, guess_domain
from gistmill.corpora.duplicates import Sketch, digest
from gistmill.corpora.filters import Filters, quality
from gistmill.corpora.normalizing import normalize
from gistmill.corpora.splitting import split
from gistmill.errors import DocumentError, SetupError
from gistmill.inputs import Entry
from gistmill.keywords import keywords
from gistmill.prose import Prose
from gistmill.readers import Content
from gistmill.readers.record import Record, RecordSection
from gistmill.structure import build_document
from gistmill.training.corpus import REPORT_FILE, SPLITS, Corpus, is_prepared, split_file
from gistmill.training.labels import weak_labels

SHARES = (0.8, 0.1, 0.1)
UNUSABLE, DUPLICATE = "no text or no summary", "duplicate"


@dataclass(frozen=True)
class Preset:
    filters: Filters = field(default_factory=Filters)
    procedural_filters: Filters = field(default_factory=Filters)
    folds_spelling: bool = False
    duplicate_characters: int | None = None
    """Texts that agree for this long are duplicates. None compares them whole."""

    def with_bounds(self, bounds: Mapping[str, Any]) -> "Preset":
        return replace(
            self,
            filters=replace(self.filters, **bounds),
            procedural_filters=replace(self.procedural_filters, **bounds),
        )


_PAPER = Filters(
    max_words=1200,
    min_summary_words=10,
    max_summary_words=200,
    min_compression=0.03,
    min_quality=0.6,
)
PRESETS = {
    "default": Preset(),
    "paper": Preset(_PAPER, replace(_PAPER, max_words=1500, min_sentences=3), True, 100),
}


class Preparation(BaseModel):
    """What `report.json` holds."""

    corpora: list[str]
    seed: int
    folds_spelling: bool
    read: int
    dropped: dict[str, int]
    """By the first reason found. A filter is named by the option that sets it."""
    splits: dict[str, dict[str, int]]
    """The records of each split, by domain."""


def prepare(
    corpora: Iterable[tuple[Corpus, str | None]],
    folder: Path,
    preset: Preset,
    language: str | None = None,
    seed: int = 0,
    progress: Callable[[int], None] = lambda _: None,
) -> Preparation:
    """Each corpus comes with the domain of all its records, or None. Only hashes stay in memory."""
    corpora = list(corpora)
    _require_room(folder, [corpus.path for corpus, _ in corpora])
    with tempfile.TemporaryFile("w+", encoding="utf-8", dir=folder) as spool:
        sieve = _Sieve(preset, language, spool)
        for corpus, domain in corpora:
            for entry in corpus.entries():
                sieve.add(entry, domain)
                progress(sieve.read)
            sieve.dropped[UNUSABLE] += len(corpus.unusable)
        dropped = dict((+sieve.dropped).most_common())
        if not sieve.sketches:
            causes = ", ".join(f"{count:,} for {cause}" for cause, count in dropped.items())
            raise SetupError(f"the filters dropped all {sieve.read:,} records: {causes}")

        parts = split(sieve.sketches, sieve.strata, SHARES, seed)
        (folder / REPORT_FILE).unlink(missing_ok=True)  # a folder without one is never read
        domains: list[Counter[str]] = [Counter() for _ in SPLITS]
        spool.seek(0)
        with ExitStack() as exits:
            files = [
                exits.enter_context(split_file(folder, name).open("w", encoding="utf-8"))
                for name in SPLITS
            ]
            for line, part, (_, domain, _) in zip(spool, parts, sieve.strata, strict=True):
                files[part].write(line)
                domains[part][domain] += 1

    report = Preparation(
        corpora=[str(corpus.path) for corpus, _ in corpora],
        seed=seed,
        folds_spelling=preset.folds_spelling,
        read=sieve.read,
        dropped=dropped,
        splits={name: dict(c.most_common()) for name, c in zip(SPLITS, domains, strict=True)},
    )
    (folder / REPORT_FILE).write_text(report.model_dump_json(indent=2) + "\n", encoding="utf-8")
    return report


def _require_room(folder: Path, inputs: list[Path]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for file in [*(split_file(folder, name) for name in SPLITS), folder / REPORT_FILE]:
        if file.exists() and any(path.exists() and file.samefile(path) for path in inputs):
            raise SetupError(f"{file} is one of the inputs, and the output would overwrite it")
        if file.exists() and not is_prepared(folder):
            raise SetupError(f"{file} is not part of a prepared corpus; choose another folder")


class _Sieve:
    """Writes the records that pass, and counts the others."""

    def __init__(self, preset: Preset, language: str | None, spool: IO[str]) -> None:
        self._preset, self._language, self._spool = preset, language, spool
        self._seen: set[bytes] = set()
        self.dropped: Counter[str] = Counter()
        self.sketches: list[Sketch] = []
        self.strata: list[tuple[str, str, str]] = []

    @property
    def read(self) -> int:
        return len(self.sketches) + self.dropped.total()

    def add(self, entry: Entry, domain: str | None) -> None:
        if cause := self._keep(entry, domain):
            self.dropped[cause] += 1

    def _keep(self, entry: Entry, domain: str | None) -> str | None:
        """Returns the reason if it does not."""
        preset = self._preset
        assert isinstance(entry.content, Content)
        record = self._normalized(Record.model_validate_json(entry.content.data))
        summary = normalize(entry.reference or "", preset.folds_spelling)
        try:
            document = build_document(record.outline(), self._language)
        except DocumentError:
            return UNUSABLE
        if not summary:
            return UNUSABLE
        prose, domain = Prose(document), domain or entry.domain or guess_domain(document)
        filters = preset.procedural_filters if domain == PROCEDURAL else preset.filters
        if bound := filters.broken_by(prose, summary):
            return bound

        sentences = [document.slice(span) for span in document.sentences]
        sketch = Sketch.of(document, summary)
        key = sketch.text
        if preset.duplicate_characters:
            key = digest(" ".join(sentences)[: preset.duplicate_characters].split())
        if key in self._seen:
            return DUPLICATE
        self._seen.add(key)
        self.sketches.append(sketch)
        self.strata.append((entry.source, domain, document.language))
        fields = {
            "id": entry.id,
            "lang": document.language,
            "title": record.title,
            **record.model_dump(include={"sections" if record.sections else "text"}),
            "summary": summary,
            "domain": domain,
            "keywords": keywords(prose),
            "quality": quality(prose, summary),
            "sentences": sentences,
            "labels": weak_labels(prose, summary).astype(int).tolist(),
        }
        self._spool.write(json.dumps(fields, ensure_ascii=False) + "\n")
        return None

    def _normalized(self, record: Record) -> Record:
        def cleaned(text: str) -> str:
            return normalize(text, self._preset.folds_spelling)

        return Record(
            title=cleaned(record.title),
            lang=record.lang,
            text=cleaned(record.text),
            sections=[
                RecordSection(heading=cleaned(section.heading), text=cleaned(section.text))
                for section in record.sections
            ],
        )
