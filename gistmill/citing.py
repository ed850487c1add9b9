"""Finding the sentences in a generator's output, and the passages that each draws on."""

from collections.abc import Sequence
from itertools import pairwise

import regex

from gistmill.language.sentences import split_sentences
from gistmill.language.stopwords import is_stopword
from gistmill.language.words import clean, one_line, term, terms, tokens
from gistmill.quoting import SENTENCE_END

MAX_CITATIONS = 3

# News models learnt from bullet points, and leave the stop out after a closing mark.
_UNSTOPPED = regex.compile(r"(?<=[\p{L}\p{N}%][\"”'’]|[\p{Ll}\p{N}%]\)) (?=[\"“]?\p{Lu})")
_SPACED_STOP = regex.compile(r" \.(?= |$)")


def generated_sentences(text: str, source: str, language: str, is_complete: bool) -> list[str]:
    """Whole sentences only: one that the length limit cut is left out."""
    text = one_line(clean(text))
    if " ." not in source:
        text = _SPACED_STOP.sub(".", text)
    cuts = [
        gap.start()
        for gap in _UNSTOPPED.finditer(text)
        if text[max(0, gap.start() - 3) : gap.end() + 3] not in source
    ]
    pieces = [text[start:end] for start, end in pairwise([0, *cuts, len(text)])]
    sentences = [piece[a:b] for piece in pieces for a, b in split_sentences(piece, language)]
    if not is_complete:
        sentences = sentences[:-1]
    if not source[0].islower() and all(s.split()[0].islower() for s in sentences):
        sentences = [s[0].upper() + s[1:] for s in sentences]  # T5 starts none with a capital
    return [s if SENTENCE_END.match(s) else s + "." for s in sentences if len(tokens(s)) > 2]


def cite(sentence: str, passages: Sequence[str]) -> list[int]:
    """The fewest passages that hold the sentence's content words, the closest first."""
    words = tokens(sentence)
    missing = {term(word) for word in words if not is_stopword(word)}
    pairs = set(pairwise(map(term, words)))
    offers = [(set(own), pairs.intersection(pairwise(own))) for own in map(terms, passages)]
    cited: list[int] = []
    while len(cited) < MAX_CITATIONS:
        gains = [(len(missing & own), len(pairs & own_pairs)) for own, own_pairs in offers]
        best = max(range(len(offers)), key=lambda i: (gains[i][0] > 0, sum(gains[i])))
        if not gains[best][0]:
            break
        cited.append(best)
        missing -= offers[best][0]
        pairs -= offers[best][1]
    return cited
