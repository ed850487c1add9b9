"""The work on a document that needs no generator: an extractive result, and a scaffold."""

import time

import numpy as np

from gistmill.document import Document, Note
from gistmill.extractors import Extractor, Ranking
from gistmill.generators.checkpoints import DEFAULT_MODEL
from gistmill.guidance import InputFormat
from gistmill.keywords import keywords
from gistmill.language.words import count_words, has_arabic
from gistmill.length import Budget
from gistmill.options import Mode, Options
from gistmill.prose import Prose
from gistmill.quoting import quote, shorten, verbatim, with_sound_opening
from gistmill.results import Method, Metrics, Result
from gistmill.scaffold import Plan, Scaffold, unsupported_language

PART_WORDS = 60  # what a news model writes when nothing forces its length
SHORT_SCAFFOLD_WORDS = 260
LONG_SCAFFOLD_RATIO = 1.2


class Planner:
    def __init__(
        self, options: Options, extractor: Extractor, input_format: InputFormat | None = None
    ) -> None:
        self._options = options
        self._extractor = extractor
        self._input_format = input_format

    def plan(self, document: Document, started: float) -> Plan:
        """`started` is the performance counter from before the document was read."""
        options = self._options
        prose = Prose(document)
        source_words = sum(count_words(document.slice(span)) for span in document.sentences)
        can_write = self._can_write(document.language)
        budget = options.budget(source_words, self._input_format if can_write else None)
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
            chosen = with_sound_opening(prose, ranking.select(budget), ranking.order, budget)
            sentences = quote(prose, chosen)
            if not sentences:
                sentences = quote(prose, ranking.order[:1].tolist())
                if not budget.may_stretch:
                    sentences = [shorten(sentences[0], budget.amount)]
                    notes.append(
                        Note("shortened", "No sentence fitted, so the best was shortened.")
                    )
            elif options.mode is Mode.ABSTRACTIVE:
                if can_write:
                    extracted = sum(count_words(sentence.text) for sentence in sentences)
                    words = extracted if budget.in_sentences else budget.amount
                    scaffold = build_scaffold(
                        prose, ranking, budget, words, self._input_format, options.domain
                    )
                else:
                    notes.append(unsupported_language(options.adapter or options.model))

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

    def _can_write(self, language: str) -> bool:
        if self._input_format:
            return language in self._input_format.languages
        return language == "en" or self._options.model.partition("@")[0] != DEFAULT_MODEL


def _fits_whole(prose: Prose, distinct: list[int], budget: Budget) -> bool:
    room = budget.amount
    for index in distinct:
        room -= budget.cost(count_words(prose.document.slice(prose.document.sentences[index])))
        if room < 0:
            return False
    return True


def build_scaffold(
    prose: Prose,
    ranking: Ranking,
    budget: Budget,
    words: int,
    input_format: InputFormat | None = None,
    domain: str | None = None,
) -> Scaffold:
    """For a summary of about this many words."""
    count, size = _shape(words, input_format)
    chosen = np.array(ranking.select(Budget(size)) or ranking.order[:1])
    ends = np.cumsum(prose.words[chosen])
    part_of = (ends - prose.words[chosen] / 2) * count // ends[-1]
    extracts = [_legible(prose, chosen[part_of == part].tolist()) for part in range(count)]
    extracts = [extract for extract in extracts if extract]
    articles: list[list[int]] = [[] for _ in extracts]
    if input_format and input_format.is_guided:
        articles = [
            _article(prose, extract[0] if part else 0, input_format.max_tokens, extract)
            for part, extract in enumerate(extracts)
        ]

    shown = sorted(set(chosen.tolist()).union(*articles))
    passages = dict(zip(shown, quote(prose, shown), strict=True))
    before = {index - 1 for index in shown if index}
    rank = np.full(len(prose), len(prose))
    rank[ranking.order] = np.arange(len(ranking.order))
    scaffold = Scaffold(
        passages=list(passages.values()),
        preference=np.argsort(rank[shown]).tolist(),
        parts=[
            np.searchsorted(shown, sorted({*extract, *article})).tolist()
            for extract, article in zip(extracts, articles, strict=True)
        ],
        part_words=-(-words // count),
        budget=budget,
        neighbours=quote(prose, sorted(before.difference(shown))),
    )
    if input_format:
        domain, terms = domain or input_format.domain_of(prose.document), keywords(prose)
        for both in zip(extracts, articles, strict=True):
            extract, article = (" ".join(passages[i].text for i in each) for each in both)
            scaffold.prompts.append(input_format.prompt(extract, domain, terms, article))
        scaffold.max_tokens = input_format.max_tokens
    return scaffold


def _shape(words: int, input_format: InputFormat | None) -> tuple[int, int]:
    """How many parts, and how many words in all of them.

    For a short summary a news model chooses among several times as much. For a long one the
    extractor chooses and the model edits, since it drops good sentences as readily as bad ones.
    A model that was trained here gets parts like those that it learnt from.
    """
    if input_format:
        count = max(1, round(words / input_format.summary_words))
        return count, count * input_format.extract_words
    count = max(1, round(words / PART_WORDS))
    return count, SHORT_SCAFFOLD_WORDS if count == 1 else round(LONG_SCAFFOLD_RATIO * words)


def _article(prose: Prose, first: int, max_tokens: int, extract: list[int]) -> list[int]:
    """The sentences from `first` on, enough to fill the window, since a word is a token or more."""
    following = first + np.flatnonzero(prose.is_first_use[first : first + max_tokens])
    starts = np.cumsum(prose.words[following]) - prose.words[following]
    return _legible(prose, following[starts < max_tokens - prose.words[extract].sum()].tolist())


def _legible(prose: Prose, sentences: list[int]) -> list[int]:
    """Arabic inside an English text can be quoted, but an English model would garble it."""
    is_english = prose.document.language == "en"
    return [i for i in sentences if not (is_english and has_arabic(prose.sentences[i]))]
