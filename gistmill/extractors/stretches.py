"""For extractors that compare every sentence with every other: a long text is taken in stretches.

The cost is then quadratic only within a stretch, and linear in the length of the text.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from scipy import sparse

from gistmill.prose import Floats, Ints, Prose


def stretches(prose: Prose, size: int) -> Iterator[Ints]:
    """The distinct sentences, in even runs of about `size` at most.

    A run ends with a section, where one ends within a quarter of a run's length.
    """
    sentences = np.flatnonzero(prose.is_first_use)
    count = -(-len(sentences) // size)
    length = len(sentences) / count
    section_starts = np.flatnonzero(np.diff(prose.section[sentences], prepend=-1))
    cuts = [0]
    for even in (round(length * run) for run in range(1, count)):
        nearest = int(section_starts[np.abs(section_starts - even).argmin()])
        cuts.append(nearest if abs(nearest - even) <= length / 4 else even)
    for start, end in pairwise([*cuts, len(sentences)]):
        yield sentences[start:end]


def content_counts(prose: Prose) -> "sparse.csr_array[np.float64]":
    """[sentences, terms]: how often each sentence has each term that is not a stop word."""
    kept = prose.is_content[prose.token_term]
    places = prose.token_sentence[kept], prose.token_term[kept]
    return sparse.csr_array(
        (np.ones(kept.sum()), places), shape=(len(prose), len(prose.vocabulary))
    )


def best_first(prose: Prose, *scores: Floats) -> Ints:
    """The distinct sentences by the first score. Each further score settles what ties remain."""
    # Rounded, or a solver's last digits would decide between equals.
    order = np.lexsort([-score.round(6) for score in reversed(scores)])
    return order[prose.is_first_use[order]]
