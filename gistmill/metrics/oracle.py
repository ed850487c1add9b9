"""The extractive oracle: what quoting could score, if the extractor had read the reference."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from gistmill.length import Budget
from gistmill.metrics.rouge import ngrams, rouge_tokens
from gistmill.prose import Floats, Ints, Prose

_CANDIDATES = 500  # of the best single sentences, which bounds the cost on a book


@dataclass(frozen=True)
class OracleExtractor:
    reference: str

    def rank(self, prose: Prose) -> "OracleRanking":
        return OracleRanking(prose, self.reference)


class OracleRanking:
    """Adds the sentence that most raises ROUGE-1 plus ROUGE-2, for as long as one fits and does."""

    def __init__(self, prose: Prose, reference: str) -> None:
        tokens = rouge_tokens(reference)
        wanted = Counter(_grams(tokens))
        column = {gram: index for index, gram in enumerate(wanted)}
        self._prose, self._reference_length = prose, len(tokens)
        self._wanted = np.array(list(wanted.values()), np.int64)

        hits, lengths = [], []
        for sentence in map(rouge_tokens, prose.sentences):
            hits.append(np.array([column[g] for g in _grams(sentence) if g in column], np.int64))
            lengths.append(len(sentence))
        alone = np.array([len(np.unique(found)) for found in hits]) / (np.array(lengths) + 20)
        order = np.argsort(-alone, kind="stable")
        self.order: Ints = order[prose.is_first_use[order]][:_CANDIDATES]
        self._lengths = np.array(lengths)[self.order]
        self._counts = np.array([np.bincount(hits[s], minlength=len(wanted)) for s in self.order])

    def select(self, budget: Budget) -> list[int]:
        costs = np.array([budget.cost(words) for words in self._prose.words[self.order]])
        taken, value = np.zeros(len(costs), np.bool_), -1.0
        while (fits := ~taken & (costs <= budget.amount - costs[taken].sum())).any():
            counts = self._counts + self._counts[taken].sum(axis=0)
            lengths = self._lengths + self._lengths[taken].sum() + self._reference_length
            # The two F1 have all but the same denominator, so their matches can be added.
            values: Floats = np.minimum(counts, self._wanted).sum(axis=1) / np.maximum(lengths, 1)
            best = int(np.where(fits, values, -1).argmax())
            if values[best] <= value:
                break
            taken[best], value = True, values[best]
        return sorted(self.order[taken].tolist())


def _grams(tokens: list[str]) -> list[tuple[str, ...]]:
    return ngrams(tokens, 1) + ngrams(tokens, 2)
