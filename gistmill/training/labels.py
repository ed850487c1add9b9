"""How much each sentence of a document has in common with its reference summary."""

from itertools import pairwise

import numpy as np

from gistmill.extractors.learned.features import standardized
from gistmill.language.words import terms
from gistmill.prose import Flags, Floats, Ints, Prose, earlier_equals

WEAK_PERCENTILE = 70
_PAIR_WEIGHT = 3
_ORACLE_BONUS = 3  # in deviations
_ORACLE_CANDIDATES = 20


def weak_labels(prose: Prose, reference: str) -> Flags:
    """True where the share of a sentence's terms that the reference has is in the top 30%."""
    size = max(1, len(prose.vocabulary))
    sentence, term = np.divmod(np.unique(prose.token_sentence * size + prose.token_term), size)
    shared = np.bincount(sentence, prose.count_in(terms(reference))[term] > 0, len(prose))
    overlap = shared / np.maximum(np.bincount(sentence, minlength=len(prose)), 1)
    # Where most sentences share nothing the percentile is zero, and would let them all in.
    labels: Flags = (overlap >= np.percentile(overlap, WEAK_PERCENTILE)) & (overlap > 0)
    return labels


def sentence_labels(prose: Prose, reference: list[str]) -> Floats:
    """Overlap on its own, with a bonus for the sentences that together cover the reference."""
    overlap = standardized(_overlap(prose, reference))
    labels = overlap.copy()
    labels[_oracle(prose, prose.count_in(reference), overlap)] += _ORACLE_BONUS
    return standardized(labels)


def _overlap(prose: Prose, reference: list[str]) -> Floats:
    size = len(prose.vocabulary)
    repeats = earlier_equals(prose.token_sentence * size + prose.token_term)
    hits = (repeats < prose.count_in(reference)[prose.token_term]).astype(np.float64)
    known = [prose.vocabulary.get(word) for word in reference]
    pairs = [a * size + b for a, b in pairwise(known) if a is not None and b is not None]
    hits[prose.pair_starts] += _PAIR_WEIGHT * np.isin(prose.pairs, pairs)
    # The added length keeps a scrap that happens to match from scoring best.
    return prose.per_sentence(hits) / (prose.token_counts + 12)


def _oracle(prose: Prose, uncovered: Ints, overlap: Floats) -> list[int]:
    """Chosen greedily, up to about the reference's length."""
    candidates = np.argsort(-overlap, kind="stable")[:_ORACLE_CANDIDATES]
    counts = np.array(
        [np.bincount(prose.terms_of(s), minlength=len(uncovered)) for s in candidates]
    )
    lengths = prose.token_counts[candidates]
    room = 1.1 * uncovered.sum()
    chosen: list[int] = []
    while room > 0 and len(chosen) < len(candidates):
        gains = np.minimum(counts, uncovered).sum(axis=1) / (lengths + 8) + overlap[candidates] / 20
        gains[chosen] = -np.inf
        chosen.append(best := int(gains.argmax()))
        uncovered = np.maximum(uncovered - counts[best], 0)
        room -= lengths[best]
    return [int(sentence) for sentence in candidates[chosen]]
