"""Summarizing from Python. Nothing is stored."""

import os
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from threadpoolctl import ThreadpoolController

from gistmill.document import Document
from gistmill.errors import DocumentError
from gistmill.extractors import load_extractor
from gistmill.files import read
from gistmill.generators import load_generator
from gistmill.options import Options, Recipe
from gistmill.planning import Planner
from gistmill.readers.text import text_outline
from gistmill.results import Result
from gistmill.scaffold import Plan
from gistmill.structure import build_document
from gistmill.writing import Writer

Input = str | Document | DocumentError | os.PathLike[str]

_BLAS = ThreadpoolController().select(internal_api="openblas")
_MAX_AHEAD = 256  # results that may wait behind an unfinished one


class Summarizer:
    """Takes the command line's options as keywords. The model is loaded when first needed."""

    def __init__(self, **options: Any) -> None:
        self._recipe = Recipe.pin(Options.of(**options))
        extractor = load_extractor(self._recipe.options.extractor)
        self._planner = Planner(self._recipe.options, extractor, self._recipe.input_format)

    def summarize(self, document: Input) -> Result:
        """A `str` is always text, never a path. Raises DocumentError for a bad document."""
        result = next(self.summarize_many([document]))
        if result.error:
            raise DocumentError(result.error.code, result.error.message)
        return result

    def summarize_many(self, documents: Iterable[Input]) -> Iterator[Result]:
        """One result for each document, in order. A bad document gives a failed result."""
        if isinstance(documents, str):
            raise TypeError("summarize_many takes many documents; for one text, use summarize")
        writer: Writer[int] | None = None
        finished: dict[int, Result] = {}
        given = 0
        for index, document in enumerate(documents):
            plan = self._plan(document)
            if not plan.scaffolds:
                finished[index] = plan.result
            else:
                writer = self._open_writer() if writer is None else writer
                writer.add(index, plan, self._recipe)
            while True:
                while given in finished:
                    yield finished.pop(given)
                    given += 1
                if not writer or (writer.has_room and len(finished) < _MAX_AHEAD):
                    break
                finished.update(writer.step())
        while writer:
            finished.update(writer.step())
            while given in finished:
                yield finished.pop(given)
                given += 1

    def _open_writer(self) -> Writer[int]:
        assert self._recipe.checkpoint is not None
        return Writer(load_generator(self._recipe.checkpoint))

    def _plan(self, source: Input) -> Plan:
        started, language = time.perf_counter(), self._recipe.options.language
        try:
            if isinstance(source, DocumentError):
                raise source
            if isinstance(source, str):
                document = build_document(text_outline(source), language)
            elif isinstance(source, Document):
                document = replace(source, language=language or source.language)
            else:
                document = read(source, language=language)
        except DocumentError as error:
            return Plan(result=Result.failed(error), scaffold=None)
        # numpy's helper threads gain nothing on matrices this small, and then spin against torch's.
        with _BLAS.limit(limits=1):
            return self._planner.plan(document, started)


def summarize(document: Input, **options: Any) -> Result:
    """Summarize one text or document. A loaded model stays loaded for the next call."""
    return Summarizer(**options).summarize(document)
