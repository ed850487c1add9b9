"""Sparse reconstruction: the sentences that do most to rebuild the others stand for the text."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from gistmill.extractors.lead import PlainRanking
from gistmill.extractors.reconstruction.solvers import GROUP, L1, Objective
from gistmill.extractors.stretches import best_first, content_counts, stretches
from gistmill.keywords import specificity
from gistmill.prose import Floats, Ints, Prose

# Under an L1 loss a sentence can help another only if most of its weight is in terms that they
# share. Over a whole vocabulary few pairs do, whatever the penalty, so only keywords count.
KEYWORDS = 16
STRETCH = 400
_THRESHOLD_PERCENTILE = 75


class ReconstructionExtractor:
    objective: ClassVar[Objective]
    strictness: ClassVar[float]
    """The penalty, as a share of that which a quarter of the sentences could overcome."""

    def rank(self, prose: Prose) -> PlainRanking:
        norms, likeness = np.zeros((2, len(prose)))
        for sentences, vectors in keyword_vectors(prose):
            norms[sentences] = np.linalg.norm(self.weights(vectors), axis=1)
            whole = vectors.sum(axis=1)
            likeness[sentences] = whole @ vectors / (whole @ whole or 1)
        # A sparse solution has rows of zeros. Left in reading order, they would make this Lead.
        substance = prose.per_sentence(np.log(prose.term_counts)[prose.token_term])
        return PlainRanking(prose, best_first(prose, norms, likeness, substance))

    def weights(self, vectors: Floats) -> Floats:
        return self.objective.solve(vectors, self.penalty(vectors))

    def penalty(self, vectors: Floats) -> float:
        thresholds = self.objective.thresholds(vectors)
        useful = thresholds[thresholds > 0]
        if not len(useful):
            return 1  # no sentence can help another, so any penalty gives zeros
        return self.strictness * float(np.percentile(useful, _THRESHOLD_PERCENTILE))


class SparseL1Extractor(ReconstructionExtractor):
    objective, strictness = L1, 0.9


class GroupSparseExtractor(ReconstructionExtractor):
    objective, strictness = GROUP, 0.6


def keyword_vectors(prose: Prose) -> Iterator[tuple[Ints, Floats]]:
    """Each stretch's sentences, and their [keywords, sentences] matrix."""
    has_term, term_specificity = content_counts(prose).sign(), specificity(prose)
    for sentences in stretches(prose, STRETCH):
        own = has_term[sentences]
        terms, uses = np.unique(own.indices, return_counts=True)
        terms, uses = terms[uses > 1], uses[uses > 1]
        best = np.argsort(-uses * term_specificity[terms], kind="stable")[:KEYWORDS]
        weight = np.sqrt(np.sqrt(uses[best]) * term_specificity[terms[best]])
        yield sentences, weight[:, None] * own[:, terms[best]].toarray().T
