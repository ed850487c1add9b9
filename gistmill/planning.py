"""The work on a document that needs no generator: an extractive result, and a scaffold."""

import time

import numpy as np

from gistmill.document import Document, Note
from gistmill.extractors import Extractor, Ranking
from gistmill.generators.checkpoints import DEFAULT_MODEL
from gistmill.keywords import keywords
from gistmill.language.words import count_words, has_arabic
from gistmill.length import Budget
from gistmill.options import Mode, Options
from gistmill.prose import Prose
from gistmill.quoting import quote, shorten, verbatim
from gistmill.results import Method, Metrics, Result, Sentence
from gistmill.scaffold import Plan, Scaffold, unsupported_language

PART_WORDS = 60  # what a news model writes when nothing forces its length
SHORT_SCAFFOLD_WORDS = 260
LONG_SCAFFOLD_RATIO = 1.2


class Planner:
    def __init__(self, options: Options, extractor: Extractor) -> None:
        self._options = options
        self._extractor = extractor

    def plan(self, document: Document, started: float) -> Plan:
        """`started` is the performance counter from before the document was read."""
        options = self._options
        prose = Prose(document)
        source_words = sum(count_words(document.slice(span)) for span in document.sentences)
        budget = options.budget(source_words)
        notes = list(document.notes)
        if 4 * source_words < count_words(document.text):
            message = (
                "Most of its text is tables, listings or references, which are not summarized."
            )
            notes.append(Note("mostly_set_aside", message))
        scaffold = None

        distinct = np.flatnonzero(prose.is_first_use).tolist()
        if _fits_whole(prose, distinct, budget):
            sentences = verbatim(prose, distinct)
            notes.append(
                Note("already_short", "The document is no longer than its summary would be.")
            )
        else:
            ranking = self._extractor.rank(prose)
            sentences = quote(prose, ranking.select(budget))
            if not sentences:
                sentences = quote(prose, ranking.order[:1].tolist())
                if not budget.may_stretch:
                    sentences = [shorten(sentences[0], budget.amount)]
                    notes.append(
                        Note("shortened", "No sentence fitted, so the best was shortened.")
                    )
            elif options.mode is Mode.ABSTRACTIVE:
                if document.language == "en" or options.model.partition("@")[0] != DEFAULT_MODEL:
                    scaffold = _scaffold(prose, ranking, budget, sentences)
                else:
                    notes.append(unsupported_language(options.model))

        summary = " ".join(sentence.text for sentence in sentences)
        result = Result(
            id=document.id,
            source=document.source,
            language=document.language,
            title=document.title,
            summary=summary,
            keywords=keywords(prose),
            sentences=sentences,
            method=Method(mode=Mode.EXTRACTIVE, extractor=options.extractor),
            notes=notes,
            metrics=Metrics(
                source_words=source_words,
                summary_words=count_words(summary),
                seconds=round(time.perf_counter() - started, 4),
            ),
        )
        return Plan(result=result, scaffold=scaffold)


def _fits_whole(prose: Prose, distinct: list[int], budget: Budget) -> bool:
    room = budget.amount
    for index in distinct:
        room -= budget.cost(count_words(prose.document.slice(prose.document.sentences[index])))
        if room < 0:
            return False
    return True


def _scaffold(prose: Prose, ranking: Ranking, budget: Budget, extract: list[Sentence]) -> Scaffold:
    """For a short summary the model chooses among several times as much. For a long one the
    extractor chooses and the model edits, since it drops good sentences as readily as bad ones.
    """
    words = sum(count_words(s.text) for s in extract) if budget.in_sentences else budget.amount
    count = max(1, round(words / PART_WORDS))
    size = SHORT_SCAFFOLD_WORDS if count == 1 else round(LONG_SCAFFOLD_RATIO * words)
    chosen = ranking.select(Budget(size))
    ends = np.cumsum(prose.words[chosen])
    part_of = (ends - prose.words[chosen] / 2) * count // ends[-1]
    is_english = prose.document.language == "en"
    passages = quote(prose, chosen)
    parts = [
        [
            int(index)
            for index in np.flatnonzero(part_of == part)
            # Arabic inside an English text can be quoted, but an English model would garble it.
            if not (is_english and has_arabic(passages[index].text))
        ]
        for part in range(count)
    ]
    beside = {index + step for index in chosen for step in (-1, 1)}
    rank = np.empty(len(prose), np.int64)
    rank[ranking.order] = np.arange(len(ranking.order))
    return Scaffold(
        passages=passages,
        preference=np.argsort(rank[chosen]).tolist(),
        parts=[part for part in parts if part],
        part_words=-(-words // count),
        budget=budget,
        neighbours=quote(prose, sorted(beside.difference(chosen, (-1, len(prose))))),
    )
