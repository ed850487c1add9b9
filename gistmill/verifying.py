"""Checking anyone's summary against its source, as gistmill checks its own."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, Literal

import regex
from pydantic import BaseModel

from gistmill.checkers import NO_CHECKER, open_checker
from gistmill.checkers.entailment import pin_entailment
from gistmill.citing import Evidence
from gistmill.document import Document, Note, Span
from gistmill.errors import DocumentError, SetupError
from gistmill.language.sentences import split_sentences
from gistmill.language.tidying import tidy
from gistmill.language.words import clean, count_words, one_line, tokens
from gistmill.limits import MAX_SUMMARY_WORDS, too_large
from gistmill.options import Options
from gistmill.quoting import citation
from gistmill.readers.text import text_blocks, text_outline
from gistmill.results import Citation, Failure
from gistmill.structure import build_document

_LINE = regex.compile(r"[^\r\n]+")
_LIST_MARK = regex.compile(r"(?m)^\s*(?:[-*•‣▪◦–]|\d{1,2}[.)])\s+")


class CheckedSentence(BaseModel):
    text: str
    supported: bool
    support: float
    """From 0 to 1; 0.5 passes."""
    reasons: list[Note]
    """Why it failed."""
    citations: list[Citation]


class Verification(BaseModel):
    id: str | None = None
    status: Literal["done", "failed"] = "done"
    error: Failure | None = None
    language: str | None = None
    supported: bool | None = None
    """Whether every sentence is."""
    support: float | None = None
    """That of the weakest sentence."""
    sentences: list[CheckedSentence] = []
    notes: list[Note] = []


class Verifier:
    """Takes the options `checker`, `entailment` and `language`."""

    def __init__(self, **options: Any) -> None:
        self._options = Options.of(**options)
        if self._options.checker == NO_CHECKER:
            raise SetupError("checker: verifying needs one")
        self.language = self._options.language
        self._entailment = pin_entailment(self._options.entailment)

    def verify(self, source: str | Document, summary: str) -> Verification:
        """Raises DocumentError for an empty source or summary."""
        if isinstance(source, str):
            source = build_document(text_outline(source), self.language)
        language = self.language or source.language
        checker = open_checker(self._options.checker, language, self._entailment)
        assert checker is not None
        sentences = _summary_sentences(summary, language)
        spans = sorted([*source.sentences, *_other_passages(source)])
        # References and datelines are in the way, unless the summary repeats them.
        read = tidy if all(tidy(sentence) == sentence for sentence in sentences) else one_line
        evidence = Evidence([read(source.slice(span)) for span in spans])
        cited = list(map(evidence.cite, sentences))
        verdicts = checker(list(map(evidence.claim, sentences, cited)))
        return Verification(
            id=source.id,
            language=language,
            supported=all(verdict.is_supported for verdict in verdicts),
            support=min(verdict.support for verdict in verdicts),
            sentences=[
                CheckedSentence(
                    text=sentence,
                    supported=verdict.is_supported,
                    support=verdict.support,
                    reasons=list(verdict.reasons),
                    citations=[citation(source, spans[index]) for index in sorted(indices)],
                )
                for sentence, indices, verdict in zip(sentences, cited, verdicts, strict=True)
            ],
            notes=list(checker.notes),
        )


def verify(source: str | Document, summary: str, **options: Any) -> Verification:
    """Check a summary sentence by sentence. A `str` is always text, never a path."""
    return Verifier(**options).verify(source, summary)


def _summary_sentences(summary: str, language: str) -> list[str]:
    if count_words(summary) > MAX_SUMMARY_WORDS:
        raise too_large("the summary", f"{MAX_SUMMARY_WORDS:,} words")
    paragraphs = [block.text for block in text_blocks(_LIST_MARK.sub("\n\n", clean(summary)))]
    sentences = [
        one_line(paragraph[start:end])
        for paragraph in paragraphs
        for start, end in split_sentences(paragraph, language)
        if tokens(paragraph[start:end])
    ]
    if not sentences:
        raise DocumentError("empty", "its summary is empty")
    return sentences


def _other_passages(document: Document) -> Iterator[Span]:
    """Headings, tables and captions: gistmill quotes none, but another summary may draw on them."""
    edges = [Span(0, 0), *document.sentences, Span(len(document.text), len(document.text))]
    for before, after in pairwise(edges):
        for line in _LINE.finditer(document.text, before.end, after.start):
            if line[0].strip():
                for start, end in split_sentences(line[0], document.language):
                    yield Span(line.start() + start, line.start() + end)
