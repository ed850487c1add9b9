"""What comes out: the same fields in Python, on the command line and in the store."""

from typing import Literal

from pydantic import BaseModel, Field

from gistmill.document import Note
from gistmill.errors import DocumentError
from gistmill.language.words import clean
from gistmill.options import Mode


class Citation(BaseModel):
    """`text` is `document.text[start:end]`."""

    start: int
    end: int
    text: str
    section: str | None
    page: int | None


class Sentence(BaseModel):
    text: str
    origin: Literal["generated", "extracted"]
    support: float | None
    """From 0 to 1: how well the citations back it; 0.5 passes. None where nothing checked it."""
    citations: list[Citation]


class SectionSummary(BaseModel):
    """Of the main section or chapter at `document.text[start:end]`."""

    heading: str | None
    """None for text before the first heading."""
    start: int
    end: int
    summary: str
    sentences: list[Sentence]


class Method(BaseModel):
    mode: Mode
    extractor: str
    model: str | None = None
    adapter: str | None = None


class Metrics(BaseModel):
    source_words: int
    summary_words: int
    seconds: float
    """This document's share of the working time."""
    tokens_in: int = 0
    tokens_out: int = 0
    sentences_written: int = 0
    """By the generator, about the document, before any were checked or left out."""
    sentences_replaced: int = 0
    """Of those, how many failed the check."""


class Failure(BaseModel):
    code: str
    message: str


class Result(BaseModel):
    id: str | None = None
    source: str | None = None
    status: Literal["done", "failed", "cancelled"] = "done"
    error: Failure | None = None
    language: str | None = None
    title: str | None = None
    summary: str | None = None
    keywords: list[str] = []
    sentences: list[Sentence] = []
    sections: list[SectionSummary] = Field(default=[], exclude_if=lambda sections: not sections)
    """With `by_section`. `summary` and `sentences` are then the overall summary."""
    method: Method | None = None
    notes: list[Note] = []
    metrics: Metrics | None = None
    scores: dict[str, float] | None = Field(default=None, exclude_if=lambda scores: scores is None)
    """Against the record's reference, once `gistmill evaluate` has scored it."""

    @property
    def all_sentences(self) -> list[Sentence]:
        """The overall summary's, then each section's."""
        return [*self.sentences, *(each for section in self.sections for each in section.sentences)]

    @classmethod
    def failed(cls, error: DocumentError) -> "Result":
        failure = Failure(code=error.code, message=clean(error.message))
        return cls(id=error.id, source=error.source, status="failed", error=failure)

    @classmethod
    def cancelled(cls) -> "Result":
        return cls(status="cancelled", error=Failure(code="cancelled", message="it was cancelled"))

    def named(self, id: str, source: str) -> "Result":
        """One stored result can answer for many inputs, so it is given its name last."""
        error = self.error and Failure(
            code=self.error.code, message=f"{source}: {self.error.message}"
        )
        return self.model_copy(update={"id": id, "source": source, "error": error})


def joined(sentences: list[Sentence]) -> str:
    return " ".join(sentence.text for sentence in sentences)
