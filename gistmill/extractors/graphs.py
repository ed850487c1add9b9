"""LexRank (Erkan and Radev, 2004) and TextRank (Mihalcea and Tarau, 2004).

Both link sentences that are alike, and rank them by PageRank.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from gistmill.extractors.lead import PlainRanking
from gistmill.extractors.stretches import best_first, content_counts, stretches
from gistmill.prose import Floats, Prose

DAMPING = 0.85
LEXRANK_THRESHOLD = 0.1
_STRETCH = 1000
_ROUNDS = 100  # each multiplies the error by DAMPING at most


class LexRankExtractor:
    def rank(self, prose: Prose) -> PlainRanking:
        return _ranking(prose, _cosine_links)


class TextRankExtractor:
    def rank(self, prose: Prose) -> PlainRanking:
        return _ranking(prose, _overlap_links)


def pagerank(links: Floats) -> Floats:
    """For symmetric links. The mean is 1, so that stretches of unlike length compare."""
    degrees = links.sum(axis=0)
    is_alone = degrees == 0
    steps = links / np.where(is_alone, 1, degrees)
    rank: Floats = np.ones(len(links))
    for _ in range(_ROUNDS):
        rank = 1 - DAMPING + DAMPING * (steps @ rank + rank[is_alone].sum() / len(rank))
    return rank


def _ranking(
    prose: Prose, link: Callable[["sparse.csr_array[np.float64]"], Floats]
) -> PlainRanking:
    counts, scores = content_counts(prose), np.zeros(len(prose))
    for sentences in stretches(prose, _STRETCH):
        links = link(counts[sentences])
        np.fill_diagonal(links, 0)
        scores[sentences] = pagerank(links)
    return PlainRanking(prose, best_first(prose, scores))


def _cosine_links(counts: "sparse.csr_array[np.float64]") -> Floats:
    """Sentences stand in for documents in the inverse frequency, which so suits any language."""
    frequencies = np.bincount(counts.indices, minlength=counts.shape[1])
    vectors = counts @ sparse.diags_array(np.log((1 + counts.shape[0]) / (frequencies + 0.5)))
    products = (vectors @ vectors.T).toarray()
    norms = np.sqrt(products.diagonal())
    links: Floats = (products > LEXRANK_THRESHOLD * np.outer(norms, norms)).astype(np.float64)
    return links


def _overlap_links(counts: "sparse.csr_array[np.float64]") -> Floats:
    has_term = counts.sign()
    lengths = np.log(np.maximum(counts.sum(axis=1), 2))
    links: Floats = (has_term @ has_term.T).toarray() / np.add.outer(lengths, lengths)
    return links
